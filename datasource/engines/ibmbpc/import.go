package ibmbpc

import (
	"context"
	"fmt"
	"os"

	"bpmtop/datasource"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqldb/sqlite"
	"bpmtop/datasource/sqlsource"
)

// importExport copies a CSV export into a table named auditView. The file is immutable, so the relations that a
// database derives on each read are then materialized.
func importExport(ctx context.Context, store *mirror.Store, origin mirror.Origin) (sqlsource.MirrorSession, error) {
	file, err := os.Open(origin.File)
	if err != nil {
		return sqlsource.MirrorSession{}, err
	}
	defer file.Close()
	reader, err := openExport(mirror.NewDecodingReader(origin.NewProgressReader(file)), origin.Zone)
	if err == nil {
		err = store.Write(ctx, func(tx *mirror.Tx) error { return copyRows(ctx, tx, reader) })
	}
	if err != nil {
		return sqlsource.MirrorSession{}, fmt.Errorf("%s: %w", origin.File, err)
	}
	if reader.hasLocalTimes { // the caller then returns an error that requests engine_zone
		return sqlsource.MirrorSession{}, nil
	}
	for derivationIndex, buildStatement := range derivations {
		origin.Report(datasource.Progress{
			Description: "Deriving the instances", Done: int64(derivationIndex), Total: int64(len(derivations)),
		})
		if err := runDerivation(ctx, store, buildStatement); err != nil {
			return sqlsource.MirrorSession{}, err
		}
	}
	return sqlsource.MirrorSession{}, nil
}

func copyRows(ctx context.Context, tx *mirror.Tx, reader *exportReader) error {
	var columns []sqldb.SQL
	for _, fieldIndex := range reader.fieldIndexes {
		columns = append(columns, exportFields[fieldIndex].name+" "+exportFields[fieldIndex].sqlType)
	}
	if err := tx.Exec("CREATE TABLE " + auditView + " (" + sqldb.Join(columns, ", ") + ")"); err != nil {
		return err
	}
	return tx.Insert(ctx, "INSERT INTO "+auditView, len(columns), reader.forEachRow)
}

var derivations = []func(schema) sqldb.SQL{
	func(schema) sqldb.SQL { return buildIndexDDL(auditView, "piid") },
	func(s schema) sqldb.SQL { return buildTableDDL(instancesTable, s.selectInstances()) },
	func(schema) sqldb.SQL {
		return buildIndexDDL(instancesTable, "piid") + buildIndexDDL(instancesTable, "started") +
			buildIndexDDL(instancesTable, "ended")
	},
	func(s schema) sqldb.SQL {
		return buildTableDDL(statelessTable, s.selectStatelessInstances()) +
			buildTableDDL(stopsTable, s.selectStoppedActivities())
	},
}

func buildIndexDDL(table, column sqldb.SQL) sqldb.SQL {
	return sqldb.Format("CREATE INDEX %[1]s_%[2]s ON %[1]s (%[2]s);", table, column)
}

func buildTableDDL(table, query sqldb.SQL) sqldb.SQL {
	return "CREATE TABLE " + table + " AS " + query + ";"
}

// runDerivation reloads the catalog of store and executes the SQL that buildStatement returns for that schema.
func runDerivation(ctx context.Context, store *mirror.Store, buildStatement func(schema) sqldb.SQL) error {
	db, err := drivers.Open(sqldb.Options{DSN: sqlite.BuildDSN(store.Path())})
	if err != nil {
		return err
	}
	defer db.Close()
	catalog, err := db.LoadCatalog(ctx, sqldb.Location{Schema: "main"})
	if err != nil {
		return err
	}
	s := schema{Schema: sqlsource.Schema{DB: db, Catalog: catalog}, logTable: catalog.Table(auditView)}
	return store.Write(ctx, func(tx *mirror.Tx) error { return tx.Exec(buildStatement(s)) })
}
