package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"bpmtop/datasource/monitor"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqlsource"
)

// comparison runs the console's monitor and the baseline queries concurrently on one dataset.
type comparison struct {
	*traffic
	source       *sqlsource.Source
	budget       *poll.Budget
	selection    monitor.Selection
	baselineConn *pgx.Conn
}

func (s *dataset) measurePolling(ctx context.Context, o options) (err error) {
	c := comparison{budget: poll.NewBudget(poll.DefaultBudget), selection: monitor.Selection{Duration: o.window}}
	if err := s.execStatements(ctx, "VACUUM", "CHECKPOINT"); err != nil { // the same initial state for every run
		return err
	}
	if c.traffic, err = s.newTraffic(ctx); err != nil {
		return err
	}
	if c.source, err = s.openSource(ctx, c.budget, c.now); err != nil {
		return err
	}
	defer c.source.Schema.Close()
	if c.baselineConn, err = pgx.Connect(ctx, s.buildDSN(baselineRole)); err != nil {
		return err
	}
	defer c.baselineConn.Close(ctx)

	trafficCtx, stop := context.WithCancel(ctx)
	var trafficGroup errgroup.Group
	trafficGroup.Go(func() error { return c.runTraffic(trafficCtx) })
	countMonitor, err := c.measureStartup(ctx)
	if err == nil {
		err = c.measurePolling(ctx, countMonitor, o)
	}
	stop()
	if err = cmp.Or(trafficGroup.Wait(), err); err != nil {
		return err
	}
	return c.checkCounts(ctx, countMonitor)
}

func (c comparison) runBaseline(ctx context.Context) error {
	for _, query := range buildBaselineQueries(c.source, c.now().Add(-c.selection.Duration)) {
		if _, err := c.baselineConn.Exec(ctx, query); err != nil {
			return err
		}
	}
	return nil
}

func computeMedian(durations []time.Duration) time.Duration {
	slices.Sort(durations)
	return durations[len(durations)/2].Round(time.Millisecond)
}

// measureStartup measures the time to the first counts for five new monitors, and returns the last monitor.
func (c comparison) measureStartup(ctx context.Context) (countMonitor *monitor.Monitor, err error) {
	var baselineTimes, windowTimes, totalTimes []time.Duration
	for range 5 {
		startTime := time.Now()
		if err := c.runBaseline(ctx); err != nil {
			return nil, err
		}
		baselineTimes = append(baselineTimes, time.Since(startTime))

		*c.budget = *poll.NewBudget(poll.DefaultBudget)
		countMonitor = monitor.New(c.source, monitor.Options{Selection: c.selection, Budget: c.budget, Now: c.now})
		runCtx, stop := context.WithCancel(ctx)
		var monitorGroup errgroup.Group
		startTime = time.Now()
		monitorGroup.Go(func() error { countMonitor.Run(runCtx); return nil })
		waitForOverview(ctx, countMonitor, func(o *monitor.Overview) bool { return !o.CountedAt.IsZero() })
		windowTimes = append(windowTimes, time.Since(startTime))
		lastOverview := waitForOverview(ctx, countMonitor,
			func(o *monitor.Overview) bool { return !o.Queue.CountedAt.IsZero() })
		totalTimes = append(totalTimes, time.Since(startTime))
		stop()
		if err := cmp.Or(monitorGroup.Wait(), lastOverview.Err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	fmt.Printf("  start: the window's figures in %s, %.2fx the baseline's pass of %s; all figures in %s\n",
		computeMedian(windowTimes), computeMedian(windowTimes).Seconds()/computeMedian(baselineTimes).Seconds(),
		computeMedian(baselineTimes), computeMedian(totalTimes))
	return countMonitor, nil
}

func waitForOverview(ctx context.Context, countMonitor *monitor.Monitor,
	isReady func(*monitor.Overview) bool) *monitor.Overview {
	for ctx.Err() == nil && countMonitor.Latest().Err == nil && !isReady(countMonitor.Latest()) {
		select {
		case <-countMonitor.Updates():
		case <-ctx.Done():
		}
	}
	return countMonitor.Latest()
}

// measurePolling runs the monitor and the baseline at every refresh, offset by half the interval.
func (c comparison) measurePolling(ctx context.Context, countMonitor *monitor.Monitor, o options) error {
	if err := c.execStatements(ctx, "SELECT pg_stat_statements_reset()"); err != nil {
		return err
	}
	runCtx, stop := context.WithCancel(ctx)
	var monitorGroup errgroup.Group
	monitorGroup.Go(func() error { countMonitor.Run(runCtx); return nil })
	var passCount int
	var countsAge, queueAge time.Duration
	var err error
	time.Sleep(monitor.DefaultRefresh / 2)
	ticks := time.Tick(monitor.DefaultRefresh)
	for deadline := time.Now().Add(o.duration); time.Now().Before(deadline) && err == nil; passCount++ {
		overview := countMonitor.Latest()
		countsAge = max(countsAge, c.now().Sub(overview.CountedAt))
		queueAge = max(queueAge, c.now().Sub(overview.Queue.CountedAt))
		if err = overview.Err; err == nil && !o.skipBaseline {
			err = c.runBaseline(ctx)
		}
		<-ticks
	}
	stop()
	if err = cmp.Or(monitorGroup.Wait(), err); err != nil {
		return err
	}
	monitorMillis, err := c.readDatabaseTime(ctx, consoleRole, o.listStatements)
	if err != nil {
		return err
	}
	fmt.Printf("  database time in %s: %.0f ms, %.2f%% of a connection\n", o.duration,
		monitorMillis, monitorMillis/float64(o.duration.Milliseconds())*100)
	fmt.Printf("  oldest figures seen: counts %s, queue %s\n",
		countsAge.Round(time.Second), queueAge.Round(time.Second))
	if o.skipBaseline {
		return nil
	}
	baselineMillis, err := c.readDatabaseTime(ctx, baselineRole, o.listStatements)
	if err != nil {
		return err
	}
	tunedMillis, err := c.measureTunedBaseline(ctx)
	fmt.Printf("  the baseline: %.0f ms in %d passes, %.1fx as much\n", baselineMillis,
		passCount, baselineMillis/monitorMillis)
	fmt.Printf("  the baseline steered to its indexes: %.0f ms a pass, %.1fx as much\n",
		tunedMillis, tunedMillis*float64(passCount)/monitorMillis)
	return err
}

// measureTunedBaseline returns the baseline's best-case time per pass, with random_page_cost set for an SSD.
func (c comparison) measureTunedBaseline(ctx context.Context) (milliseconds float64, err error) {
	const passCount = 5
	if _, err = c.baselineConn.Exec(ctx, "SET random_page_cost = 1.1"); err == nil {
		err = c.execStatements(ctx, "SELECT pg_stat_statements_reset()")
	}
	for n := 0; n < passCount && err == nil; n++ {
		err = c.runBaseline(ctx)
	}
	if err == nil {
		milliseconds, err = c.readDatabaseTime(ctx, baselineRole, false)
	}
	return milliseconds / passCount, err
}

// readDatabaseTime returns role's planning and execution time in milliseconds. If verbose, it prints each statement.
func (c comparison) readDatabaseTime(ctx context.Context, role string, verbose bool) (totalMillis float64, err error) {
	var callCount int
	var planningMillis, executionMillis float64
	var query string
	// ForEachRow returns the error of Query.
	rows, _ := c.adminConn.Query(ctx, `SELECT calls, total_plan_time, total_exec_time, query FROM pg_stat_statements
		WHERE userid = CAST($1 AS text)::regrole ORDER BY total_plan_time + total_exec_time DESC`, role)
	_, err = pgx.ForEachRow(rows, []any{&callCount, &planningMillis, &executionMillis, &query}, func() error {
		totalMillis += planningMillis + executionMillis
		if verbose && planningMillis+executionMillis >= 1 {
			fmt.Printf("    %s %4d calls, %6.1f ms planning, %7.1f ms running: %s\n",
				role, callCount, planningMillis, executionMillis, strings.Join(strings.Fields(query), " "))
		}
		return nil
	})
	return totalMillis, err
}

// checkCounts returns an error unless the monitor's incremental counts equal a direct COUNT query.
func (c comparison) checkCounts(ctx context.Context, countMonitor *monitor.Monitor) error {
	if !c.source.CountCapabilities().Indexed { // without an index, older instances are counted only by a full scan
		countMonitor.RequestRecount()
	}
	for stopTime := c.now(); !countMonitor.Poll(ctx).CountedAt.After(stopTime); time.Sleep(monitor.DefaultRefresh) {
		if err := cmp.Or(countMonitor.Latest().Err, ctx.Err()); err != nil {
			return err
		}
	}
	var monitorCounts, tableCounts struct{ startedCount, open int }
	overview, i := countMonitor.Latest(), c.source.Mapping.Instances[0]
	for _, s := range overview.States {
		monitorCounts.startedCount += s.Count
		if s.State.Class.IsOpen() {
			monitorCounts.open += s.Count + s.OlderOpen
		}
	}
	open := cmp.Or(i.Open, i.State.Expr+" < 5")
	query := fmt.Sprintf("SELECT count(*) FILTER (WHERE %s >= $1), count(*) FILTER (WHERE %s) FROM %s",
		i.Started.Expr, open, i.From)
	err := c.adminConn.QueryRow(ctx, query, overview.Window.Since).Scan(&tableCounts.startedCount, &tableCounts.open)
	if err == nil && monitorCounts != tableCounts {
		return fmt.Errorf("count mismatch: the overview has %+v, the table has %+v", monitorCounts, tableCounts)
	}
	return err
}
