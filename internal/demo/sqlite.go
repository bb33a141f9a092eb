package demo

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"bpmtop/datasource/sqldb"
	"bpmtop/internal/demo/bpel"
)

// store is the engine's database connection. After the first error, all writes are skipped.
type store struct {
	rowWriter
	db                 *sql.DB
	preparedStatements map[string]*sql.Stmt
	insertSQLByTable   map[*table]string
	err                error
}

func openStore(path string) (*store, error) {
	// The file is temporary, so fsync is disabled. busy_timeout is long because a purge may hold the write lock.
	const pragmaParams = "?_pragma=busy_timeout(600000)&_pragma=synchronous(off)&_pragma=cache_size(-32000)"
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+pragmaParams)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // allows BEGIN and COMMIT without sql.Tx, which would prepare each statement again
	s := &store{db: db, preparedStatements: map[string]*sql.Stmt{}, insertSQLByTable: map[*table]string{}}
	s.rowWriter = rowWriter{zone: engineZone, insertRow: s.insertRow}
	return s, nil
}

func (s *store) closeStore() error { return s.db.Close() }

// populateHistory creates the tables and writes the generated history.
func (s *store) populateHistory(ctx context.Context, engine *bpel.Engine, history bpel.History) error {
	s.execAll("PRAGMA journal_mode = off", "BEGIN")
	s.execAll(schemaLayout.BuildTableDDL("sqlite")...)
	s.addSettings()
	err := engine.GenerateHistory(history, func(record bpel.Record) error {
		return cmp.Or(ctx.Err(), s.saveRecord(record))
	})
	if err != nil {
		return err
	}
	s.execAll(schemaLayout.BuildIndexDDL()...)
	s.execAll("COMMIT", "PRAGMA journal_mode = wal")
	return s.err
}

// commitRecords writes the engine's changed records in one transaction.
func (s *store) commitRecords(engine *bpel.Engine) error {
	if !engine.HasChanges() {
		return nil
	}
	s.execStatement("BEGIN IMMEDIATE")
	err := engine.Drain(s.saveRecord)
	s.execStatement("COMMIT")
	return cmp.Or(err, s.err)
}

func (s *store) saveRecord(record bpel.Record) error {
	if record.IsSaved() {
		s.updateRecord(record)
	} else {
		s.addRecord(record)
	}
	return s.err
}

func (s *store) updateRecord(record bpel.Record) {
	switch r := record.(type) {
	case *bpel.Instance:
		s.execStatement("UPDATE cube_instance SET state = ?, status = ?, modify_date = ? WHERE cikey = ?",
			int(r.State), r.Stage, s.toLocalTime(r.Modified), r.ID)
	case *bpel.Message: // callback messages are never updated
		s.execStatement("UPDATE invoke_message SET state = ? WHERE message_guid = ?", int(r.State), r.GUID)
	case *bpel.Subscription:
		s.execStatement("UPDATE dlv_subscription SET state = ? WHERE subscriber_id = ?", int(r.State), r.Activity.Key())
	case *bpel.Activity:
		const whereClause = " WHERE cikey = ? AND node_id = ?"
		s.execStatement("UPDATE work_item SET state = ?, modify_date = ?"+whereClause,
			int(r.State), s.toLocalTime(r.Modified), r.Instance.ID, r.Node)
		if r.Fault != "" {
			s.execStatement("DELETE FROM wi_exception"+whereClause, r.Instance.ID, r.Node)
			s.addException(r)
		}
	default:
		s.err = errors.Join(s.err, fmt.Errorf("record type %T does not support updates", record))
	}
}

func (s *store) insertRow(t *table, values ...any) {
	if s.insertSQLByTable[t] == "" {
		s.insertSQLByTable[t] = fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)",
			t.name, strings.Join(t.columns, ", "), strings.Repeat(", ?", len(t.columns)-1))
	}
	s.execStatement(s.insertSQLByTable[t], values...)
}

func (s *store) execAll(statements ...string) {
	for _, statement := range statements {
		if s.err == nil {
			_, s.err = s.db.Exec(statement)
		}
	}
}

func (s *store) execStatement(statement string, values ...any) {
	if s.err == nil && s.preparedStatements[statement] == nil {
		s.preparedStatements[statement], s.err = s.db.Prepare(statement)
	}
	if s.err != nil {
		return
	}
	for i, columnValue := range values {
		if timestamp, ok := columnValue.(time.Time); ok {
			values[i] = timestamp.Format(sqldb.TimestampLayout)
		}
	}
	_, s.err = s.preparedStatements[statement].Exec(values...)
}
