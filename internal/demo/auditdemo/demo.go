// Package auditdemo generates the audit table of a mediation system, for the demo.
package auditdemo

import (
	"context"
	"fmt"
	"time"

	"bpmtop/datasource/engines/audittable"
	"bpmtop/datasource/mirror"
	"bpmtop/internal/config"
	"bpmtop/internal/demo/sample"
)

var layout = audittable.Layout{
	Table: "mediation_audit", Time: "logged", Workflow: "workflow", Keys: []string{"file_name"},
	Counters: []string{"received", "forwarded"}, Values: []string{"invalid", "switch"},
	RecordsIn: []string{"received"}, RecordsOut: []string{"forwarded"}, Transaction: "txn", Cancelled: "cancelled",
	Chain: []string{"Collect", "Enrich", "Rate", "Bill"},
}

const tableDDL = `CREATE TABLE mediation_audit (logged integer, workflow text, file_name text, received integer,
	forwarded integer, invalid integer, switch text, txn integer, cancelled text)`

const indexDDL = `CREATE INDEX audit_time ON mediation_audit (logged);
	CREATE INDEX audit_file ON mediation_audit (file_name)`

// Serve is a sample.ServeFunc. Each batch is a file of call records. In every tenth file, Rate receives fewer records
// than Enrich forwarded.
func Serve(ctx context.Context, params sample.Params, callback func(config.Target) error) error {
	return sample.ServeDatabase(ctx, func(tx *mirror.Tx) error {
		if err := tx.Exec(tableDDL); err != nil {
			return err
		}
		generateData := func(addRow func(...any) error) error { return generateRows(params, addRow) }
		if err := tx.Insert(ctx, "INSERT INTO mediation_audit", 9, generateData); err != nil {
			return err
		}
		return tx.Exec(indexDDL)
	}, func(t config.Target) error {
		t.EngineSection = &layout
		return callback(t)
	})
}

func generateRows(params sample.Params, addRow func(...any) error) error {
	random := params.NewRandom()
	fileCount := max(1, params.Instances/len(layout.Chain))
	for fileIndex, timestamp := range params.GenerateStartTimes(random, fileCount) {
		fileName := fmt.Sprintf("cdr-%06d", fileIndex+1)
		recordCount, switchName := 2000+random.IntN(8000), []string{"north", "south", "harbour"}[random.IntN(3)]
		for _, workflow := range layout.Chain {
			if workflow == "Rate" && (fileIndex+1)%10 == 0 {
				recordCount -= 1 + random.IntN(200)
			}
			receivedCount, invalidCount := recordCount, random.IntN(4)
			transactionID, cancelledFlag := -1, "N"
			recordCount -= invalidCount
			nextTimestamp := timestamp.Add(time.Duration(30+random.IntN(300)) * time.Second)
			if nextTimestamp.After(params.Now) {
				transactionID = fileIndex
			} else if random.IntN(150) == 0 {
				receivedCount, recordCount, cancelledFlag = 0, 0, "Y"
			}
			err := addRow(timestamp.UnixMilli(), workflow, fileName, receivedCount, recordCount,
				invalidCount, switchName, transactionID, cancelledFlag)
			if err != nil {
				return err
			}
			timestamp = nextTimestamp
			if transactionID != -1 || cancelledFlag == "Y" {
				break
			}
		}
	}
	return nil
}
