package watch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"bpmtop/datasource/eventstream"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/atomicfile"
	"bpmtop/internal/config"
	"bpmtop/internal/limitio"
)

// ErrRunning reports that another watch process holds the target's lock.
var ErrRunning = errors.New("a watch of this target is already running")

// GetStateDir returns the directory of the lock, checkpoint and outboxes of t. Set isUnnamed for a target from
// --dsn or --file: those share a name, so the directory name includes a hash of the source, engine and schema.
func GetStateDir(t config.Target, isUnnamed bool) string {
	name := "watch-" + url.QueryEscape(t.Name)
	if isUnnamed {
		source := t.DSN
		databasePath, isSQLite := sqlite.ParseDSN(t.DSN)
		if isSQLite || t.File != "" {
			source, _ = filepath.Abs(cmp.Or(t.File, databasePath)) // if Abs fails, opening the file fails too
		}
		hash := sha256.Sum256(fmt.Appendln(nil, source, t.Engine, t.Schema))
		name += fmt.Sprintf("-%x", hash[:4])
	}
	return filepath.Join(t.EffectiveStateDir(), name)
}

// acquireLock locks dir, or returns ErrRunning. The operating system releases the lock when the process exits.
func acquireLock(dir string) (releaseLock func() error, err error) {
	if err := atomicfile.MakeDir(dir); err != nil {
		return nil, err
	}
	fileLock := flock.New(filepath.Join(dir, "lock"))
	pidPath := filepath.Join(dir, "pid")
	isAcquired, err := fileLock.TryLock()
	if err != nil {
		return nil, err
	}
	if !isAcquired {
		pid, _ := os.ReadFile(pidPath)
		if len(pid) > 0 {
			return nil, fmt.Errorf("%w, as process %s", ErrRunning, pid)
		}
		return nil, ErrRunning
	}
	_ = os.WriteFile(pidPath, []byte(strconv.Itoa(os.Getpid())), 0o600) // used only in the error message above
	return fileLock.Unlock, nil
}

const checkpointVersion = 1

// checkpoint is the persisted state from which the next watch resumes.
type checkpoint struct {
	Version     int                `json:"version"`
	IntervalEnd time.Time          `json:"watched"` // the end of the last interval
	Offset      eventstream.Offset `json:"bookmark"`
	Firing      map[string]bool    `json:"firing"` // keyed by rule name
}

const maxCheckpointSize = 64 * limitio.MiB

func getCheckpointPath(dir string) string { return filepath.Join(dir, "place.json") }

func loadCheckpoint(dir string) (checkpoint, error) {
	var loadedCheckpoint checkpoint
	content, err := limitio.ReadFile(getCheckpointPath(dir), maxCheckpointSize)
	if errors.Is(err, fs.ErrNotExist) {
		return loadedCheckpoint, nil
	} else if err != nil {
		return loadedCheckpoint, err
	}
	if err := json.Unmarshal(content, &loadedCheckpoint); err != nil || loadedCheckpoint.Version != checkpointVersion {
		return checkpoint{}, fmt.Errorf("%s is corrupt or not in format version %d",
			getCheckpointPath(dir), checkpointVersion)
	}
	return loadedCheckpoint, nil
}

func (c checkpoint) saveToDir(dir string) error {
	c.Version = checkpointVersion
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(getCheckpointPath(dir), bytes.NewReader(content))
}
