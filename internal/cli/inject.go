package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/actions/inject"
	"bpmtop/actions/inject/follow"
	"bpmtop/datasource/engines"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
)

// injectInvocation holds the state of one invocation of the inject command.
type injectInvocation struct {
	*app
	injectFlags
	resultFlags  resultFlags
	isConfirmed  bool
	confirmation actions.Confirmation
	// selectedTarget is the run's target. Its Name is empty if there is none.
	selectedTarget config.Target
}

func (a *app) newInjectCommand() *cobra.Command {
	invocation := &injectInvocation{app: a}
	cmd := &cobra.Command{
		Use: "inject", GroupID: groupChange, Args: cobra.NoArgs,
		Short: "Send load to an engine, with unique correlation values in every request",
		Long: `Send a request or a scenario many times, and follow its keys into the engine.

The URL, headers and body may hold {{key}}, {{keynum}}, {{seq}}, {{uuid}}, {{run}}, {{now}},
{{int 1 100}}, {{choice a|b}}, {{csv.COLUMN}} and {{env.NAME}}.`,
		Example: `  bpmtop inject --url http://soa:8001/order --body order.xml --soap-action process --vary orderId \
      --threads 100 --loops 50 --yes
  bpmtop --target test inject --scenario invoice --rate 200 --duration 1m --min-completed 100% --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := cmp.Or(invocation.checkNonZero(cmd.Flags()), invocation.resultFlags.checkThresholds())
			if err != nil {
				return err
			}
			return invocation.runLoad(cmd.Context())
		},
	}
	invocation.registerFlags(cmd)
	invocation.resultFlags.registerFlags(cmd.Flags())
	cmd.Flags().BoolVar(&invocation.isConfirmed, "yes", false,
		"send the load; without this flag, only the plan is printed")
	cmd.Flags().StringVar(&invocation.confirmation.TypedName, "confirm", "",
		"the `name` of the target, if it is production")
	cmd.Flags().StringVar(&invocation.confirmation.Reason, "reason", "", "the reason to record in the journal")
	cmd.AddCommand(a.newInjectMergeCommand())
	return cmd
}

func (invocation *injectInvocation) runLoad(ctx context.Context) error {
	plan, isFollowed, err := invocation.preparePlan(ctx)
	if err != nil {
		return wrapUsageError(err)
	}
	if !invocation.isConfirmed {
		return invocation.printPlan(plan)
	}
	if err := plan.CheckGuards(invocation.confirmation); err != nil {
		return wrapUsageError(err)
	}
	var engineReader follow.Reader
	if isFollowed {
		conn, err := invocation.openTarget(ctx, invocation.selectedTarget, target.Options{})
		if err != nil {
			return fmt.Errorf("%w (use --no-follow to run without a database connection)", err)
		}
		defer conn.Close()
		engineReader = conn.Source
	}
	return invocation.executePlan(ctx, plan, engineReader)
}

func (invocation *injectInvocation) executePlan(
	ctx context.Context, plan *inject.Plan, engineReader follow.Reader,
) error {
	resultFile, err := invocation.resultFlags.createResultFile()
	if err != nil {
		return err
	}
	run, err := plan.StartRun(ctx, invocation.confirmation, engineReader)
	if err != nil {
		if resultFile != nil {
			err = errors.Join(err, resultFile.Close(), os.Remove(resultFile.Name()))
		}
		return wrapUsageError(err)
	}
	invocation.printNote("Run %s: sending %s.", plan.ID(), plan.Summary())
	invocation.showProgress(run)
	r, err := run.Wait()
	return errors.Join(invocation.saveAndPrintResult(r, invocation.resultFlags.ListViolations(r), resultFile), err)
}

// preparePlan returns the plan, and whether the run looks up its keys in the selected target.
func (invocation *injectInvocation) preparePlan(ctx context.Context) (plan *inject.Plan, isFollowed bool, err error) {
	// The safeguards of the configured targets apply to their addresses even with --dsn.
	loadedConfig, err := config.Find(invocation.flags.configPath, engines.ConfigSections())
	if err != nil {
		return nil, false, err
	}
	selectedScenario, err := invocation.selectScenario(loadedConfig)
	if err != nil {
		return nil, false, err
	}
	spec, err := invocation.buildSpec(selectedScenario)
	if err != nil {
		return nil, false, err
	}
	spec.Name, spec.Guards = invocation.scenarioName,
		target.BuildLoadGuards(loadedConfig, invocation.selectedTarget.Name)
	if invocation.scenarioName != "" {
		if spec.API, err = invocation.selectedTarget.ResolveAPI(ctx); err != nil {
			return nil, false, err
		}
	}
	if plan, err = inject.Prepare(ctx, spec); err != nil {
		return nil, false, err
	}
	followField, _ := spec.Scenario.ResolveFollow()
	isFollowed = !invocation.noFollow && plan.IsFollowable() && invocation.selectedTarget.Name != "" &&
		(followField != "" || invocation.scenarioName == "")
	if invocation.resultFlags.MinCompleted > 0 && !isFollowed {
		return nil, false, errors.New("--min-completed requires a target and a followed run: add --follow")
	}
	return plan, isFollowed, nil
}

// selectScenario sets invocation.selectedTarget and returns the --scenario definition, or the zero value for --url.
func (invocation *injectInvocation) selectScenario(loadedConfig config.Config) (_ inject.Scenario, err error) {
	if invocation.scenarioName == "" && invocation.step.URL == "" {
		t, _ := loadedConfig.Target(invocation.flags.targetName) // used only in the error message
		return inject.Scenario{}, fmt.Errorf("--url or --scenario is required%s", formatScenarioHint(t))
	}
	if cmp.Or(invocation.scenarioName, invocation.overrides.Follow, invocation.overrides.FollowValue,
		invocation.flags.targetName, invocation.flags.dsn) != "" {
		if invocation.selectedTarget, err = invocation.loadTarget(); err != nil {
			return inject.Scenario{}, err
		}
	}
	selectedScenario, found := invocation.selectedTarget.Scenarios[invocation.scenarioName]
	if !found && invocation.scenarioName != "" {
		return selectedScenario, fmt.Errorf("target %s has no scenario %q%s",
			invocation.selectedTarget.Name, invocation.scenarioName, formatScenarioHint(invocation.selectedTarget))
	}
	return selectedScenario, nil
}

func formatScenarioHint(t config.Target) string {
	if len(t.Scenarios) == 0 {
		return ""
	}
	return " (available scenarios: " + strings.Join(slices.Sorted(maps.Keys(t.Scenarios)), ", ") + ")"
}
