package cli

import (
	"strings"
	"time"

	"bpmtop/actions"
	"bpmtop/actions/inject"
	"bpmtop/internal/view"
)

// plannedRun is the dry-run output. It has the columns common to all plans and those of a run result.
type plannedRun struct {
	ID       string   `json:"id"`
	Action   string   `json:"action"`
	Outcome  string   `json:"outcome"`
	Reason   string   `json:"reason"`
	Run      string   `json:"run"`
	Sent     int      `json:"sent"`
	OK       int      `json:"ok"`
	Failed   int      `json:"failed"`
	Requests int64    `json:"planned"`
	Preview  []string `json:"preview"`
}

var plannedColumns = []view.Column[plannedRun]{
	{Name: "id", Value: func(p plannedRun) view.Value { return view.Text(p.ID) }},
	{Name: "action", Value: func(p plannedRun) view.Value { return view.Text(p.Action) }},
	{Name: "outcome", Value: func(p plannedRun) view.Value { return view.Text(p.Outcome) }},
	{Name: "reason", Value: func(p plannedRun) view.Value { return view.Text(p.Reason) }},
}

func (invocation *injectInvocation) printPlan(plan *inject.Plan) (err error) {
	const previewCount = 2
	run := plannedRun{
		ID: plan.ID(), Action: string(actions.Inject), Outcome: outcomePlanned, Reason: plan.Summary(),
		Run: plan.ID(), Requests: plan.RequestCount(), Preview: plan.Preview(previewCount),
	}
	if invocation.flags.outputFormat == view.JSON {
		err = invocation.printJSON(run)
	} else {
		err = view.Write(invocation.newOutput(time.Local), plannedColumns, view.IterateRows([]plannedRun{run}))
		for line := range strings.SplitSeq("\n"+strings.Join(run.Preview, "\n\n")+"\n", "\n") {
			invocation.printNote("%s", strings.TrimSuffix(line, "\r"))
		}
	}
	switch rejectionErr, productionTargets := plan.CheckAvailable(), plan.ProductionTargets(); {
	case rejectionErr != nil:
		invocation.printNote("Nothing was sent, and nothing can be: %s.", rejectionErr)
	case len(productionTargets) > 0:
		invocation.printNote("Nothing was sent. To send it, add --yes --confirm %s.",
			strings.Join(productionTargets, ","))
	default:
		invocation.printNote("Nothing was sent. To send it, add --yes.")
	}
	return err
}
