package actions

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/user"
	"regexp"
	"strings"
	"time"

	"bpmtop/actions/journal"
)

var runIDPattern = regexp.MustCompile(`^[0-9]{8}-[0-9]{6}-[0-9a-z]+$`)

// IsRunID reports whether candidate has the format of a run id.
func IsRunID(candidate string) bool { return runIDPattern.MatchString(candidate) }

// newRunID returns a UTC timestamp with a 6-character random suffix, so that run ids sort by start time.
func newRunID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

func (e *Executor) newBeginRecord(runID string, action Action, confirmation Confirmation) journal.Record {
	userName := fmt.Sprint("uid ", os.Getuid())
	if currentUser, err := user.Current(); err == nil {
		userName = currentUser.Username
	}
	sudoUser := os.Getenv("SUDO_USER")
	if sudoUser != "" && sudoUser != userName {
		userName = sudoUser + " as " + userName
	}
	host, _ := os.Hostname() // Record.Host is optional
	return journal.Record{
		Run: runID, Event: journal.Begin, Target: e.target.Name, Action: string(action),
		User: userName, Host: host, Reason: confirmation.Reason,
	}
}

// newRecord returns a record of type event with the Run, Target and Action of beginRecord.
func newRecord(beginRecord journal.Record, event journal.Event) journal.Record {
	return journal.Record{Run: beginRecord.Run, Event: event, Target: beginRecord.Target, Action: beginRecord.Action}
}

// newEndRecord returns the End record for beginRecord. stopErr is nil unless the run ended early.
func newEndRecord(beginRecord journal.Record, stopErr error) journal.Record {
	endRecord := newRecord(beginRecord, journal.End)
	if stopErr != nil {
		endRecord.Reason = stopErr.Error()
	}
	return endRecord
}
