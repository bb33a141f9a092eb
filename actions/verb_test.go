package actions_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/actions"
	"bpmtop/datasource"
)

// labelVerb is a verb defined outside package verbs. Its result's reason is Prefix and the step's payload.
type labelVerb struct {
	Prefix string `json:"prefix"`
}

func (labelVerb) Name() actions.Action                  { return "label" }
func (labelVerb) Traits(*actions.Target) actions.Traits { return actions.Traits{Noun: "instance"} }
func (labelVerb) Validate() error                       { return nil }
func (labelVerb) Describe() string                      { return "by id" }

func (labelVerb) Plan(_ context.Context, _ *actions.Target, plan *actions.Plan) error {
	return plan.AddStep(actions.Step{ID: "1", Payload: json.RawMessage(`{"old":12.5}`)})
}

func (v labelVerb) NewWorker(_ context.Context, run *actions.Run) (actions.Worker, error) {
	return labelWorker{run, v.Prefix}, nil
}

type labelWorker struct {
	*actions.Run
	prefix string
}

func (labelWorker) BatchSize() int               { return 1 }
func (labelWorker) Finish(context.Context) error { return nil }

func (w labelWorker) RunBatch(ctx context.Context, batch []actions.Step) error {
	ids := actions.ListIDs(batch)
	if err := w.LogIntent(ctx, ids); err != nil {
		return err
	}
	return w.FinalizeResults(actions.NewResults(ids, datasource.OutcomeDone, w.prefix+string(batch[0].Payload)))
}

type healthySource struct{ datasource.Source }

func (healthySource) ReadHealth(context.Context) (datasource.Health, error) { return nil, nil }

func TestSavedPlanPreservesVerbParametersAndPayloads(t *testing.T) {
	executor := actions.NewExecutor(actions.Target{Writable: true, StateDir: t.TempDir(), Source: healthySource{}})
	plan, err := executor.Plan(t.Context(), labelVerb{Prefix: "was "})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "plan")
	require.NoError(t, plan.Save(path))

	plan, err = executor.LoadPlan(path, func(_ actions.Action, params []byte) (actions.Verb, error) {
		var verb labelVerb
		err := json.Unmarshal(params, &verb)
		return verb, err
	})
	require.NoError(t, err)
	report, err := executor.Run(t.Context(), plan, actions.Confirmation{}, actions.RunOptions{})
	require.NoError(t, err)
	expected := []actions.Result{{ID: "1", Outcome: datasource.OutcomeDone, Reason: `was {"old":12.5}`}}
	require.Equal(t, expected, report.Results)
}
