package actions_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bpmtop/actions/verbs"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/property"
)

func TestRestoreIsExactForAnyValue(t *testing.T) {
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		env.extraTables = []string{"odd"}
		binaryType, placeholderPrefix := "blob", "?"
		if env.db.Name() == "postgres" {
			binaryType, placeholderPrefix = "bytea", "$"
			env.execSQL(formatAlterDatabase("extra_float_digits = -5"))
		}
		env.execSQL(`CREATE TABLE odd (taskid varchar(64) REFERENCES wftask (taskid) ON DELETE CASCADE, ` +
			`"Te""xt" text, lob ` + binaryType + `, f double precision, n bigint, at timestamp)`)
		env.insertOrphans(1)
		insertStatement := strings.ReplaceAll(
			"INSERT INTO odd VALUES ('t00000', ?1, ?2, ?3, ?4, '2026-03-29 02:30:00.123456')", "?", placeholderPrefix)
		specialTexts := rapid.SampledFrom([]string{"", `\N`, `\.`, "x00", "12", "a\tb\r\n"})
		property.Check(env.t, 40, func(t *rapid.T) {
			text := rapid.OneOf(rapid.String(), specialTexts).Draw(t, "text")
			if env.db.Name() == "postgres" {
				text = strings.ReplaceAll(text, "\x00", "")
			}
			lob := append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "lob")...)
			columnValues := []any{text, lob, rapid.Float64().Draw(t, "f"), rapid.Int64().Draw(t, "n")}
			nullIndex := rapid.IntRange(0, 7).Draw(t, "null")
			if nullIndex < len(columnValues) {
				columnValues[nullIndex] = nil
			}
			env.NoError(env.db.Write(t.Context(), func(ctx context.Context, tx *sqldb.Tx) error {
				_, err := tx.Exec(ctx, sqldb.SQL(insertStatement), columnValues...)
				return err
			}))
		})
		initialRows := env.dumpRows()
		report := env.mustRun(orphanPurge)
		env.Empty(env.listRowKeys())
		env.restoreArchive(report.Run)
		env.Equal(initialRows, env.dumpRows())
	})
}

func TestRowsWithGeneratedColumnsAreRestored(t *testing.T) {
	runOnEachDatabase(t, tables.V10g, func(env *testEnv) {
		env.extraTables = []string{"note"}
		identityColumnType := "integer PRIMARY KEY"
		if env.db.Name() == "postgres" {
			identityColumnType = "integer GENERATED ALWAYS AS IDENTITY"
		}
		env.insertTasks(taskRow{id: "a", instanceID: "7"})
		env.execSQL("CREATE TABLE note (taskid varchar(64) REFERENCES wftask (taskid) ON DELETE CASCADE, "+
			"size integer GENERATED ALWAYS AS (length(body)) STORED, id "+identityColumnType+", body text, "+
			"upper_body text GENERATED ALWAYS AS (upper(body)) STORED)",
			"INSERT INTO note (taskid, body) VALUES ('a', 'one\ttwo\n'), ('a', NULL)")
		initialRows := env.dumpRows()
		report := env.mustRun(orphanPurge)
		env.Empty(env.listRowKeys())
		env.restoreArchive(report.Run)
		env.Equal(initialRows, env.dumpRows())
	})
}

func TestArchiveIsPrivateAndCorruptionIsDetected(t *testing.T) {
	env := newTestEnv(t, conformance.CreateSQLite, tables.V10g)
	env.insertOrphans(3)
	report := env.mustRun(orphanPurge)
	partPath := filepath.Join(report.Archive, "000001.zst")
	journalPath := filepath.Join(env.target.StateDir, "journal.jsonl")
	for path, mode := range map[string]os.FileMode{partPath: 0o600, report.Archive: 0o700, journalPath: 0o600} {
		fileInfo, err := os.Stat(path)
		env.NoError(err)
		env.Equal(mode, fileInfo.Mode().Perm(), path)
	}
	restoreVerb := verbs.Restore{Archive: report.Run}
	compressedBytes, err := os.ReadFile(partPath)
	env.NoError(err)
	bitFlippedBytes := slices.Concat(compressedBytes[:40], []byte{^compressedBytes[40]}, compressedBytes[41:])
	for _, corruptBytes := range [][]byte{nil, compressedBytes[:len(compressedBytes)-1], bitFlippedBytes} {
		env.NoError(os.WriteFile(partPath, corruptBytes, 0o600))
		_, err = env.newExecutor().Plan(t.Context(), restoreVerb)
		env.ErrorContains(err, partPath)
	}
}
