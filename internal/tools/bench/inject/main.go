//go:build linux

// Command inject compares the injector with vegeta, hey and wrk. Each is pinned to one core, and sends a 1 KB SOAP
// body over 64 connections to an nginx that is pinned to another.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

func main() {
	roundCount := flag.Int("rounds", 5, "number of runs of each tool")
	duration := flag.Duration("duration", 5*time.Second, "duration of each run")
	requestCount := flag.Int("requests", 10_000_000, "request count of the peak memory run; 0 skips that run")
	flag.Parse()
	log.SetFlags(0)
	if *roundCount < 1 || *duration < time.Second {
		log.Fatal("-rounds must be at least 1 and -duration at least 1s")
	}
	if err := runBenchmark(*roundCount, *duration, *requestCount); err != nil {
		log.Fatal(err)
	}
}

func runBenchmark(roundCount int, duration time.Duration, requestCount int) error {
	b, err := newBench(context.Background())
	if err != nil {
		return err
	}
	defer b.nginx.Stop("TERM")
	if err := b.compareTools(roundCount, duration); err != nil || requestCount == 0 {
		return err
	}
	memoryRun, err := b.runBpmtop("--loops", strconv.Itoa((requestCount+connectionCount-1)/connectionCount))
	if err != nil {
		return err
	}
	fmt.Printf("\nbpmtop's peak memory over %s requests: %s\n",
		humanize.Comma(memoryRun.requestCount), humanize.Bytes(memoryRun.peakBytes))
	return nil
}

// compareTools runs the tools round-robin, so that background noise affects them equally. Each reported ratio is the
// median of the per-round ratios.
func (b *bench) compareTools(roundCount int, duration time.Duration) error {
	tools := b.listTools()
	results := make([][]runResult, len(tools))
	for round := range roundCount {
		for i := range tools {
			i = (i + round) % len(tools)
			toolResult, err := tools[i].runTool(duration)
			if err != nil {
				return fmt.Errorf("%s: %w", tools[i].name, err)
			}
			log.Printf("round %d: %s %.0f/s", round+1, tools[i].name, toolResult.rate)
			results[i] = append(results[i], toolResult)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "tool\tbody\trequests/s\tCPU µs/request\tbpmtop ÷ tool\tlowest\thighest")
	for i, tool := range tools {
		var rates, cpuCosts, ratios []float64
		for round, toolResult := range results[i] {
			rates = append(rates, toolResult.rate)
			ratios = append(ratios, results[0][round].rate/toolResult.rate)
			cpuCosts = append(cpuCosts, float64(toolResult.cpuTime.Microseconds())/float64(toolResult.requestCount))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t%.2fx\t%.2fx\t%.2fx\n", tool.name, tool.bodyDescription,
			humanize.Comma(int64(computeMedian(rates))), computeMedian(cpuCosts),
			computeMedian(ratios), slices.Min(ratios), slices.Max(ratios))
	}
	return table.Flush()
}

func computeMedian(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
