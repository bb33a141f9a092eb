package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/doctor"
	"bpmtop/internal/target"
)

func (a *app) newDoctorCommand() *cobra.Command {
	readTimeout := config.DurationValue{Duration: doctor.DefaultReadTimeout}
	cmd := &cobra.Command{
		Use: "doctor", GroupID: groupRead, Args: cobra.NoArgs,
		Short: "Test every read, and print the recommended grants and indexes",
		Long: `Time every read with a small limit, check the time zone and the account's privileges, and print
the GRANTs for a read-only account and the recommended indexes.
It changes nothing. Its output holds no password, id or business data.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			t, err := a.loadTarget()
			if err != nil {
				return err
			}
			t.Writable = false
			examiner := &doctor.Doctor{ReadTimeout: readTimeout.Duration, Private: t.DSN == ""}
			conn, err := a.openTarget(cmd.Context(), t, target.Options{Observe: examiner.Observe})
			if err != nil {
				return err
			}
			defer conn.Close()
			findings, err := examiner.Examine(cmd.Context(), conn.Source)
			if err != nil {
				return err
			}
			if err := doctor.Write(conn.out, findings); err != nil {
				return err
			}
			a.warnUnknownNames(cmd.Context(), conn, collectRuleScope(t.Rules), nil)
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed }) {
				return errors.New("at least one check has the status failed")
			}
			return nil
		},
	}
	cmd.Flags().Var(&readTimeout, "patience", "the timeout of each read")
	return cmd
}

// collectRuleScope returns the processes and domains that rules name. A rule with a misspelled name never fires.
func collectRuleScope(rules []config.Rule) (scope datasource.Scope) {
	for _, rule := range rules {
		if rule.Process != "" && !slices.Contains(scope.Processes, rule.Process) {
			scope.Processes = append(scope.Processes, rule.Process)
		}
		if rule.Domain != "" && !slices.Contains(scope.Domains, rule.Domain) {
			scope.Domains = append(scope.Domains, rule.Domain)
		}
	}
	return scope
}
