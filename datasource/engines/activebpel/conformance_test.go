package activebpel_test

import (
	"strconv"
	"testing"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/activebpel"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
)

// mirrorFixture describes the mirror database, which is always SQLite.
var mirrorFixture = fixture.Fixture{
	Name: "activebpel", Engine: activebpel.Engine, NoTitles: true, NoCallers: true,
	TableDDL: fixture.NewStaticDDL(activebpel.TableDDL),
	IndexDDL: fixture.NewStaticDDL(activebpel.IndexDDL),
	InstanceRows: func(record fixture.Instance) []fixture.Row {
		stateCode, ok := map[datasource.Class]string{
			datasource.Running: "1", datasource.Suspended: "2", datasource.Completed: "3",
			datasource.Failed: "4", datasource.Unknown: "9",
		}[record.Class]
		if !ok {
			return nil
		}
		return buildRows("activebpel_instance", record.Process, "pid", record.ID, "state", stateCode,
			"started", record.Started, "ended", record.Ended)
	},
	ItemRows: func(record fixture.Item) []fixture.Row {
		if record.State != fixture.Exhausted {
			return nil
		}
		return buildRows("activebpel_fault", record.Owner.Process, "id", strconv.Itoa(record.ID), "pid",
			record.Owner.ID, "since", record.Since, "cause", record.Cause)
	},
}

func buildRows(table string, process fixture.Process, columnValuePairs ...any) []fixture.Row {
	columnValuePairs = append(columnValuePairs, "namespace", fixture.Domains[process.Domain], "name", process.Name)
	return []fixture.Row{fixture.NewRow(table, columnValuePairs...)}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, mirrorFixture, conformance.CreateSQLite)
}
