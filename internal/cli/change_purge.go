package cli

import (
	"time"

	"github.com/spf13/cobra"

	"bpmtop/actions"
	"bpmtop/actions/verbs"
)

func (a *app) newPurgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "purge", GroupID: groupChange,
		Short: "Erase tasks, the history of ended instances, or rows of an audit log",
		RunE: func(*cobra.Command, []string) error {
			return usageErrorf("purge requires a subcommand: tasks, instances or audit")
		},
	}
	var onlyOrphaned, noArchive bool
	tasksCommand := a.newPurgeSubcommand("tasks", "Archive and erase whole tasks, by SQL",
		func(ids []string, flags purgeFlags) (actions.Verb, error) {
			criteria, err := flags.getCriteria()
			return verbs.PurgeTasks{IDs: ids, PurgeCriteria: criteria, Orphaned: onlyOrphaned,
				NoArchive: noArchive}, err
		})
	tasksCommand.Flags().BoolVar(&onlyOrphaned, "orphaned", false, "those whose instance is gone")

	auditCommand := a.newPurgeSubcommand("audit", "Archive and erase rows of an audit log, by SQL",
		func(ids []string, flags purgeFlags) (actions.Verb, error) {
			if len(ids) > 0 {
				return nil, usageErrorf("purge audit accepts no id arguments")
			}
			criteria, err := flags.getCriteria()
			verb := verbs.PurgeAudit{PurgeCriteria: criteria, NoArchive: noArchive}
			if flags.onlyFinished {
				return verb, err
			}
			verb.LoggedBefore, verb.EndedBefore = criteria.EndedBefore, time.Time{}
			return verb, nil // --older-than alone selects by the age of the rows
		})
	auditCommand.Use = "audit"
	auditCommand.Flag("older-than").Usage = "the age of the rows, such as 90min, 12h or 180d; " +
		"with --finished, how long ago their instance ended"
	for _, archivingCommand := range []*cobra.Command{tasksCommand, auditCommand} {
		archivingCommand.Flags().BoolVar(&noArchive, "no-archive", false, "keep no copy to restore from")
	}

	instancesCommand := a.newPurgeSubcommand("instances",
		"Erase the history of ended call trees, through the engine's API",
		func(ids []string, flags purgeFlags) (actions.Verb, error) {
			criteria, err := flags.getCriteria()
			return verbs.PurgeInstances{IDs: ids, PurgeCriteria: criteria}, err
		})
	cmd.AddCommand(tasksCommand, auditCommand, instancesCommand)
	return cmd
}

// purgeFlags holds the flags common to all purge subcommands.
type purgeFlags struct {
	scope                   scopeFlags
	onlyFinished, selectAll bool
	retention               retentionFlag // zero if --older-than is unset; the flag rejects an explicit zero
}

// getCriteria converts the flags to PurgeCriteria. It fails if only one of --finished and --older-than is set.
func (f purgeFlags) getCriteria() (verbs.PurgeCriteria, error) {
	criteria := verbs.PurgeCriteria{Scope: f.scope.Scope, All: f.selectAll, Retention: f.retention.Duration}
	if criteria.Retention > 0 {
		criteria.EndedBefore = time.Now().Add(-criteria.Retention)
	}
	if f.onlyFinished != (criteria.Retention > 0) {
		return criteria, usageErrorf(
			"--finished and --older-than require each other, as in --finished --older-than 30d")
	}
	return criteria, nil
}

func (a *app) newPurgeSubcommand(
	name, shortHelp string, newVerb func([]string, purgeFlags) (actions.Verb, error),
) *cobra.Command {
	var flags changeFlags
	var purgeOptions purgeFlags
	cmd := &cobra.Command{
		Use: name + " [ID...]", Short: shortHelp, Example: "  bpmtop purge " + name + " --finished --older-than 30d",
		RunE: a.newVerbHandler(&flags, func(ids []string) (actions.Verb, error) { return newVerb(ids, purgeOptions) }),
	}
	flags.registerFlags(cmd)
	purgeOptions.scope.registerFlags(cmd)
	cmd.GroupID = ""
	cmd.Flags().BoolVar(&purgeOptions.onlyFinished, "finished", false, "those that have ended, with --older-than")
	cmd.Flags().Var(&purgeOptions.retention, "older-than",
		"how long ago they must have ended, such as 90min, 12h or 180d")
	cmd.Flags().BoolVar(&purgeOptions.selectAll, "all", false, "all that can be purged; refused on production")
	return cmd
}
