package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bpmtop/actions/journal"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
)

// registerCompletions registers shell completions for cmd and its descendants. They read the config and the
// journal, never a database. --confirm has none, because typing the target name is the safeguard.
func (a *app) registerCompletions(cmd *cobra.Command) {
	cmd.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		completeFlag := a.newFlagCompletion(flag)
		if completeFlag != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name,
				completeFlag) // fails only if the flag already has a completion function
		}
	})
	if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = a.newArgumentCompletion(cmd.Use)
	}
	for _, child := range cmd.Commands() {
		a.registerCompletions(child)
	}
}

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

func (a *app) newFlagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "target":
		return newChoiceCompletion(a.listTargetNames)
	case "scenario":
		return newChoiceCompletion(a.listScenarioNames)
	case "engine-zone", "zone":
		return newChoiceCompletion(func() []string { return target.CommonZones })
	case "output":
		return newChoiceCompletion(func() []string { return strings.Split(flag.Value.Type(), "|") })
	case "engine", "class", "verdict", "skip", "soap", "addressing", "auth", "follow":
		return newChoiceCompletion(func() []string { return parseHelpChoices(flag.Usage) })
	}
	placeholder, _ := pflag.UnquoteUsage(flag)
	if placeholder == "file" || placeholder == "path" {
		return completeFiles
	}
	return nil
}

// newArgumentCompletion derives the completion function from the placeholders in usageLine.
func (a *app) newArgumentCompletion(usageLine string) cobra.CompletionFunc {
	directive := cobra.ShellCompDirectiveNoFileComp
	if strings.Contains(usageLine, "FILE") || strings.Contains(usageLine, "DIRECTORY") {
		directive = cobra.ShellCompDirectiveDefault
	}
	return func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if !strings.Contains(usageLine, "RUN") || len(args) > 0 {
			return nil, directive
		}
		if directive == cobra.ShellCompDirectiveDefault && prefix == "" { // any candidate suppresses file completion
			return nil, directive
		}
		return filterByPrefix(prefix, a.listRunIDs()), directive
	}
}

func newChoiceCompletion(listChoices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return filterByPrefix(prefix, listChoices()), cobra.ShellCompDirectiveNoFileComp
	}
}

func filterByPrefix(prefix string, candidates []string) []string {
	return slices.DeleteFunc(slices.Clone(candidates),
		func(candidate string) bool { return !strings.HasPrefix(candidate, prefix) })
}

// parseHelpChoices returns the list after the last colon of help, as in "…: a, b or c".
func parseHelpChoices(helpText string) []string {
	choiceList := helpText[strings.LastIndex(helpText, ":")+1:]
	return strings.Fields(strings.NewReplacer(",", " ", " or ", " ").Replace(choiceList))
}

// The following functions ignore errors: a completion cannot display them, and the command reports them later.

func (a *app) listTargetNames() []string {
	loadedConfig, _ := a.loadConfig()
	return loadedConfig.Names()
}

func (a *app) listScenarioNames() []string {
	t, _ := a.loadTarget()
	return slices.Sorted(maps.Keys(t.Scenarios))
}

func (a *app) listRunIDs() (ids []string) {
	t, _ := a.loadJournalTarget()
	runs, _, _ := journal.New(t.EffectiveStateDir()).SummarizeRuns("")
	for _, run := range runs {
		beginRecord := run.BeginRecord
		ids = append(ids,
			cobra.CompletionWithDesc(beginRecord.Run, format.Sanitize(beginRecord.Action+" on "+beginRecord.Target)))
	}
	return ids
}
