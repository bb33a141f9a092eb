// Command polling compares the database cost of the monitor's live counts with that of re-running the queries.
// docs/performance.md has the method and the results.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"bpmtop/internal/test/fixture"
)

type options struct {
	datasetSpec
	dir, layoutNames, indexSets, binaryPath, filter string
	window, duration                                time.Duration
	listStatements, skipBaseline                    bool
}

func main() {
	var o options
	flag.IntVar(&o.Instances, "instances", 10_000_000, "number of instances, spread evenly over 30 days")
	flag.IntVar(&o.Processes, "processes", 40, "number of processes")
	flag.IntVar(&o.OpenEvery, "open-every", 100, "one instance in this many is open")
	flag.IntVar(&o.Items, "items", 5000, "number of recovery items")
	flag.IntVar(&o.Tree, "tree", 1, "the number of members of instance 1's tree")
	flag.StringVar(&o.dir, "dir", filepath.Join(os.TempDir(), "bpmtop-bench"),
		"directory that caches the data between runs; delete it afterwards")
	flag.StringVar(&o.layoutNames, "layouts", "", "comma-separated layout names (default all)")
	flag.StringVar(&o.indexSets, "indexes", "stock,advised", "comma-separated index sets to measure")
	flag.DurationVar(&o.window, "window", 24*time.Hour, "the overview's window")
	flag.DurationVar(&o.duration, "for", 5*time.Minute, "polling duration")
	flag.BoolVar(&o.skipBaseline, "alone", false,
		"skip the baseline, which exceeds the refresh interval without an index")
	flag.BoolVar(&o.listStatements, "statements", false, "also list the time of each statement")
	flag.StringVar(&o.binaryPath, "commands", "", "also time the commands and panes of this bpmtop `binary`")
	flag.StringVar(&o.filter, "only", "", "time only the commands and panes whose names match this `pattern`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runBenchmark(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runBenchmark(ctx context.Context, o options) error {
	selectedLayouts := slices.DeleteFunc(slices.Clone(layouts), func(f fixture.Fixture) bool {
		return o.layoutNames != "" && !slices.Contains(strings.Split(o.layoutNames, ","), f.Name)
	})
	if len(selectedLayouts) == 0 {
		return fmt.Errorf("-layouts %q matches no layout", o.layoutNames)
	}
	for _, layout := range selectedLayouts {
		if err := runLayout(ctx, o, layout); err != nil {
			return fmt.Errorf("%s: %w", layout.Name, err)
		}
	}
	return nil
}

func runLayout(ctx context.Context, o options, layout fixture.Fixture) error {
	layoutDataset, err := openDataset(ctx, o.dir, layout, o.datasetSpec)
	if err != nil {
		return err
	}
	defer layoutDataset.close()
	for indexSet := range strings.SplitSeq(o.indexSets, ",") {
		if err := layoutDataset.setIndexes(ctx, indexSet == "advised"); err != nil {
			return err
		}
		fmt.Printf("\n%s, %s indexes, %+v\n", layout.Name, indexSet, o.datasetSpec)
		if o.duration > 0 {
			if err := layoutDataset.measurePolling(ctx, o); err != nil {
				return err
			}
		}
		if o.binaryPath != "" {
			if err := layoutDataset.timeCommands(ctx, o); err != nil {
				return err
			}
		}
	}
	return nil
}
