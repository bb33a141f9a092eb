package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bpmtop/internal/test/testenv"
)

// paneTimeout is the maximum duration of a step. It exceeds the statement timeout.
const paneTimeout = 3 * time.Minute

// scenario is a sequence of console steps. Each step starts on the screen that the previous one ended on.
type scenario []step

// step is a key sequence, and a pattern that matches only the resulting screen.
type step struct{ name, keys, pattern string }

func (s *dataset) listScenarios(dir string) []scenario {
	newLastPageStep := func(paneName string) step { return step{paneName + ", last page", ":last-page\r", `last page`} }
	newSaveStep := func(name, command, file string) step {
		return step{name, ":" + command + " " + filepath.Join(dir, file) + "\r", `Saved .*` + file}
	}
	key := fmt.Sprintf("order-%d", s.Instances-1)
	var statsScenario scenario
	for i, report := range listReports() {
		tabKey := []string{"8", "l"}[min(i, 1)]
		statsScenario = append(statsScenario,
			step{"Stats, " + report.Name, tabKey, "╭ " + regexp.QuoteMeta(report.Description)})
	}
	return []scenario{
		{
			{"Instances", "2", `╭ Instances`}, newLastPageStep("Instances"),
			{"Instances, search 77", ":filter 77\r", `╭ Instances.*77`}, newLastPageStep("Instances, search 77"),
			{"Instances, search " + key, ":filter " + key + "\r", `╭ Instances.*` + key},
		},
		{
			{"", "3", `╭ Tree`}, {"Tree of 1", ":filter 1\r", `╭ Tree of 1 `},
			newSaveStep("Tree, export", "export", "tree.csv"),
		},
		{{"", "2", `╭ Instances`}, {"Trail", "7", `╭ Trail`}},
		{{"Tasks", "5", `╭ Tasks`}, newLastPageStep("Tasks")},
		statsScenario,
		{{"Events", "9", `╭ Events`}},
		{
			{"Recovery", "4", `╭ Recovery`}, newSaveStep("Recovery, export", "export", "recovery.csv"),
			{"Recovery, a cause's items", "\r", `╭ Items`},
		},
		{newSaveStep("Hand-over note", "note", "note.md")},
	}
}

// timePanes times the scenarios in one console, after its overview has loaded. The console continues to poll, and its
// memory includes the overview's.
func (s *dataset) timePanes(ctx context.Context, binaryPath string, args []string,
	dir string, filter *regexp.Regexp) error {
	scenarios := slices.DeleteFunc(s.listScenarios(dir), func(v scenario) bool {
		return !slices.ContainsFunc(v, func(s step) bool { return filter.MatchString(s.name) })
	})
	if len(scenarios) == 0 {
		return nil
	}
	terminalSize := testenv.TerminalSize{Width: 160, Height: 40}
	terminal, err := testenv.StartTimedTerminal(exec.Command(binaryPath, args...), terminalSize)
	if err != nil {
		return err
	}
	defer terminal.Stop()
	fmt.Printf("  %-64s %9s %9s %9s\n", "pane", "first row", "complete", "memory")
	overview := scenario{{"Overview", "", `(?s)Recovery \(.*Process\d`}}
	for _, step := range slices.Concat(overview, slices.Concat(scenarios...)) {
		timingText, err := step.measureTime(ctx, terminal)
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		if step.name != "" {
			fmt.Printf("  %-64s %s\n", step.name, timingText)
		}
	}
	return nil
}

var (
	positionPattern = regexp.MustCompile(`╰ [\d,]+ of \d`)
	errorPattern    = regexp.MustCompile(`(?m)^(?:│  +| *)((?:✗ |! Waiting|Not available)[^│\n]*)`)
)

func (s step) measureTime(ctx context.Context, terminal *testenv.TerminalDriver) (string, error) {
	// On Linux this resets the peak resident set size to the current size.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", terminal.PID()), []byte("5"), 0)
	pattern, startTime := regexp.MustCompile(s.pattern), time.Now()
	if _, err := terminal.MeasureLatency(s.keys, ""); err != nil {
		return "", err
	}
	for firstRowTime := time.Duration(0); ; {
		screenText, err := terminal.ReadScreenAfter(5 * time.Millisecond)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		elapsed, isLoading := time.Since(startTime).Round(time.Millisecond), strings.Contains(screenText, "Reading…")
		switch {
		case elapsed > paneTimeout:
			return "", fmt.Errorf("timed out after %s waiting for the screen to match %s:\n%s",
				paneTimeout, pattern, screenText)
		case !pattern.MatchString(screenText):
		case !isLoading:
			errorText := append(errorPattern.FindStringSubmatch(screenText), "", "")[1]
			return fmt.Sprintf("%9s %9s %6d MB  %s", cmp.Or(firstRowTime, elapsed), elapsed,
				readPeakMemory(terminal.PID()), strings.TrimSpace(errorText)), nil
		case positionPattern.MatchString(screenText):
			firstRowTime = cmp.Or(firstRowTime, elapsed)
		}
	}
}
