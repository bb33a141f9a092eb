package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bpmtop/actions/inject"
	"bpmtop/actions/inject/result"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

func (a *app) newInjectMergeCommand() *cobra.Command {
	var options resultFlags
	cmd := &cobra.Command{
		Use: "merge FILE...", Args: cobra.MinimumNArgs(1),
		Short: "Merge the result files of a run's shards",
		RunE: func(_ *cobra.Command, paths []string) (err error) {
			results := make([]result.Result, len(paths))
			for i, file := range paths {
				if results[i], err = result.Read(file); err != nil {
					return wrapUsageError(err)
				}
			}
			mergedResult, err := result.Merge(results)
			if err != nil {
				return wrapUsageError(err)
			}
			file, err := options.createResultFile()
			if err != nil {
				return err
			}
			violations := options.ListViolations(mergedResult)
			missingShards := mergedResult.MissingShards()
			if len(missingShards) > 0 {
				violations = append(violations, "missing result file for shard "+strings.Join(missingShards, ", "))
			}
			return a.saveAndPrintResult(mergedResult, violations, file)
		},
	}
	options.registerFlags(cmd.Flags())
	return cmd
}

// createResultFile creates the --results file, or returns nil if the flag is unset. It is called before the run,
// so that an invalid path cannot cause the result to be lost.
func (f *resultFlags) createResultFile() (*os.File, error) {
	if err := f.checkThresholds(); err != nil || f.path == "" {
		return nil, err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, usageErrorf("--results: %w", err)
	}
	return file, nil
}

// saveAndPrintResult writes runResult to file, if non-nil, and then prints it. It saves first because the terminal may
// have been closed.
func (a *app) saveAndPrintResult(runResult result.Result, violations []string, file *os.File) (err error) {
	if file != nil {
		if err = errors.Join(result.Write(file, runResult), file.Close()); err != nil {
			err = errors.Join(fmt.Errorf("the result was not saved: %w", err), os.Remove(file.Name()))
		}
	}
	if len(violations) > 0 {
		err = errors.Join(err, errors.New(strings.Join(violations, "; ")))
	}
	return errors.Join(err, a.printResult(runResult, violations))
}

func (a *app) printResult(runResult result.Result, violations []string) error {
	output := a.newOutput(time.Local)
	runResult.Started = runResult.Started.In(output.Zone)
	if runResult.Bottleneck != "" {
		a.printNote("The rate of %s/s was not reached. The limit was %s.",
			view.Float(runResult.TargetRate, 1).Display(nil), runResult.Bottleneck)
	}
	if runResult.Engine != nil && runResult.Engine.Error != "" {
		a.printNote("The instance counts are not final: %s", runResult.Engine.Error)
	}
	switch output.Format {
	case view.JSON:
		return a.printJSON(struct {
			result.Result
			Violations []string `json:"broken"`
		}{runResult, append([]string{}, violations...)})
	case view.CSV:
		return view.Write(output, runColumns, view.IterateRows([]result.Result{runResult}))
	}
	return a.printTables(output, runResult)
}

func (a *app) printJSON(object any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(object)
}

func (a *app) printTables(output view.Output, r result.Result) error {
	columns := view.SelectColumns(runColumns, "run", "ending", "seconds", "sent", "ok", "failed", "rate")
	err := view.Write(output, columns, view.IterateRows([]result.Result{r}))
	err = errors.Join(err, printSection(output, stepColumns, r.Steps), printSection(output, failureColumns, r.Failures))
	if r.Engine != nil {
		err = errors.Join(err, printSection(output, engineCountColumns, []result.EngineCounts{*r.Engine}))
	}
	return err
}

func printSection[T any](output view.Output, columns []view.Column[T], rows []T) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := fmt.Fprintln(output.Writer)
	return errors.Join(err, view.Write(output, columns, view.IterateRows(rows)))
}

// showProgress updates a progress line until run ends. It returns immediately if stderr is not a terminal.
func (a *app) showProgress(run *inject.Run) {
	if !isTerminal(a.stderr) {
		return
	}
	for ticks := time.Tick(inject.SampleInterval); ; {
		select {
		case <-run.Done():
			_, _ = fmt.Fprint(a.stderr, clearLine)
			return
		case <-ticks:
		}
		p := run.Progress()
		line := fmt.Sprintf("%3.0f%%  %s sent  %s failed  %.0f/s  p99 %s",
			100*p.Fraction, format.Count(int(p.Sent)), format.Count(int(p.Failed)), p.Rate, p.Latency.P99)
		if p.StopReason != "" && p.Engine != nil {
			line = fmt.Sprintf("In the engine: %d completed  %d failed  %d open  %d missing",
				p.Engine.Completed, p.Engine.Failed, p.Engine.Open, p.Engine.Missing)
		}
		_, _ = fmt.Fprint(a.stderr, clearLine, line)
	}
}
