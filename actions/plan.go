package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"bpmtop/actions/internal/spool"
	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// Plan is a fixed list of steps and the preview data shown before confirmation. Only its Verb may modify it.
type Plan struct {
	ID         string // also used as the run id
	Verb       Verb
	Target     string
	Production bool // if true, Confirmation.TypedName is required
	CreatedAt  time.Time
	Selection  string // the result of Verb.Describe

	Count        int         // number of steps without a SkipReason
	SkippedCount int         // number of steps with a SkipReason
	SkipCounts   []SkipCount // counts of the first MaxListedReasons skip reasons
	FirstSteps   []Step      // at most MaxListedSteps steps

	Effects  string
	Warnings []string
	// FlagHint, if set, names a command-line flag that avoids a warning.
	FlagHint string
	// Tables holds the number of rows per table that a purge deletes or a restore inserts.
	Tables []datasource.TableCount
	// RequiresReason is true if a Confirmation with an empty Reason is rejected.
	RequiresReason bool
	// UnavailableReason, if set, is the reason that the plan can be read, saved or exported, but not run.
	UnavailableReason string

	address        string
	entityName     string
	steps          spool.List[Step]
	isFromFile     bool
	resumeState    resumeState
	finalizedCount int // number of steps that a previous attempt finalised
	isStarted      atomic.Bool
}

// Step is the plan entry for one id. A step with a SkipReason is reported but not executed.
type Step struct {
	ID         string `json:"id"`
	SkipReason string `json:"skip,omitempty"`
	// GroupID is equal for adjacent steps that must be in one batch, such as a task and its sub-tasks.
	GroupID string `json:"with,omitempty"`
	// Payload is verb-specific data for this step, such as the expected previous value.
	Payload json.RawMessage `json:"payload,omitempty"`
}

// ListIDs returns the ID of each element of steps, in order.
func ListIDs(steps []Step) []string {
	ids := make([]string, len(steps))
	for i, step := range steps {
		ids[i] = step.ID
	}
	return ids
}

// InSameGroup reports whether s and other have the same non-empty GroupID, and so must be in one batch.
func (s Step) InSameGroup(other Step) bool { return s.GroupID != "" && s.GroupID == other.GroupID }

// SkipCount is the number of steps with one SkipReason.
type SkipCount struct {
	Reason string
	Count  int
}

// MaxListedSteps and MaxListedReasons limit the number of steps and skip reasons in a plan preview.
const (
	MaxListedSteps   = 20
	MaxListedReasons = 5
)

const otherReasonsLabel = "other reasons"

// Plan validates verb and returns a Plan of the ids that it selects. It only reads, so the target may be read-only.
func (e *Executor) Plan(ctx context.Context, verb Verb) (*Plan, error) {
	traits := verb.Traits(&e.target)
	if traits.UnsupportedReason != "" && !traits.IsExportable {
		return nil, RejectedError(traits.UnsupportedReason)
	}
	if err := verb.Validate(); err != nil {
		return nil, err
	}
	plan := &Plan{ID: newRunID(), Verb: verb, Target: e.target.Name, CreatedAt: time.Now(), address: e.target.Address}
	if err := e.applyTargetSettings(plan); err != nil {
		return nil, err
	}
	if err := e.target.CheckHealth(ctx); err != nil {
		return nil, err
	}
	plan.Selection = verb.Describe()
	if err := verb.Plan(ctx, &e.target, plan); err != nil {
		return nil, err
	}
	return plan, nil
}

// applyTargetSettings sets the fields of plan that depend on the target's current settings.
func (e *Executor) applyTargetSettings(plan *Plan) error {
	traits := plan.Verb.Traits(&e.target)
	plan.Production = e.target.Production
	plan.UnavailableReason = e.GetUnavailableReason(plan.Verb)
	plan.RequiresReason = traits.ReasonRequirement != ""
	plan.entityName = traits.Noun
	return e.checkPlanTarget(plan)
}

// Steps returns an iterator over the steps that are not finalised, in execution order. It streams them from disk.
func (p *Plan) Steps() iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		for step, err := range p.steps.All() {
			if !p.resumeState.finalizedIDs[step.ID] && !yield(step, err) {
				return
			}
		}
	}
}

// Title returns the action, the step count and the target name, such as "recover 37 items on prod".
func (p *Plan) Title() string {
	firstWord, _, _ := strings.Cut(string(p.Verb.Name()), " ")
	title := firstWord + " " + format.Plural(p.Count, p.entityName)
	if p.Target != "" {
		title += " on " + p.Target
	}
	return title
}

// AddStep appends step to the plan, and updates FirstSteps, Count, SkippedCount and SkipCounts.
func (p *Plan) AddStep(step Step) error {
	if len(p.FirstSteps) < MaxListedSteps {
		p.FirstSteps = append(p.FirstSteps, step)
	}
	if step.SkipReason == "" {
		p.Count++
	} else {
		p.SkippedCount++
		p.countSkip(step.SkipReason)
	}
	return p.steps.Add(step)
}

func (p *Plan) countSkip(reason string) {
	reasonIndex := slices.IndexFunc(p.SkipCounts, func(s SkipCount) bool { return s.Reason == reason })
	switch {
	case reasonIndex >= 0:
		p.SkipCounts[reasonIndex].Count++
	case len(p.SkipCounts) < MaxListedReasons || reason == otherReasonsLabel:
		p.SkipCounts = append(p.SkipCounts, SkipCount{Reason: reason, Count: 1})
	default:
		p.countSkip(otherReasonsLabel)
	}
}

// AddGroup appends a step with skipReason for each of ids. If skipReason is empty, the steps share one GroupID.
func (p *Plan) AddGroup(ids []string, skipReason string) error {
	for _, id := range ids {
		step := Step{ID: id, SkipReason: skipReason}
		if len(ids) > 1 && skipReason == "" {
			step.GroupID = ids[0]
		}
		if err := p.AddStep(step); err != nil {
			return err
		}
	}
	return nil
}

// Warnf appends fmt.Sprintf(format, args...) to p.Warnings.
func (p *Plan) Warnf(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}
