package inject

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bpmtop/actions"
	"bpmtop/actions/inject/follow"
	"bpmtop/actions/inject/result"
	"bpmtop/datasource"
)

// Guards lists the targets whose write safeguards may apply to a run.
type Guards struct {
	// Targets lists all targets of the config file.
	Targets []GuardedTarget
	// SelectedTarget is the name of the run's target, or empty. If names repeat, the first match is used.
	SelectedTarget string
	// ConfigErr, if non-nil, is the error from loading the targets. It causes every run to be rejected.
	ConfigErr error
	// StateDir is the journal directory for a run that matches no target.
	StateDir string
}

// GuardedTarget holds a target's Executor and the URLs of its api and scenarios.
type GuardedTarget struct {
	Executor *actions.Executor
	URLs     []string
}

// selectExecutors sets p.executors, with production targets first because the first executor writes the journal.
func (p *Plan) selectExecutors(ctx context.Context) {
	guards := p.spec.Guards
	selectedIndex := slices.IndexFunc(guards.Targets, func(target GuardedTarget) bool {
		return target.Executor.TargetName() == guards.SelectedTarget
	})
	for targetIndex, target := range guards.Targets {
		switch executor := target.Executor; {
		case targetIndex != selectedIndex && !p.sendsToAnyURL(ctx, target.URLs):
		case executor.IsProduction():
			p.executors = slices.Insert(p.executors, len(p.ProductionTargets()), executor)
		default:
			p.executors = append(p.executors, executor)
		}
	}
	if len(p.executors) == 0 {
		p.executors = append(p.executors, actions.NewExecutorWithoutTarget(guards.StateDir))
	}
}

// TargetNames returns the names of the targets whose write safeguards apply to the run.
func (p *Plan) TargetNames() []string {
	return p.filterTargetNames(func(executor *actions.Executor) bool { return executor.TargetName() != "" })
}

// ProductionTargets returns the production target names, which Confirmation.TypedName must list with commas.
func (p *Plan) ProductionTargets() []string {
	return p.filterTargetNames((*actions.Executor).IsProduction)
}

func (p *Plan) filterTargetNames(predicate func(*actions.Executor) bool) (names []string) {
	for _, executor := range p.executors {
		if predicate(executor) {
			names = append(names, executor.TargetName())
		}
	}
	return names
}

// CheckAvailable returns the error that rejects the run even with a correct confirmation, or nil.
func (p *Plan) CheckAvailable() error {
	return p.CheckGuards(actions.Confirmation{TypedName: strings.Join(p.ProductionTargets(), ",")})
}

// CheckGuards returns the error with which StartRun would reject confirmation. It performs no I/O.
func (p *Plan) CheckGuards(confirmation actions.Confirmation) error {
	if err := p.spec.Guards.ConfigErr; err != nil {
		return fmt.Errorf("cannot identify production addresses without a valid config: %w", err)
	}
	for _, executor := range p.executors {
		err := executor.CheckWriteAccess(p.narrowConfirmation(executor, confirmation))
		if err != nil && executor.TargetName() != p.spec.Guards.SelectedTarget {
			return fmt.Errorf("the address belongs to target %s: %w", executor.TargetName(), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// narrowConfirmation returns the part of confirmation that applies to executor. A confirmation that matches
// no target is returned unchanged, so that every executor rejects it.
func (p *Plan) narrowConfirmation(executor *actions.Executor, confirmation actions.Confirmation) actions.Confirmation {
	confirmedNames := strings.Split(confirmation.TypedName, ",")
	isConfirmed := func(name string) bool { return slices.Contains(confirmedNames, name) }
	if slices.Contains(confirmedNames, executor.TargetName()) {
		confirmation.TypedName = executor.TargetName()
	} else if slices.ContainsFunc(p.TargetNames(), isConfirmed) {
		confirmation.TypedName = ""
	}
	return confirmation
}

// StartRun checks the write safeguards, journals the run and starts sending. If the plan IsFollowable and engine
// is non-nil, the run looks up its keys in engine. Cancelling ctx is equivalent to Run.Stop.
func (p *Plan) StartRun(ctx context.Context, confirmation actions.Confirmation, engine follow.Reader) (*Run, error) {
	if err := p.CheckGuards(confirmation); err != nil {
		return nil, err
	}
	if !p.IsFollowable() {
		engine = nil
	} else if engine != nil {
		// Detect an invalid follow field or an unreadable engine before any request is sent.
		probeQuery := datasource.KeyMatch{Field: p.script.Follow.Field, Values: []string{p.ID()}}
		if _, err := engine.FindInstancesByKey(ctx, probeQuery, p.newFollowWindow()); err != nil {
			return nil, fmt.Errorf("follow query failed, so nothing was sent: %w", err)
		}
	}
	if p.isStarted.Swap(true) {
		return nil, actions.RejectedError("plan was already started: its keys cannot be reused")
	}
	description := strings.TrimSpace(p.spec.Name + " " + p.Summary())
	load := actions.Load{Run: p.ID(), Description: description, RequestCount: int(p.RequestCount())}
	loadRun, err := p.executors[0].BeginLoad(load, p.narrowConfirmation(p.executors[0], confirmation))
	if err != nil {
		return nil, err
	}
	return p.startRun(ctx, engine,
		func(runResult result.Result) error { return loadRun.EndLoad(summarizeResult(runResult)) }), nil
}

// summarizeResult returns the journal summary of runResult, and a non-nil stopErr if the run ended early.
func summarizeResult(runResult result.Result) (summary actions.LoadSummary, stopErr error) {
	summary = actions.LoadSummary{Sent: int(runResult.Sent), OK: int(runResult.OK), Failed: int(runResult.Failed)}
	for _, failure := range runResult.Failures {
		if failure.Kind == result.Unknown || failure.Kind == result.Timeout {
			summary.Unknown += int(failure.Count)
			summary.Failed -= int(failure.Count)
		}
	}
	if runResult.StopReason != result.Finished {
		stopErr = errors.New(string(runResult.StopReason))
	}
	return summary, stopErr
}
