package datasource

import (
	"context"
	"errors"
	"time"
)

// Purger deletes records from an engine's tables by SQL, and restores them. A record is a human task or a row of an
// audit log. Methods that take ids expect a few thousand at most.
type Purger interface {
	// ListCandidates calls visitID with the id of every record in selection.
	ListCandidates(ctx context.Context, selection PurgeSelection, visitID func(id string) error) error
	// ListTaskGroups returns the complete group of each existing record in ids, each group once.
	ListTaskGroups(ctx context.Context, selection PurgeSelection, ids []string) ([]TaskGroup, error)
	// CountRows counts the rows of the records ids in each table that Purge deletes from.
	CountRows(ctx context.Context, ids []string) ([]TableCount, error)
	// Purge deletes, in one transaction, each group that is entirely in ids and still in selection. A non-nil
	// archiveBatch is called with the rows before the commit; its error rolls the transaction back, and its argument
	// is valid only during the call. Purge returns a result for each id even on error, unless the error is
	// ErrRowLocked or ErrBatchTooLarge.
	Purge(ctx context.Context, selection PurgeSelection, ids []string, archiveBatch ArchiveFunc) ([]Result, error)
	// FindExisting returns the subset of ids that exist in the database.
	FindExisting(ctx context.Context, ids []string) (map[string]bool, error)
	// ReadIdentity returns a string that identifies the database and schema, independent of address and target name.
	ReadIdentity(ctx context.Context) (string, error)
	// IsAborted reports whether the database confirms that an ArchiveBatch.TransactionID was rolled back.
	IsAborted(ctx context.Context, transactionID int64) (bool, error)
	// Restore inserts, in one transaction, the rows in batch for the ids that do not exist. It commits only if
	// the inserted rows equal the archived rows when reread. It returns a result for each id even on error.
	Restore(ctx context.Context, batch ArchiveBatch, ids []string) ([]Result, error)
}

// ArchiveFunc writes an ArchiveBatch to durable storage before it returns.
type ArchiveFunc func(ArchiveBatch) error

// These errors indicate that Purge deleted no rows, and that a retry with fewer ids may succeed.
var (
	ErrRowLocked     = errors.New("the row is locked by another session")
	ErrBatchTooLarge = errors.New("the rows of the batch exceed the memory limit")
)

// PurgeSelection selects the records in Scope that match any of All, Orphaned, EndedBefore and LoggedBefore.
type PurgeSelection struct {
	Scope
	All      bool
	Orphaned bool
	// OrphanCreatedBefore, if set, restricts Orphaned to the tasks created before it.
	OrphanCreatedBefore time.Time
	// EndedBefore selects tasks by their end time, and audit log rows by the end time of their instance.
	EndedBefore time.Time
	// LoggedBefore selects audit log rows by their timestamp.
	LoggedBefore time.Time
}

// TaskGroup is a task with all its sub-tasks, ordered by id. A row of an audit log is a group of one.
type TaskGroup []TaskGroupMember

// TaskGroupMember describes a task, sub-task or audit log row in a TaskGroup.
type TaskGroupMember struct {
	ID, InstanceID     string
	Selected, Finished bool
	// ReferencedBy names a table that a purge does not delete from, and that has a row referring to this record.
	ReferencedBy string
}

// GetSkipReason returns why the group must not be purged, or "". isRequested reports whether an id is in the plan.
func (g TaskGroup) GetSkipReason(isRequested func(id string) bool) string {
	for _, member := range g {
		switch {
		case member.Selected && isRequested(member.ID):
		case len(g) == 1:
			return "it is outside the purge's scope"
		default:
			return "a task and its sub-tasks are purged together, and task " + member.ID + " is not selected"
		}
	}
	for _, member := range g {
		if member.ReferencedBy != "" {
			return "a row of " + member.ReferencedBy + " refers to it: " +
				"if that table's rows belong to their task, add it to task_tables in the config"
		}
	}
	return ""
}

// TableCount holds a table name and its row count.
type TableCount struct {
	Table string `json:"table"`
	Rows  int    `json:"rows"`
}

// ArchiveBatch holds all rows that one transaction deleted.
type ArchiveBatch struct {
	Encoding      string // the format of the values
	TransactionID int64  // 0 if the database has no commit log
	Tasks         []string
	Tables        []TableRows // child tables precede their parent tables
}

// TableRows holds the rows of one table. Each line of Data has a task id and the column values, separated by tabs.
type TableRows struct {
	TableCount
	Columns []string
	Data    []byte
}

// These are the skip reasons for a record that is already in the requested state. They are stored in the journal.
const (
	ReasonNotFound      = "it is gone already"
	ReasonAlreadyExists = "it exists"
)
