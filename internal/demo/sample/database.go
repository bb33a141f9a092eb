package sample

import (
	"context"
	"errors"

	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/internal/config"
)

// ServeDatabase creates a temporary SQLite database, calls populateData, then calls callback with a target for it.
func ServeDatabase(
	ctx context.Context, populateData func(*mirror.Tx) error, callback func(config.Target) error,
) (err error) {
	store, err := mirror.NewStore()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	if err := store.Write(ctx, populateData); err != nil {
		return err
	}
	return callback(config.Target{DSN: sqlite.BuildDSN(store.Path())})
}
