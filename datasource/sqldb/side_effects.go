package sqldb

import (
	"context"
	"errors"
	"fmt"
)

// TableChange is the number of rows that bpmtop's own statements inserted into and deleted from Table.
type TableChange struct {
	Table             *Table
	Inserted, Deleted int64
}

// VerifyFunc returns an error if the transaction has changed rows other than expected.
type VerifyFunc func(ctx context.Context, expected []TableChange) error

// ChangeTracker is the optional interface of a Dialect that implements Tx.TrackChanges.
type ChangeTracker interface {
	TrackChanges(ctx context.Context, tx *Tx, deleteTables []*Table) (VerifyFunc, error)
}

// TrackChanges starts tracking the row changes of tx, including those of triggers and foreign keys. Call the VerifyFunc
// immediately before the commit. deleteTables lists the tables that tx will delete from: a database that cannot count
// changes returns an error here if a delete from one of them could have a side effect.
func (tx *Tx) TrackChanges(ctx context.Context, deleteTables []*Table) (VerifyFunc, error) {
	tracker, ok := tx.db.Dialect.(ChangeTracker)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return tracker.TrackChanges(ctx, tx, deleteTables)
}

// NewSideEffectError returns the error with which a ChangeTracker causes a rollback.
func NewSideEffectError(format string, args ...any) error {
	return fmt.Errorf("the transaction was rolled back: "+format, args...)
}
