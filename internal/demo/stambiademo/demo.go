// Package stambiademo generates the log database of a retailer's data loads, for the demo.
package stambiademo

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"bpmtop/datasource/engines/stambia/tables"
	"bpmtop/datasource/mirror"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/config"
	"bpmtop/internal/demo/sample"
)

// deliverySteps lists the steps of each delivery. A step with the name of a delivery starts it as a child run.
var deliverySteps = map[string][]string{
	"LoadOrders":      {"WaitForFile", "StageOrders", "RefreshStock", "MergeOrders", "ArchiveFile"},
	"RefreshStock":    {"ReadWarehouse", "MergeStock"},
	"SyncCustomers":   {"CallCRM", "Deduplicate", "MergeCustomers"},
	"ExportInvoices":  {"SelectInvoices", "WriteFile", "SendBySFTP"},
	"BuildSalesCubes": {"Aggregate", "Publish"},
}

var scheduledDeliveries = []string{
	"LoadOrders", "LoadOrders", "SyncCustomers", "SyncCustomers", "ExportInvoices", "BuildSalesCubes",
}

// Serve is a sample.ServeFunc whose target is a read-only log database.
func Serve(ctx context.Context, params sample.Params, callback func(config.Target) error) error {
	g := &generator{random: params.NewRandom(), now: params.Now, rows: map[sqldb.SQL][][]any{}}
	for name := range deliverySteps {
		g.addRow("delivery_dlv", "d-"+name, name)
	}
	rootCount := max(1, params.Instances*3/4) // the other quarter are child runs
	for _, startTime := range params.GenerateStartTimes(g.random, rootCount) {
		g.runDelivery(scheduledDeliveries[g.random.IntN(len(scheduledDeliveries))], nil, startTime)
	}
	return sample.ServeDatabase(ctx, func(tx *mirror.Tx) error { return g.saveRows(ctx, tx) }, callback)
}

type generator struct {
	random   *rand.Rand
	now      time.Time
	rows     map[sqldb.SQL][][]any
	runCount int
}

func (g *generator) addRow(table sqldb.SQL, row ...any) { g.rows[table] = append(g.rows[table], row) }

func (g *generator) saveRows(ctx context.Context, tx *mirror.Tx) error {
	if err := tx.Exec(tables.TableDDL...); err != nil {
		return err
	}
	for table, rows := range g.rows {
		err := tx.Insert(ctx, "INSERT INTO stb_log_"+table, len(rows[0]), func(addRow func(...any) error) (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				err = addRow(rows[i]...)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return tx.Exec(sqldb.Join(tables.IndexDDL, ";"),
		"CREATE INDEX sess_begin ON stb_log_session_sess (sess_begin_tstamp)",
		"CREATE INDEX sess_parent ON stb_log_session_sess (sess_parent_id)")
}

// session is a simulated run. returnCode is nil if it has not ended, and heartbeat is nil unless it ended or crashed.
type session struct {
	id                    string
	clock                 time.Time
	returnCode, heartbeat any
	errorMessage          string
	shouldLogSteps        bool
}

func (g *generator) runDelivery(name string, parentID any, startTime time.Time) *session {
	g.runCount++
	// Successful runs older than one day have no step rows, which simulates a low log level.
	outcomeDraw := g.random.IntN(1000)
	s := &session{
		id: fmt.Sprintf("0a000005%012x%012x", startTime.UnixMilli(), g.runCount), clock: startTime, returnCode: 1,
		shouldLogSteps: outcomeDraw < 60 || g.now.Sub(startTime) < 24*time.Hour,
	}
	steps := deliverySteps[name]
	affectedStepIndex := g.random.IntN(len(steps))
	for stepIndex := 0; stepIndex < len(steps) && s.returnCode == 1; stepIndex++ {
		if stepIndex == affectedStepIndex {
			g.runStep(s, name, steps[stepIndex], stepIndex, outcomeDraw)
		} else {
			g.runStep(s, name, steps[stepIndex], stepIndex, math.MaxInt)
		}
	}
	var duration any
	if s.returnCode != nil {
		duration, s.heartbeat = s.clock.Sub(startTime).Milliseconds(), s.clock.UnixMilli()
	}
	g.addRow("session_sess", s.id, 1, fmt.Sprint(name, " ", 100_000+g.runCount), "d-"+name, parentID,
		tables.FormatDate(startTime), startTime.UnixMilli(), s.heartbeat, duration, s.returnCode, s.errorMessage,
		"scheduler", "runtime1")
	return s
}

// runStep simulates one step of s. outcomeDraw selects a crash (0), a fatal error (below 20), an ignored error
// (below 60) or success.
func (g *generator) runStep(s *session, delivery, name string, stepIndex, outcomeDraw int) {
	startTime, id := s.clock, fmt.Sprint("a", stepIndex)
	if deliverySteps[name] != nil {
		child := g.runDelivery(name, s.id, startTime)
		s.clock = child.clock
		g.addRow("session_childs_cses", s.id, child.id, id, 1)
	}
	elapsed := time.Duration(float64(len(name)) * math.Exp(g.random.NormFloat64()) * float64(time.Second))
	s.clock = s.clock.Add(elapsed).Truncate(time.Millisecond)
	returnCode, endDate, errorMessage := any(1), tables.FormatDate(s.clock), ""
	switch {
	case s.clock.After(g.now):
		returnCode, endDate, s.returnCode = nil, "", nil
	case outcomeDraw == 0:
		returnCode, endDate = nil, ""
		s.returnCode, s.heartbeat = nil, startTime.UnixMilli()
	case outcomeDraw < 20:
		returnCode, errorMessage = -1, "java.sql.SQLException: connection refused"
		s.returnCode, s.errorMessage = returnCode, errorMessage
	case outcomeDraw < 60:
		returnCode, errorMessage = -1, "the work table already exists"
	case s.shouldLogSteps:
		g.addRow("user_action_log_ual", s.id, 1, stepIndex, s.clock.UnixMilli(), name+"/RowCount",
			fmt.Sprint("rows: ", g.random.IntN(50_000)), nil)
	}
	if s.shouldLogSteps {
		g.addRow("action_act", s.id, 1, id, 1, nil, nil, delivery+"/"+name, name, "Code",
			tables.FormatDate(startTime), endDate, returnCode, errorMessage)
	}
}
