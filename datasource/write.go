package datasource

import "context"

// Outcome is the result of one change.
type Outcome string

// These constants are the values of Result.Outcome.
const (
	OutcomeDone    Outcome = "done"
	OutcomeQueued  Outcome = "queued" // accepted by the engine, but not executed yet
	OutcomeSkipped Outcome = "skipped"
	OutcomeFailed  Outcome = "failed"
	OutcomeUnknown Outcome = "unknown" // the change may have been applied, so it is never retried automatically
)

// Result is the outcome for one id.
type Result struct {
	ID      string
	Outcome Outcome
	Reason  string
}

// Operation is an engine's implementation of one verb. T is one element of a batch, with any parameter that varies by
// element. The executor does the recheck and the verification. The zero value is an unsupported operation.
type Operation[T any] struct {
	// Effects is a short user-facing description of the operation's effects on this engine.
	Effects string
	// Apply executes the operation on batch, and returns a result for each element.
	Apply func(ctx context.Context, batch []T) []Result
	// ReadSkipReasons, if non-nil, reads from the database which elements of batch must not be changed, and
	// returns the reason for each by id. It is called for the plan and again for each recheck.
	ReadSkipReasons func(ctx context.Context, batch []T) (map[string]string, error)
	// PredictSideEffects, if non-nil, returns one sentence for each instance outside batch that is affected by
	// applying the operation to batch in order.
	PredictSideEffects func(ctx context.Context, batch []T) ([]string, error)
	// Options names the options that apply to a whole run, such as "listeners" to skip in a cancellation.
	Options []string
	// WithOptions returns the operation with some of Options enabled.
	WithOptions func(names []string) Operation[T]
}

// ApplyEach returns an Operation.Apply function that calls applyChange for each batch element in order.
func ApplyEach[T any](applyChange func(context.Context, T) Result) func(context.Context, []T) []Result {
	return func(ctx context.Context, batch []T) []Result {
		results := make([]Result, len(batch))
		for i, element := range batch {
			results[i] = applyChange(ctx, element)
		}
		return results
	}
}

// OperationName names a field of Writer in messages.
type OperationName string

// These constants are the operation names that are passed to Writer.DescribeUnsupported.
const (
	OperationRecover        OperationName = "recover"
	OperationCancel         OperationName = "cancel"
	OperationSuspend        OperationName = "suspend"
	OperationResume         OperationName = "resume"
	OperationPurgeInstances OperationName = "purge instances"
	OperationPurgeTasks     OperationName = "purge tasks"
	OperationPurgeAudit     OperationName = "purge audit"
)

// Writer is the write API of an engine, for the executor only. An engine sets the operations that it supports.
type Writer struct {
	// DescribeUnsupported, if set, returns the engine's alternative to an operation that it lacks, or "".
	DescribeUnsupported func(OperationName) string
	// Check, if set, runs before any change, and rejects an API that does not belong to this database.
	Check func(ctx context.Context) error
	// Refresh, if set, updates the local copy of the instances before a plan or a recheck reads them.
	Refresh        func(ctx context.Context, instanceIDs []string) error
	Recover        Operation[RecoveryItem]
	Cancel         Operation[Instance]
	Suspend        Operation[Instance]
	Resume         Operation[Instance]
	PurgeInstances Operation[Instance]
	// Complete recovers an item by marking its activity as done, without running it.
	Complete Operation[RecoveryItem]
	// Tasks and Audit purge human tasks and audit rows by SQL.
	Tasks, Audit Purger
}

// API is the address and credentials of an engine's own service.
type API struct {
	URL      string
	User     string
	Password string
	CAFile   string
}
