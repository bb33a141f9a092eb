package stambia

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

const messageTable = "bpmtop_console_message"

const (
	consoleTableDDL = "CREATE TABLE " + sessionTable + ` (number integer PRIMARY KEY, id text, name text,
		first integer, last integer, started integer, ended integer, restarted integer);
		CREATE TABLE ` + messageTable + " (place integer PRIMARY KEY, at integer, runs integer, text text)"
	consoleIndexDDL = "CREATE INDEX run_id ON " + sessionTable + " (id);" +
		"CREATE INDEX run_started ON " + sessionTable + " (started);" +
		"CREATE INDEX run_ended ON " + sessionTable + " (ended)"
)

func mapConsoleLog() sqlsource.Mapping {
	mapping := newBaseMapping("Stambia console log")
	startTime, endTime, id := newEpochTime("r.started"), newEpochTime("r.ended"), sqlsource.Key{Expr: "r.id"}
	startTime.Indexed, endTime.Indexed = true, true
	mapping.States = []sqlsource.StateCode{
		sqlsource.NewStateCode("running", "running", datasource.Running),
		sqlsource.NewStateCode("ended", "ended", datasource.Unknown),
	}
	mapping.NoOutcomesReason = "a console log does not say whether a run succeeded"
	mapping.Notes = []string{mapping.NoOutcomesReason + ", so the class of an ended run is unknown"}
	mapping.Instances = []sqlsource.Instances{{
		Relation: sqlsource.Relation{From: sessionTable + " r", Where: "NOT r.restarted"},
		Process:  sqlsource.NewProcess("r.name"), ID: id,
		State: sqlsource.Key{Expr: "CASE WHEN r.ended IS NULL THEN 'running' ELSE 'ended' END"},
		Open:  "r.ended IS NULL", DurationFilter: "r.ended IS NOT NULL",
		Started: startTime, Ended: endTime, Title: "r.name",
		Keys: []sqlsource.BusinessKey{{Name: "name", Values: []sqlsource.Key{{Expr: "r.name"}}}},
	}}
	// A run without a start marker counts as open from the first line to its end marker.
	const isSingleRun = "m.runs = 1 AND m.place > (SELECT COALESCE(MAX(last), 0) FROM " +
		sessionTable + " WHERE started IS NULL)"
	mapping.Trail = []sqlsource.Steps{{
		Relation: sqlsource.Relation{
			From: sessionTable + " r CROSS JOIN " + messageTable +
				" m ON m.place BETWEEN r.first AND COALESCE(NULLIF(r.last, 0), 1e18)",
		},
		Kind: datasource.StepMessage, ID: "m.place", Instance: id, Timestamp: newEpochTime("m.at"), Order: "m.place",
		Event: "CASE WHEN " + isSingleRun + " THEN 'message' ELSE 'unattributed' END",
		Data:  "m.text", Decode: func(step *datasource.Step, messageText string) { step.Detail = messageText },
	}}
	mapping.AuditTrailLimitation = "a console message has no run id: one logged while several runs were open is " +
		"unattributed, and appears in the trail of each"
	return mapping
}

// consoleImporter imports a console log into a Store.
type consoleImporter struct {
	fileFollower
	store *mirror.Store
	// firstIncompletePosition is the position of the first stored message that saveEntries must replace.
	firstIncompletePosition int
	// fatalErr is the first write error. It is permanent, because the parser has consumed input that was not stored.
	fatalErr error
}

func importConsoleLog(ctx context.Context, store *mirror.Store, origin mirror.Origin) (sqlsource.MirrorSession, error) {
	importer, err := openConsole(ctx, store, origin)
	if err != nil {
		return sqlsource.MirrorSession{}, err
	}
	return sqlsource.MirrorSession{
		Follow: func(ctx context.Context) { store.Poll(ctx, origin.Refresh, importer.importNewLines) },
		Close:  func() { _ = importer.file.Close() }, // opened read-only
	}, nil
}

func openConsole(ctx context.Context, store *mirror.Store, origin mirror.Origin) (*consoleImporter, error) {
	file, err := os.Open(origin.File)
	if err != nil {
		return nil, err
	}
	importer := &consoleImporter{fileFollower: fileFollower{path: origin.File, parser: newParser()}, store: store}
	importer.resetFile(file)
	err = store.Write(ctx, func(tx *mirror.Tx) error {
		if err := tx.Exec(consoleTableDDL); err != nil {
			return err
		}
		if err := importer.saveEntries(ctx, tx, func() error {
			_, err := io.Copy(&importer.fileFollower, origin.NewProgressReader(file))
			return err
		}); err != nil {
			return err
		}
		if importer.parser.position > 0 && importer.parser.lastTimestamp.IsZero() {
			return errors.New(`no line starts with a console log timestamp such as "06/05/2024 11:01:02,345 - "`)
		}
		return tx.Exec(consoleIndexDDL)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", origin.File, err), file.Close())
	}
	return importer, nil
}

func (c *consoleImporter) importNewLines(ctx context.Context) error {
	if c.fatalErr != nil {
		return c.fatalErr
	}
	nextFile, hasData, err := c.checkFile()
	if err != nil || !hasData {
		return err
	}
	if err := c.store.Write(ctx, func(tx *mirror.Tx) error {
		return c.saveEntries(ctx, tx, func() error { return c.readToEnd(nextFile) })
	}); err != nil {
		c.fatalErr = fmt.Errorf("%s: %w", c.path, err)
	}
	return c.fatalErr
}

// saveEntries calls readEntries, which writes to c.parser, and stores the resulting messages and runs in tx.
func (c *consoleImporter) saveEntries(ctx context.Context, tx *mirror.Tx, readEntries func() error) error {
	parser := c.parser
	err := tx.Exec("DELETE FROM " + messageTable + " WHERE place >= " + sqldb.BindInt(int64(c.firstIncompletePosition)))
	if err != nil {
		return err
	}
	err = tx.Insert(ctx, "INSERT INTO "+messageTable, 4, func(addRow func(...any) error) (err error) {
		parser.emitMessage = func(message message) error {
			return addRow(int64(message.position), message.timestamp.UnixMilli(), int64(message.openRunCount),
				string(message.text))
		}
		if err = readEntries(); err == nil {
			c.firstIncompletePosition, err = parser.emitPartial()
		}
		return err
	})
	if err != nil {
		return err
	}
	return tx.Insert(ctx, "INSERT OR REPLACE INTO "+sessionTable, 8, func(addRow func(...any) error) error {
		for _, run := range parser.unsavedRuns {
			run.isUnsaved = false
			if err := addRow(int64(run.sequenceNumber), run.id, run.name, int64(run.firstPosition),
				int64(run.lastPosition), toMillisOrNull(run.startTime),
				toMillisOrNull(run.endTime), run.isRestarted); err != nil {
				return err
			}
		}
		parser.unsavedRuns = nil
		return nil
	})
}

func toMillisOrNull(localTime time.Time) *int64 {
	if localTime.IsZero() {
		return nil
	}
	return new(localTime.UnixMilli())
}
