// Command cockpit compares the latency of the overview with that of Cockpit's dashboard statistics request, on an
// Operaton engine with many open instances. The results are in docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/camunda"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/poll"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqldb/drivers"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/test/testenv/engine"
)

const statisticsPath = "/process-definition/statistics?rootIncidents=true"

func main() {
	openCount := flag.Int("open", 200_000, "approximate number of open instances")
	runCount := flag.Int("runs", 7, "number of timed runs of each case")
	flag.Parse()
	if err := runBenchmark(context.Background(), *openCount, max(1, *runCount)); err != nil {
		log.Fatal(err)
	}
}

func runBenchmark(ctx context.Context, openCount, runCount int) error {
	server, err := testenv.StartPostgres(ctx, testenv.PostgresOptions{Settings: testenv.NewFastSettings()})
	if err != nil {
		return err
	}
	defer server.Stop()
	runningEngine, err := engine.Start(ctx, engine.Operaton, server.DSN("postgres"))
	if err != nil {
		return err
	}
	defer runningEngine.Stop()
	if err := populateEngine(ctx, runningEngine, openCount); err != nil {
		return err
	}
	source, err := openSource(ctx, runningEngine.DSN)
	if err != nil {
		return err
	}
	defer source.Schema.Close()
	return compareLatency(ctx, runningEngine.REST, source, runCount)
}

func openSource(ctx context.Context, dsn string) (*sqlsource.Source, error) {
	zone, err := time.LoadLocation(engine.Zone)
	if err != nil {
		return nil, err
	}
	db, err := drivers.Open(sqldb.Options{DSN: dsn})
	if err != nil {
		return nil, err
	}
	installation, err := sqlsource.Detect(ctx, db, []sqlsource.Engine{camunda.Engine}, "")
	if err != nil {
		return nil, err
	}
	return sqlsource.New(installation, sqlsource.Settings{Zone: datasource.Zone{Location: zone}}), nil
}

// statistics is the entry of one process definition in the response to statisticsPath.
type statistics struct {
	Instances int
	Incidents []struct{ IncidentCount int }
}

func compareLatency(ctx context.Context, restClient engine.REST, source datasource.Source, runCount int) error {
	var response []statistics
	var countMonitor *monitor.Monitor
	var baselineLatency time.Duration
	for _, benchCase := range []struct {
		name       string
		readCounts func() error
	}{
		{
			"Cockpit's statistics call",
			func() error { return restClient.Do(ctx, http.MethodGet, statisticsPath, nil, &response) },
		},
		{"the first overview", func() error {
			countMonitor = monitor.New(source, monitor.Options{Budget: poll.NewBudget(1)})
			return countMonitor.Poll(ctx).Err
		}},
		{"a refresh of the overview", func() error { return countMonitor.Poll(ctx).Err }},
	} {
		elapsed, err := measureMedian(runCount, benchCase.readCounts)
		if err != nil {
			return err
		}
		if baselineLatency == 0 {
			baselineLatency = elapsed
		}
		fmt.Printf("%-28s %10s %8.1fx\n", benchCase.name, elapsed.Round(10*time.Microsecond),
			float64(baselineLatency)/float64(elapsed))
	}
	return checkCounts(response, countMonitor.Latest())
}

func measureMedian(runCount int, readCounts func() error) (time.Duration, error) {
	durations := make([]time.Duration, runCount)
	for i := range durations {
		time.Sleep(monitor.DefaultRefresh)
		startTime := time.Now()
		if err := readCounts(); err != nil {
			return 0, err
		}
		durations[i] = time.Since(startTime)
	}
	slices.Sort(durations)
	return durations[runCount/2], nil
}

func checkCounts(response []statistics, overview *monitor.Overview) error {
	var openCount, incidentCount, monitorCount int
	for _, definition := range response {
		openCount += definition.Instances
		for _, incident := range definition.Incidents {
			incidentCount += incident.IncidentCount
		}
	}
	for _, s := range overview.States {
		if s.State.Class.IsOpen() {
			monitorCount += s.Count + s.OlderOpen
		}
	}
	if openCount != monitorCount || incidentCount != overview.Queue.Exhausted {
		return fmt.Errorf("count mismatch: the engine has %d open instances and %d incidents, bpmtop has %d and %d",
			openCount, incidentCount, monitorCount, overview.Queue.Exhausted)
	}
	fmt.Printf("Both count %d open instances and %d incidents.\n", openCount, incidentCount)
	return nil
}
