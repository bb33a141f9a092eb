// Command ssh measures the console's cost through a real sshd on loopback: the network bytes of each update, its CPU
// usage, and its exit latency after a disconnect. The baseline is top, at the same refresh interval, in the same run.
//
// It requires Linux, PostgreSQL, top, and the OpenSSH client and server. As root, sshd also requires its privilege
// separation directory, which on Debian is /run/sshd.
//
//	go run ./internal/tools/bench/ssh
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"bpmtop/internal/demo"
	"bpmtop/internal/test/benchutil"
	"bpmtop/internal/test/testenv"
)

// warmUpDuration exceeds the time that the console needs to display its first counts and queue growth rate.
const warmUpDuration = 70 * time.Second

// benchCase holds a command, the screen text that indicates its startup, and the key that opens the measured screen.
type benchCase struct {
	name                         string
	terminalSize                 testenv.TerminalSize
	command                      []string
	readyText, key, expectedText string
}

func main() {
	demoOptions := demo.DefaultOptions
	flag.IntVar(&demoOptions.Instances, "instances", demoOptions.Instances,
		"number of instances in one week of history")
	duration := flag.Duration("for", time.Minute, "measurement duration, with traffic and again without")
	rate := flag.Int("rate", 20, "instance starts per second")
	flag.Parse()
	if err := runBenchmark(context.Background(), demoOptions, *duration, max(1, *rate)); err != nil {
		log.Fatal(err)
	}
}

func listCases(consoleArgs []string) (cases []benchCase) {
	for _, terminalSize := range []testenv.TerminalSize{{Width: 80, Height: 24}, {Width: 200, Height: 60}} {
		cases = append(cases,
			benchCase{"top", terminalSize, []string{"top", "-d", "2"}, "PID", "", ""},
			benchCase{"overview", terminalSize, consoleArgs, "Processes", "", ""},
			benchCase{"recovery", terminalSize, consoleArgs, "Processes", "4", "verdict"},
			benchCase{"instances", terminalSize, consoleArgs, "Processes", "2", " of 500"},
			benchCase{"events", terminalSize, consoleArgs, "Processes", "9", "following"})
	}
	return cases
}

func runBenchmark(ctx context.Context, demoOptions demo.Options, duration time.Duration, rate int) error {
	server, err := startSSHD(ctx)
	if err != nil {
		return err
	}
	defer server.Stop("TERM")
	env, err := benchutil.NewEnv(ctx, demoOptions)
	if err != nil {
		return err
	}
	defer env.Stop()
	cases := listCases(append([]string{env.Binary}, env.BuildArgs(env.DSN.Host)...))

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintln(out, "database\tsize\tscreen\tupdates\tp50 bytes\tmost bytes\tbytes/s\tto top\tCPU\tto top\tends in")
	var trafficGroup errgroup.Group
	trafficCtx, stop := context.WithCancel(ctx)
	trafficGroup.Go(func() error { return generateTraffic(trafficCtx, env.DSN.String(), rate) })
	err = server.measureCases(out, fmt.Sprintf("%d starts/s", rate), cases, duration)
	stop()
	if err := errors.Join(err, trafficGroup.Wait(), backdateDatabase(ctx, env.DSN.String())); err != nil {
		return err
	}
	return server.measureCases(out, "still", cases, duration)
}

// measureCases measures all cases concurrently, so that they have the same traffic.
func (s *sshd) measureCases(out io.Writer, trafficLabel string, cases []benchCase, duration time.Duration) error {
	measurements := make([]measurement, len(cases))
	var group errgroup.Group
	for i, c := range cases {
		openedSession, err := s.openSession(c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		group.Go(func() (err error) {
			measurements[i], err = openedSession.measureUsage(warmUpDuration, duration)
			exitLatency, exitErr := openedSession.closeConnection()
			measurements[i].exitLatency = exitLatency
			return errors.Join(err, exitErr)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var topResult measurement
	for i, c := range measurements {
		if cases[i].name == "top" {
			topResult = c
		}
		sizes := append(slices.Sorted(slices.Values(c.burstSizes)), 0) // a session may have sent nothing
		fmt.Fprintf(out, "%s\t%s\t%s\t%d\t%d\t%d\t%.0f\t%.2fx\t%.2f%%\t%.1fx\t%s\n",
			trafficLabel, cases[i].terminalSize, cases[i].name, len(c.burstSizes), sizes[len(c.burstSizes)/2],
			slices.Max(sizes), c.sumBytes()/duration.Seconds(), c.sumBytes()/topResult.sumBytes(), 100*c.cpuFraction,
			c.cpuFraction/topResult.cpuFraction, c.exitLatency.Round(time.Millisecond))
	}
	return nil
}

func (c measurement) sumBytes() (totalBytes float64) {
	for _, burstSize := range c.burstSizes {
		totalBytes += float64(burstSize)
	}
	return totalBytes
}
