package sqlsource_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/eventstream"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/conformance"
)

var eventLogEngine = sqlsource.Engine{Name: "eventlog", SignatureTable: "events", Map: mapEventLog}

func mapEventLog(context.Context, sqlsource.Schema) (sqlsource.Mapping, error) {
	process := sqlsource.NewProcess("process")
	return sqlsource.Mapping{
		States: []sqlsource.StateCode{
			sqlsource.NewStateCode("r", "running", datasource.Running),
			sqlsource.NewStateCode("s", "suspended", datasource.Suspended),
		},
		Running: "r",
		Instances: []sqlsource.Instances{{
			From: "runs", Process: process, ID: sqlsource.Key{Expr: "id"}, State: sqlsource.Key{Expr: "state"},
		}},
		Events: &sqlsource.EventLog{
			From: "events", Sequence: "n", Timestamp: sqlsource.Time{Expr: "at"},
			Kind: "kind", Process: process, Instance: "id",
		},
	}, nil
}

func TestEventLogDeliversEventsAndCountsDroppedRows(t *testing.T) {
	store := conformance.OpenStore(t, conformance.CreateSQLite(t))
	db := store.DB
	execSQL := func(statements ...sqldb.SQL) { require.NoError(t, store.Exec(t.Context(), statements...)) }
	insertEvent := func(eventKind, process string, timestamp time.Time) {
		execSQL("INSERT INTO events (at, kind, process, id) VALUES (" +
			db.BindTime(timestamp.UTC(), sqldb.Timestamp) + ", " +
			sqldb.Bind(eventKind) + ", " + sqldb.Bind(process) + ", '7')")
	}
	execSQL("CREATE TABLE runs (id TEXT, process TEXT, state TEXT)",
		"CREATE TABLE events (n INTEGER PRIMARY KEY, at TIMESTAMP, kind TEXT, process TEXT, id TEXT)")
	installation, err := sqlsource.Detect(t.Context(), db, []sqlsource.Engine{eventLogEngine}, "")
	require.NoError(t, err)
	source := sqlsource.New(installation, sqlsource.Settings{Zone: datasource.Zone{Location: time.UTC}})
	stream := eventstream.New(source, eventstream.Options{Scope: datasource.Scope{Processes: []string{"Order"}}})
	drainKinds := func() (kinds []datasource.EventKind) {
		require.NoError(t,
			stream.Drain(t.Context(), func(event datasource.Event) { kinds = append(kinds, event.Kind) }))
		return kinds
	}
	oneHourAgo := time.Now().Add(-time.Hour)
	insertEvent("started", "Order", oneHourAgo)
	require.Empty(t, drainKinds(), "the event predates the stream")

	execSQL("INSERT INTO runs VALUES ('7', 'Order', 's')")
	insertEvent("suspended", "Order", time.Now())
	insertEvent("resumed", "Order", time.Now())
	insertEvent("started", "Other", time.Now())
	insertEvent("suspended", "Order", oneHourAgo) // found by reconciliation
	require.Equal(t, []datasource.EventKind{"suspended", "resumed", "suspended"}, drainKinds())
	require.Empty(t, drainKinds())
	require.Zero(t, stream.DroppedCount())

	for _, eventKind := range []string{"resumed", "suspended", "ended"} {
		insertEvent(eventKind, "Order", time.Now())
	}
	execSQL("DELETE FROM events WHERE kind <> 'ended'")
	require.Equal(t, []datasource.EventKind{"ended"}, drainKinds())
	require.Equal(t, 2, stream.DroppedCount())
}
