// Command keys measures the console's time to first frame with an unresponsive database, and its key-to-paint latency
// while a query hangs. Each has a baseline from the same run. It requires PostgreSQL.
//
//	go run ./internal/tools/bench/keys
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"text/tabwriter"
	"time"

	"bpmtop/internal/demo"
	"bpmtop/internal/test/benchutil"
	"bpmtop/internal/test/testenv"
)

// keyInterval is longer than a frame, so that no two key presses share a frame.
const keyInterval = 70 * time.Millisecond

var terminalSize = testenv.TerminalSize{Width: 120, Height: 40}

func main() {
	startCount := flag.Int("starts", 20, "number of console starts to time")
	pressCount := flag.Int("presses", 300, "number of key presses to time")
	flag.Parse()
	if err := runBenchmark(context.Background(), max(1, *startCount), max(1, *pressCount)); err != nil {
		log.Fatal(err)
	}
}

func runBenchmark(ctx context.Context, startCount, pressCount int) error {
	env, err := benchutil.NewEnv(ctx, demo.DefaultOptions)
	if err != nil {
		return err
	}
	defer env.Stop()
	b := bench{binaryPath: env.Binary}
	if b.proxy, err = testenv.NewProxy(env.DSN.Host, nil); err != nil {
		return err
	}
	b.args = env.BuildArgs(b.proxy.Address)
	defer b.proxy.Close()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "case\tp50 ms\tp90 ms\tp99 ms\tp50 to the line above")
	for _, pair := range [][2]benchCase{
		{
			{"--help, to its text", func() ([]time.Duration, error) {
				return b.measureStartupLatency(startCount, "for more information", "--help")
			}},
			{"first frame, database silent", func() ([]time.Duration, error) {
				return b.measureStartupLatency(startCount, "Connecting", b.args...)
			}},
		},
		{
			{
				"key to paint, database answering",
				func() ([]time.Duration, error) { return b.measureKeyLatency(pressCount, false) },
			},
			{"key to paint, query hanging",
				func() ([]time.Duration, error) { return b.measureKeyLatency(pressCount, true) }},
		},
	} {
		var baselineMillis float64
		for _, currentCase := range pair {
			durations, err := currentCase.measureDurations()
			if err != nil {
				return fmt.Errorf("%s: %w", currentCase.name, err)
			}
			slices.Sort(durations)
			getPercentile := func(percent int) float64 {
				return durations[(len(durations)*percent+99)/100-1].Seconds() * 1000
			}
			ratio := ""
			if baselineMillis > 0 {
				ratio = fmt.Sprintf("%.2fx", getPercentile(50)/baselineMillis)
			}
			baselineMillis = getPercentile(50)
			fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%s\n", currentCase.name, getPercentile(50),
				getPercentile(90), getPercentile(99), ratio)
		}
	}
	return nil
}

type benchCase struct {
	name             string
	measureDurations func() ([]time.Duration, error)
}

type bench struct {
	binaryPath string
	args       []string
	proxy      *testenv.Proxy
}

func (b *bench) measureStartupLatency(startCount int, expectedText string, args ...string) ([]time.Duration, error) {
	b.proxy.DiscardTraffic()
	var durations []time.Duration
	for range startCount {
		startTime := time.Now()
		terminal, err := testenv.StartTimedTerminal(exec.Command(b.binaryPath, args...), terminalSize)
		if err != nil {
			return nil, err
		}
		paintedAt, err := terminal.WaitForPaint(expectedText)
		terminal.Stop()
		if err != nil {
			return nil, err
		}
		durations = append(durations, paintedAt.Sub(startTime))
	}
	return durations, nil
}

// measureKeyLatency times pressCount key presses that scroll the instance list. If isQueryBlocked, a query is hung.
func (b *bench) measureKeyLatency(pressCount int, isQueryBlocked bool) ([]time.Duration, error) {
	b.proxy.Resume()
	terminal, err := testenv.StartTimedTerminal(exec.Command(b.binaryPath, b.args...), terminalSize)
	if err != nil {
		return nil, err
	}
	defer terminal.Stop()
	if _, err := terminal.WaitForPaint("Processes"); err != nil {
		return nil, err
	}
	if _, err := terminal.MeasureLatency("2", " 1 of 500"); err != nil {
		return nil, err
	}
	discardedByteCount := b.proxy.DiscardedByteCount()
	if isQueryBlocked {
		b.proxy.DiscardTraffic()
		if _, err := terminal.MeasureLatency("\x12", "Reading…"); err != nil { // ctrl+r
			return nil, err
		}
	}
	durations := make([]time.Duration, pressCount)
	for i, rowNumber := 0, 1; i < pressCount; i++ {
		key, step := "j", 1
		if i/400%2 == 1 {
			key, step = "k", -1
		}
		rowNumber += step
		time.Sleep(keyInterval)
		if durations[i], err = terminal.MeasureLatency(key, fmt.Sprintf(" %d of 500", rowNumber)); err != nil {
			return nil, err
		}
	}
	if isQueryBlocked && b.proxy.DiscardedByteCount() == discardedByteCount {
		return nil, errors.New("the proxy discarded no bytes, so no query was hanging")
	}
	return durations, nil
}
