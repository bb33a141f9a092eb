package main

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/doctor"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/testenv"
)

// dataset holds the generated rows of one schema layout on a dedicated PostgreSQL server.
type dataset struct {
	datasetSpec
	layout    fixture.Fixture
	server    *testenv.PostgresServer
	adminConn *pgx.Conn
}

// The monitor and the baseline use separate roles, so that pg_stat_statements attributes time to each.
const (
	consoleRole  = "console"
	baselineRole = "baseline"
)

// measurementSettings are the only non-default server settings. Planning time counts as database time.
var measurementSettings = map[string]string{
	"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.track_planning": "on",
}

func openDataset(ctx context.Context, dir string, layout fixture.Fixture, spec datasetSpec) (*dataset, error) {
	s := &dataset{datasetSpec: spec, layout: layout}
	dir = filepath.Join(dir, layout.Name+strings.NewReplacer(" ", "-", "{", "-", "}", "").Replace(fmt.Sprint(spec)))
	markerPath := filepath.Join(dir, "loaded")
	if _, err := os.Stat(markerPath); err != nil {
		if err := s.populateData(ctx, dir); err != nil {
			return nil, err
		}
		if err := os.WriteFile(markerPath, nil, 0o600); err != nil {
			return nil, err
		}
	}
	return s, s.startServer(ctx, dir, measurementSettings)
}

func (s *dataset) startServer(ctx context.Context, dir string, settings map[string]string) (err error) {
	if s.server, err = testenv.StartPostgres(ctx, testenv.PostgresOptions{Dir: dir, Settings: settings}); err != nil {
		return err
	}
	s.adminConn, err = pgx.Connect(ctx, s.server.DSN("postgres"))
	return err
}

func (s *dataset) close() {
	_ = s.adminConn.Close(context.Background()) // the server is stopped next
	s.server.Stop()
}

func (s *dataset) execStatements(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.adminConn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func (s *dataset) populateData(ctx context.Context, dir string) error {
	fmt.Fprintln(os.Stderr, "loading", dir)
	if err := os.RemoveAll(dir); err != nil { // deletes the partial data of an interrupted load
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	settings := testenv.NewFastSettings()
	maps.Copy(settings, map[string]string{
		"wal_level": "minimal", "max_wal_senders": "0", "maintenance_work_mem": "1GB", "autovacuum": "off",
	})
	if err := s.startServer(ctx, dir, settings); err != nil {
		return err
	}
	defer s.close()
	for _, role := range []string{consoleRole, baselineRole} {
		if err := s.server.CreateRole(ctx, role, role); err != nil {
			return err
		}
	}
	// A load in the same transaction as CREATE TABLE writes no WAL, and the replica role skips foreign key checks.
	setupStatements := append([]string{"SET session_replication_role = replica", "BEGIN"},
		s.layout.TableDDL("postgres")...)
	if err := s.execStatements(ctx, setupStatements...); err != nil {
		return err
	}
	if err := s.copyRows(ctx, s.generateRows(s.layout)); err != nil {
		return err
	}
	finalStatements := []string{"COMMIT", "CREATE EXTENSION pg_stat_statements", "VACUUM ANALYZE"}
	return s.execStatements(ctx, append(s.layout.IndexDDL("postgres"), finalStatements...)...)
}

func (s *dataset) copyRows(ctx context.Context, rowBatches iter.Seq[[]fixture.Row]) error {
	batches, store := map[string][][]any{}, fixture.Store{}
	flushBatch := func(key string) error {
		names := strings.Fields(strings.ToLower(key))
		_, err := s.adminConn.CopyFrom(ctx, names[:1], names[1:], pgx.CopyFromRows(batches[key]))
		delete(batches, key)
		return err
	}
	for rows := range rowBatches {
		for _, row := range rows {
			if !store.MarkIfUnseen(row) {
				continue
			}
			names, values := []string{row.Table}, []any{}
			for _, v := range row.Values {
				names, values = append(names, v.Column), append(values, v.DataOrNil())
			}
			key := strings.Join(names, " ")
			batches[key] = append(batches[key], values)
			if len(batches[key]) == 20_000 {
				if err := flushBatch(key); err != nil {
					return err
				}
			}
		}
	}
	for key := range batches {
		if err := flushBatch(key); err != nil {
			return err
		}
	}
	return nil
}

func (s *dataset) buildDSN(role string) string {
	return testenv.WithUser(s.server.DSN("postgres"), role, role)
}

// openSource opens the dataset as consoleRole, and records the duration of each statement in budget.
func (s *dataset) openSource(ctx context.Context, budget *poll.Budget,
	now func() time.Time) (*sqlsource.Source, error) {
	recordCost := func(statement datasource.Statement) { budget.RecordCost(statement.Duration) }
	db, err := drivers.Open(sqldb.Options{DSN: s.buildDSN(consoleRole), Observe: recordCost})
	if err != nil {
		return nil, err
	}
	installation, err := sqlsource.Detect(ctx, db, []sqlsource.Engine{s.layout.Engine}, "")
	settings := sqlsource.Settings{
		Zone:   datasource.Zone{Location: time.UTC},
		MinAge: datasource.MinAge{Default: datasource.DefaultMinAge}, Now: now,
	}
	return sqlsource.New(installation, settings), err
}

// setIndexes enables the indexes that doctor recommends if useRecommended is true, and otherwise disables them.
func (s *dataset) setIndexes(ctx context.Context, useRecommended bool) error {
	// An invalid index is hidden from the planner and from bpmtop, and can be enabled again without a rebuild.
	const updateFormat = "UPDATE pg_index SET indisvalid = %t WHERE indexrelid::regclass::text LIKE 'bpmtop%%'"
	err := s.execStatements(ctx, fmt.Sprintf(updateFormat, useRecommended))
	if err != nil || !useRecommended {
		return err
	}
	source, err := s.openSource(ctx, poll.NewBudget(1), nil)
	if err != nil {
		return err
	}
	defer source.Schema.Close()
	statements := []string{"SET maintenance_work_mem = '1GB'"}
	for _, createSQL := range doctor.MissingIndexes(source) {
		statements = append(statements,
			strings.Replace(createSQL, " CONCURRENTLY", "", 1)) // there are no concurrent writers
	}
	return s.execStatements(ctx, statements...)
}
