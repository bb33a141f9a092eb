// Package audittable reads a user-defined table, such as a MediationZone audit table, in which workflows count the
// records of each batch. Each row is an instance.
package audittable

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Layout maps the settings of audit_table to column names. config.toml.example documents each setting.
type Layout struct {
	Table    string `toml:"table"`
	ID       string `toml:"id,omitempty"`
	Time     string `toml:"time"`
	EndTime  string `toml:"end_time,omitempty"`
	Workflow string `toml:"workflow,omitempty"`

	Keys     []string `toml:"keys"`
	Counters []string `toml:"counters,omitempty"`
	Values   []string `toml:"values,omitempty"`

	Transaction   string   `toml:"transaction,omitempty"`
	Committed     *int     `toml:"committed,omitempty"`
	Cancelled     string   `toml:"cancelled,omitempty"`
	CancelledWhen []string `toml:"cancelled_when,omitempty"`

	RecordsIn  []string `toml:"records_in,omitempty"`
	RecordsOut []string `toml:"records_out,omitempty"`
	Chain      []string `toml:"chain,omitempty"`
}

// Validate returns an error for a missing, inconsistent or duplicate setting. It runs no query, and accepts a nil l.
func (l *Layout) Validate() error {
	switch {
	case l == nil:
		return nil
	case l.Table == "" || l.Time == "" || len(l.Keys) == 0:
		return errors.New("audit_table requires table, time and keys")
	case strings.Contains(l.Table, "."):
		return fmt.Errorf("audit_table.table %q must not include a schema: set the target's schema instead", l.Table)
	case l.Committed != nil && l.Transaction == "":
		return errors.New("audit_table.committed requires audit_table.transaction")
	case len(l.CancelledWhen) > 0 && l.Cancelled == "":
		return errors.New("audit_table.cancelled_when requires audit_table.cancelled")
	case len(l.Chain) > 0 && l.Workflow == "":
		return errors.New("audit_table.chain requires audit_table.workflow")
	}
	columns := slices.Concat(l.Keys, l.Counters, l.Values)
	for _, names := range [][]string{columns, l.RecordsIn, l.RecordsOut, l.Chain} {
		for i, name := range names {
			isSameName := func(otherName string) bool { return strings.EqualFold(otherName, name) }
			if name == "" || slices.ContainsFunc(names[:i], isSameName) {
				return fmt.Errorf("audit_table has an empty or repeated name: %q", name)
			}
		}
	}
	return nil
}

// getRecordColumns returns the columns whose sums are a row's input and output record counts.
func (l *Layout) getRecordColumns() (inColumns, outColumns []string) {
	inColumns, outColumns = l.RecordsIn, l.RecordsOut
	switch {
	case len(inColumns)+len(outColumns) == 0 && len(l.Counters) == 1:
		return l.Counters, l.Counters
	case len(inColumns) == 0:
		return outColumns, outColumns
	case len(outColumns) == 0:
		return inColumns, inColumns
	default:
		return inColumns, outColumns
	}
}
