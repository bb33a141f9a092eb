// Package actions plans, authorises, runs and journals every write action. The console and the CLI use the same
// Executor. Package verbs implements the individual actions.
package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bpmtop/actions/journal"
	"bpmtop/datasource"
)

// Target holds the data source and the write settings of the installation that an Executor modifies.
type Target struct {
	Name string
	// Address identifies the database and contains no password. A saved plan requires equal Name and Address.
	Address              string
	Writable, Production bool
	MinAge               datasource.MinAge
	// StateDir is the directory of the journal, the archives and the plan files of unfinished runs.
	StateDir string
	// Source is nil if the Executor is used only for BeginLoad.
	Source datasource.Source
	Writer datasource.Writer
	// Lock, if non-nil, acquires an action lock that is shared with processes on other hosts or with another StateDir.
	Lock TryLock
	// RecoverCommand, if non-empty, is the argv of a program that recovers items instead of the engine's API.
	RecoverCommand []string
	RecoverTimeout time.Duration
}

// CheckHealth returns a RejectedError if t.Source reports incomplete or stale reads. Such reads could classify the
// task of a running instance as orphaned, or a handled message as stuck.
func (t *Target) CheckHealth(ctx context.Context) error {
	health, err := t.Source.ReadHealth(ctx)
	if err == nil && len(health) > 0 {
		return RejectedError(health.String())
	}
	return err
}

// Executor is the only write path to one Target. It is safe for concurrent use.
type Executor struct {
	target  Target
	journal journal.Journal
}

// NewExecutor returns an Executor for target. It performs no I/O.
func NewExecutor(target Target) *Executor {
	return &Executor{target: target, journal: journal.New(target.StateDir)}
}

// NewExecutorWithoutTarget returns an Executor that journals in stateDir the load runs whose URLs match no target.
func NewExecutorWithoutTarget(stateDir string) *Executor {
	return NewExecutor(Target{Writable: true, StateDir: stateDir})
}

// TargetName returns the name of the executor's target.
func (e *Executor) TargetName() string { return e.target.Name }

// IsProduction reports whether the target is a production target, which requires Confirmation.TypedName.
func (e *Executor) IsProduction() bool { return e.target.Production }

// RejectedError is the error for a request that was rejected before any write.
type RejectedError string

func (r RejectedError) Error() string { return string(r) }

// Rejectf returns a RejectedError whose message is fmt.Sprintf(format, args...).
func Rejectf(format string, args ...any) error { return RejectedError(fmt.Sprintf(format, args...)) }

// IsRejected reports whether err is a RejectedError.
func IsRejected(err error) bool {
	_, isRejected := errors.AsType[RejectedError](err)
	return isRejected
}

// GetReadOnlyReason returns an explanatory message if Target.Writable is false, and "" otherwise.
func (e *Executor) GetReadOnlyReason() string {
	if e.target.Writable {
		return ""
	}
	targetName := cmp.Or(e.target.Name, "this source")
	return targetName + " is read-only: changes need a target with writable = true in the config"
}

// GetUnsupportedReason returns Traits.UnsupportedReason of verb, which is "" if the engine supports it. It does no I/O.
func (e *Executor) GetUnsupportedReason(verb Verb) string {
	return verb.Traits(&e.target).UnsupportedReason
}

// GetUnavailableReason returns the read-only reason or else the unsupported reason of verb, or "". It does no I/O.
func (e *Executor) GetUnavailableReason(verb Verb) string {
	return cmp.Or(e.GetReadOnlyReason(), e.GetUnsupportedReason(verb))
}

// Confirmation is the operator's approval of a plan.
type Confirmation struct {
	TypedName string // must equal Target.Name on a production target
	Reason    string // stored in the journal's Begin record
}

// CheckConfirmation returns the RejectedError that Run would return for confirmation. It does no I/O.
func (e *Executor) CheckConfirmation(plan *Plan, confirmation Confirmation) error {
	reason := e.GetUnavailableReason(plan.Verb)
	if reason != "" {
		return RejectedError(reason)
	}
	if err := cmp.Or(e.CheckWriteAccess(confirmation), e.checkPlanTarget(plan)); err != nil {
		return err
	}
	rejectionMessage := plan.Verb.Traits(&e.target).ReasonRequirement
	if rejectionMessage != "" && strings.TrimSpace(confirmation.Reason) == "" {
		return RejectedError(rejectionMessage)
	}
	return nil
}

// CheckWriteAccess returns a RejectedError unless confirmation allows changes on the target. It does no I/O.
func (e *Executor) CheckWriteAccess(confirmation Confirmation) error {
	switch {
	case !e.target.Writable:
		return RejectedError(e.GetReadOnlyReason())
	case e.target.StateDir == "":
		return RejectedError("state_dir is not set: the journal directory is required for write actions")
	case confirmation.TypedName != "" && confirmation.TypedName != e.target.Name && e.target.Name != "":
		return Rejectf("the confirmation names %q, but the target is %s", confirmation.TypedName, e.target.Name)
	case e.target.Production && confirmation.TypedName == "":
		return Rejectf("%s is production: confirm with the target name", e.target.Name)
	}
	return nil
}

// checkPlanTarget returns a RejectedError if plan is for another target or its verb has a ForbiddenReason.
func (e *Executor) checkPlanTarget(plan *Plan) error {
	if plan.Target != e.target.Name || plan.address != e.target.Address {
		return Rejectf("the plan is for %s at %s, not for %s at %s",
			plan.Target, plan.address, e.target.Name, e.target.Address)
	}
	reason := plan.Verb.Traits(&e.target).ForbiddenReason
	if reason != "" {
		return RejectedError(reason)
	}
	return nil
}
