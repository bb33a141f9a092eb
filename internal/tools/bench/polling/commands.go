package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/poll"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/testenv"
	"bpmtop/internal/view"
)

// repeatTimeLimit is the total run time after which timeCommand stops repeating a command.
const repeatTimeLimit = 5 * time.Second

// timeCommands times each command of o.binary, including start-up and connection, and then each pane.
func (s *dataset) timeCommands(ctx context.Context, o options) error {
	filter, err := regexp.Compile(o.filter)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	item, err := s.prepareCommands(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bpmtop-commands")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(os.Setenv("XDG_STATE_HOME", dir), os.Setenv("BPMTOP_PASSWORD", consoleRole)); err != nil {
		return err
	}
	windowFlags := fmt.Sprintf(" --since %s --until %s", epoch.Add(-o.window).Format(time.RFC3339),
		epoch.Format(time.RFC3339))
	fmt.Printf("  %-64s %9s %9s %9s %9s %8s\n", "command", "elapsed", "its CPU", "database", "memory", "lines")
	for _, command := range s.listCommands(windowFlags, item) {
		name := strings.TrimSuffix(command, windowFlags)
		if filter.MatchString(name) {
			timingText, err := s.timeCommand(ctx, o.binaryPath, s.buildArgs(command+" --output json"))
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			fmt.Printf("  %-64s %s\n", name, timingText)
		}
	}
	return s.timePanes(ctx, o.binaryPath, s.buildArgs(windowFlags), dir, filter)
}

func (s *dataset) buildArgs(command string) []string {
	return append(strings.Fields(command), "--dsn", testenv.WithUser(s.server.DSN("postgres"), consoleRole, ""),
		"--engine-zone", "UTC")
}

func (s *dataset) listCommands(windowFlags string, item datasource.RecoveryItem) []string {
	commands := []string{
		"states" + windowFlags, "arrivals" + windowFlags, "arrivals --bucket 1d --by-process" + windowFlags,
		"instances" + windowFlags, "instances --older" + windowFlags, "instances --class troubled" + windowFlags,
		"instances --class running" + windowFlags, "instances --process Process07" + windowFlags,
		"instances --limit 100000" + windowFlags, "instances --search 77" + windowFlags,
		fmt.Sprintf("instances --search order-%d", s.Instances-1) + windowFlags,
		"tree 1", fmt.Sprintf("tree %d", s.Instances), fmt.Sprintf("trail %d", s.Instances),
		"recovery", "recovery --limit 0", "recovery causes", "recovery --process Process07",
		"recovery --instance " + item.InstanceID, "recovery show " + item.ID,
		"tasks", "tasks --open", "tasks --orphaned", "tasks --limit 0",
		"check", "doctor", "watch",
		"recover --process Process07", "recover --cause answer",
		"purge tasks --finished --older-than 1d", "purge instances --finished --older-than 1d --process Process07",
	}
	for _, report := range listReports() {
		if report.Coverage == view.CoversPresent {
			commands = append(commands, "stats "+report.Name)
		} else {
			commands = append(commands, "stats "+report.Name+windowFlags)
		}
	}
	return commands
}

// listReports returns the reports that do not require an audit table.
func listReports() (infos []view.ReportInfo) {
	for _, report := range view.Reports {
		if report.Info().Name == view.WorkflowTotals.Name {
			break
		}
		infos = append(infos, report.Info())
	}
	return infos
}

// prepareCommands returns a recovery item for the commands to query. On first use it adds a task and an activity, which
// polling does not need, to every eleventh instance.
func (s *dataset) prepareCommands(ctx context.Context) (item datasource.RecoveryItem, err error) {
	source, err := s.openSource(ctx, poll.NewBudget(1), nil)
	if err != nil {
		return item, err
	}
	defer source.Schema.Close()
	itemPage, err := source.ListRecoveryItems(ctx, datasource.RecoveryItemFilter{}, datasource.Page{Limit: 1})
	if err != nil || len(itemPage.Rows) == 0 {
		return item, cmp.Or(err, errors.New("-commands requires -items greater than 0"))
	}
	tasks, err := source.ListTasks(ctx, datasource.TaskFilter{}, datasource.Page{Limit: 1})
	if err != nil || len(tasks.Rows) > 0 {
		return itemPage.Rows[0], err
	}
	if err := s.execStatements(ctx, "BEGIN"); err != nil {
		return item, err
	}
	if err := s.copyRows(ctx, s.generateTaskRows); err != nil {
		return item, err
	}
	return itemPage.Rows[0], s.execStatements(ctx, "COMMIT", "VACUUM ANALYZE")
}

func (s *dataset) generateTaskRows(yield func([]fixture.Row) bool) {
	for id := s.Instances; id > 0; id -= 11 {
		owner := s.newHistoricInstance(id)
		task := fixture.Task{
			ID: id, Owner: owner, Title: "Step" + strconv.Itoa(id%7), Created: owner.Started, Ended: owner.Ended,
		}
		rows := s.layout.TaskRows(task)
		if s.layout.ActivityRows != nil {
			rows = append(rows, s.layout.ActivityRows(task)...)
		}
		if !yield(slices.DeleteFunc(rows, func(row fixture.Row) bool { return row.Shared })) {
			return
		}
	}
}

// timeCommand formats the median of up to three runs. If the command fails, for example because the engine does not
// support it, the result is the failure message.
func (s *dataset) timeCommand(ctx context.Context, binaryPath string, args []string) (string, error) {
	var durations []time.Duration
	var lastResult commandResult
	databaseCPU := s.readServerCPU(ctx)
	for startTime := time.Now(); len(durations) < 3 && time.Since(startTime) < repeatTimeLimit; {
		var err error
		if lastResult, err = runCommand(ctx, binaryPath, args); err != nil {
			return "", err
		} else if lastResult.failureMessage != "" {
			return lastResult.failureMessage, nil
		}
		durations = append(durations, lastResult.elapsed)
	}
	databaseCPU = (s.readServerCPU(ctx) - databaseCPU) / time.Duration(len(durations))
	return fmt.Sprintf("%9s %9s %9s %6d MB %8d", computeMedian(durations), lastResult.cpuTime.Round(time.Millisecond),
		databaseCPU.Round(time.Millisecond), lastResult.peakMegabytes, lastResult.lineCount), nil
}

type commandResult struct {
	elapsed, cpuTime         time.Duration
	peakMegabytes, lineCount int
	failureMessage           string
}

// watchDuration is the time after which `bpmtop watch` is killed, so only its CPU time and memory are meaningful.
const watchDuration = 20 * time.Second

func runCommand(ctx context.Context, binaryPath string, args []string) (result commandResult, err error) {
	var stdoutCounter lineCounter
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, binaryPath, args...)
	cmd.Stdout, cmd.Stderr = &stdoutCounter, &stderr
	startTime := time.Now()
	if err := cmd.Start(); err != nil {
		return result, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for ticks := time.Tick(5 * time.Millisecond); ; {
		select {
		case <-ticks:
			result.peakMegabytes = max(result.peakMegabytes, readPeakMemory(cmd.Process.Pid))
			if args[0] == "watch" && time.Since(startTime) > watchDuration {
				_ = cmd.Process.Kill() // it may have exited already
			}
		case err := <-exited:
			result.elapsed, result.lineCount = time.Since(startTime), int(stdoutCounter)
			result.cpuTime = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			// check exits with status 1 because of the stuck items, and watch is killed.
			isExpected := args[0] == "check" && cmd.ProcessState.ExitCode() == 1 ||
				args[0] == "watch" && result.elapsed >= watchDuration
			if err != nil && !isExpected {
				result.failureMessage = fmt.Sprintf("FAILED, %s: %.100s", err,
					strings.Join(strings.Fields(stderr.String()), " "))
			}
			return result, ctx.Err()
		}
	}
}

type lineCounter int

func (n *lineCounter) Write(chunk []byte) (int, error) {
	*n += lineCounter(bytes.Count(chunk, []byte("\n")))
	return len(chunk), nil
}
