// Package journal reads and writes the append-only JSON Lines log of all write actions.
package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"bpmtop/datasource"
	"bpmtop/internal/atomicfile"
)

// Version is the format version, which every record stores.
const Version = 1

// Event is the kind of a Record.
type Event string

// The values of Event. A resumed run has more than one Begin.
const (
	Begin   Event = "begin"
	Sending Event = "sending" // written before IDs are modified
	Outcome Event = "outcome" // replaces any previous Outcome of the same id
	End     Event = "end"
)

// Record is one line of the journal.
type Record struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Run     string    `json:"run"`
	Event   Event     `json:"event"`
	Target  string    `json:"target"`
	Action  string    `json:"action"`

	User      string `json:"user,omitempty"`
	Host      string `json:"host,omitempty"`
	Selection string `json:"what,omitempty"`
	Count     int    `json:"count,omitempty"`
	MinAge    string `json:"min_age,omitempty"`
	Archive   string `json:"archive,omitempty"`

	// From and To are the step indexes that delimit a batch in the plan. In an End record, To is the final index.
	From    int                `json:"from,omitempty"`
	To      int                `json:"to,omitempty"`
	Outcome datasource.Outcome `json:"outcome,omitempty"`
	// Reason is the operator's --reason on Begin, the outcome's reason on Outcome, and the stop reason on End.
	Reason  string          `json:"reason,omitempty"`
	IDs     []string        `json:"ids,omitempty"`
	Summary json.RawMessage `json:"summary,omitempty"`
}

// Journal accesses the journal file at Path. Multiple processes may append to the file concurrently.
type Journal struct {
	Path string
}

// New returns the journal in stateDir.
func New(stateDir string) Journal { return Journal{Path: filepath.Join(stateDir, "journal.jsonl")} }

const lockTimeout = 10 * time.Second

// AppendRecords sets Version and Time in records and writes them. It syncs the file unless all are Outcome records:
// if a power failure loses one of those, its ids are reported as unknown.
func (j Journal) AppendRecords(records ...Record) error {
	var lines []byte
	needsSync := false
	for _, record := range records {
		record.Version, record.Time = Version, time.Now()
		line, err := json.Marshal(record)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
		needsSync = needsSync || record.Event != Outcome
	}
	if err := j.writeLines(lines, needsSync); err != nil {
		return fmt.Errorf("cannot write the journal, which is required for write actions: %w", err)
	}
	return nil
}

func (j Journal) writeLines(lines []byte, needsSync bool) (err error) {
	if err := atomicfile.MakeDir(filepath.Dir(j.Path)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(j.Path + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	file, err := os.OpenFile(j.Path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := terminatePartialLine(file); err != nil {
		return err
	}
	if _, err := file.Write(lines); err != nil || !needsSync {
		return err
	}
	return file.Sync()
}

// terminatePartialLine appends a newline after a record that a crash or a full disk truncated, so that the next
// record is parseable. If file is new, it syncs the directory.
func terminatePartialLine(file *os.File) error {
	fileInfo, err := file.Stat()
	if err != nil {
		return err
	}
	if fileInfo.Size() == 0 {
		return atomicfile.SyncDir(filepath.Dir(file.Name()))
	}
	var lastByte [1]byte
	if _, err := file.ReadAt(lastByte[:], fileInfo.Size()-1); err != nil || lastByte[0] == '\n' {
		return err
	}
	_, err = file.WriteString("\n")
	return err
}
