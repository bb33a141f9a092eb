package actions

import "context"

// Action is the name of a write action, as stored in the journal and in plan files.
type Action string

// Verb is one write action together with its parameters. Package verbs contains the implementations.
//
// A Verb is a struct value. Its JSON encoding is stored in the plan file, and must contain every parameter that
// NewWorker requires.
type Verb interface {
	Name() Action
	// Traits returns the properties of the verb on target. It performs no I/O.
	Traits(target *Target) Traits
	// Validate returns a RejectedError if the parameters select nothing or contradict each other.
	Validate() error
	// Describe returns the selection as text, for the plan and the journal.
	Describe() string
	// Plan adds the steps, effects and warnings to plan, and does not modify target. It replaces plan.Verb if it
	// derives a parameter that the run requires.
	Plan(ctx context.Context, target *Target, plan *Plan) error
	// NewWorker returns the Worker for run. It is called before the Begin record is written.
	NewWorker(ctx context.Context, run *Run) (Worker, error)
}

// Traits holds the properties of a Verb on one Target that control the Executor's checks.
type Traits struct {
	// Noun is the singular name of the entity that one step modifies, such as "task".
	Noun string
	// DefaultRate is the default rate limit, in steps per second.
	DefaultRate float64
	// IsTransactional is true if each batch is rechecked inside its transaction. The run then requires no action lock,
	// and an interrupted batch is executed again on resume.
	IsTransactional bool
	// BypassesAPI is true if the run does not use the engine's API, so that datasource.Writer.Check is skipped.
	BypassesAPI bool
	// IsExportable is true if a plan may be created for export even when UnsupportedReason is set.
	IsExportable bool
	// RejectsDuplicates is true if a plan file with a duplicate id is rejected, because the id would be applied twice.
	RejectsDuplicates bool
	// UnsupportedReason is non-empty if the engine cannot run the verb. It states the cause and the alternative.
	UnsupportedReason string
	// ForbiddenReason is the rejection message if the verb's parameters are not allowed on the target, or "".
	ForbiddenReason string
	// ReasonRequirement is the rejection message for an empty Confirmation.Reason, or "" if no reason is required.
	ReasonRequirement string
}

// Worker executes the batches of one Run.
type Worker interface {
	// BatchSize returns the preferred number of steps for the next RunBatch.
	BatchSize() int
	// RunBatch rechecks batch, calls Run.LogIntent, applies the change and reports the results. An error ends the run.
	RunBatch(ctx context.Context, batch []Step) error
	// Finish is called after the last batch, and reports the pending results.
	Finish(ctx context.Context) error
}

// DecodeVerbFunc returns the Verb for the action name, with its fields decoded from the JSON in params.
type DecodeVerbFunc func(name Action, params []byte) (Verb, error)
