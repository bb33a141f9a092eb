// Command purge compares bpmtop's task purge on PostgreSQL with one DELETE for each table.
//
//	go run ./internal/tools/bench/purge -tasks 400000
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/metrics"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
	"bpmtop/internal/test/testenv"
)

func main() {
	taskCount := flag.Int("tasks", 400_000, "number of tasks; half are purged")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := runBenchmark(ctx, *taskCount)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// measurement is the result of one strategy.
type measurement struct {
	planTime, purgeTime, longestTransaction time.Duration
	peakBytes                               uint64
}

type strategy struct {
	name     string
	runPurge func(ctx context.Context, dsn string) (measurement, error)
}

var strategies = []strategy{
	{"one DELETE a table", func(ctx context.Context, dsn string) (measurement, error) {
		startTime := time.Now()
		err := runBaseline(ctx, dsn)
		return measurement{purgeTime: time.Since(startTime), longestTransaction: time.Since(startTime)}, err
	}},
	{
		"bpmtop, no archive",
		func(ctx context.Context, dsn string) (measurement, error) { return runPurge(ctx, dsn, true) },
	},
	{
		"bpmtop, archive",
		func(ctx context.Context, dsn string) (measurement, error) { return runPurge(ctx, dsn, false) },
	},
}

func runBenchmark(ctx context.Context, taskCount int) error {
	// fsync remains on, which penalizes many short transactions more than one long one.
	settings := map[string]string{"shared_buffers": "1GB", "max_wal_size": "4GB", "autovacuum": "off"}
	server, err := testenv.StartPostgres(ctx, testenv.PostgresOptions{Settings: settings})
	if err != nil {
		return err
	}
	defer server.Stop()
	fmt.Fprintf(os.Stderr, "Generating %s...\n", format.Plural(taskCount, "task"))
	seedDSN, err := server.CreateDatabase(ctx, "seed")
	if err == nil {
		err = populateTasks(ctx, seedDSN, taskCount)
	}
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tplan\tpurge\tratio\tratio with plan\tlongest transaction\tpeak memory\trows left")
	var baseline measurement
	var expectedRowCount int64
	for i, purgeStrategy := range strategies {
		m, remainingRowCount, err := measureStrategy(ctx, server, purgeStrategy)
		if i == 0 {
			baseline, expectedRowCount = m, remainingRowCount
		}
		if err == nil && remainingRowCount != expectedRowCount {
			err = fmt.Errorf("%d rows remain, expected %d as after the baseline", remainingRowCount, expectedRowCount)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", purgeStrategy.name, err)
		}
		fmt.Fprintf(table, "%s\t%.2fs\t%.2fs\t%.2fx\t%.2fx\t%.2fs\t%s\t%s\n", purgeStrategy.name,
			m.planTime.Seconds(), m.purgeTime.Seconds(),
			m.purgeTime.Seconds()/baseline.purgeTime.Seconds(),
			(m.planTime+m.purgeTime).Seconds()/baseline.purgeTime.Seconds(),
			m.longestTransaction.Seconds(), humanize.IBytes(m.peakBytes), humanize.Comma(remainingRowCount))
	}
	return table.Flush()
}

// measureStrategy runs purgeStrategy on a new copy of the seed database, and counts the remaining rows.
func measureStrategy(ctx context.Context, server *testenv.PostgresServer,
	purgeStrategy strategy) (m measurement, remainingRowCount int64, err error) {
	fmt.Fprintf(os.Stderr, "Timing %s...\n", purgeStrategy.name)
	for _, statement := range []string{
		"DROP DATABASE IF EXISTS copy WITH (FORCE)", "CREATE DATABASE copy TEMPLATE seed", "CHECKPOINT",
	} {
		if err := server.Exec(ctx, statement); err != nil {
			return m, 0, err
		}
	}
	conn, err := pgx.Connect(ctx, server.DSN("copy"))
	if err != nil {
		return m, 0, err
	}
	defer conn.Close(ctx)
	if m, err = purgeStrategy.runPurge(ctx, server.DSN("copy")); err != nil {
		return m, 0, err
	}
	err = conn.QueryRow(ctx, buildCountQuery()).Scan(&remainingRowCount)
	return m, remainingRowCount, err
}

func runPurge(ctx context.Context, dsn string, noArchive bool) (m measurement, err error) {
	stateDir, err := os.MkdirTemp("", "bpmtop-bench-")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(stateDir)
	stop := watchMemory()
	defer func() { m.peakBytes = stop() }()

	startTime := time.Now()
	targetConfig := config.Target{
		Name: "bench", DSN: dsn, Writable: true, Production: new(false), StateDir: stateDir,
		EngineZone: config.Zone{Location: time.UTC},
	}
	connection, err := target.Open(ctx, targetConfig, target.Options{})
	if err != nil {
		return m, err
	}
	defer connection.Close()
	executor, err := connection.NewExecutor(ctx)
	if err != nil {
		return m, err
	}
	plan, err := executor.Plan(ctx, verbs.PurgeTasks{EndedBefore: time.Now().AddDate(0, 0, -30), NoArchive: noArchive})
	if err != nil {
		return m, err
	}
	m.planTime = time.Since(startTime)
	report, err := executor.Run(ctx, plan, actions.Confirmation{}, actions.RunOptions{Rate: actions.Off})
	if err == nil && !report.OK() {
		err = fmt.Errorf("%s: %s", report.Totals, report.StopReason)
	}
	m.purgeTime, m.longestTransaction = time.Since(startTime)-m.planTime, report.LongestBatch
	return m, err
}

// watchMemory samples the memory that the Go runtime holds from the OS. Calling stop returns the peak in bytes.
func watchMemory() (stop func() uint64) {
	debug.FreeOSMemory()
	result := make(chan uint64)
	go func() {
		samples := []metrics.Sample{
			{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
		}
		for peakBytes := uint64(0); ; {
			metrics.Read(samples)
			peakBytes = max(peakBytes, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case result <- peakBytes:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}
