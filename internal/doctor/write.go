package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"bpmtop/internal/format"
	"bpmtop/internal/view"
)

var columns = []view.Column[Finding]{
	{Name: "check", Value: func(f Finding) view.Value { return view.Text(f.Check) }},
	{Name: "status", Value: func(f Finding) view.Value { return view.Text(f.Status) }},
	{Name: "statements", Value: func(f Finding) view.Value {
		return nullIf(f.Statements == 0, view.Int(f.Statements))
	}, Visibility: view.IfPresent},
	{Name: "ms", Value: func(f Finding) view.Value {
		return nullIf(f.Duration == 0, view.Float(f.Duration.Seconds()*1000, 1))
	}},
	{Name: "detail", Value: func(f Finding) view.Value { return view.Text(f.Detail) }},
	{Name: "sql", Value: func(f Finding) view.Value { return view.Text(f.SQL) }, Visibility: view.OnlyInExports},
}

func nullIf(isNull bool, value view.Value) view.Value {
	if isNull {
		return view.Value{}
	}
	return value
}

// Write writes findings to out. In the table format, the SQL statements follow the table as a script.
func Write(out view.Output, findings []Finding) error {
	if out.Format != view.Table {
		return view.Write(out, columns, view.IterateRows(findings))
	}
	checks := slices.DeleteFunc(slices.Clone(findings), func(finding Finding) bool { return finding.Status == Advice })
	if err := view.Write(out, columns, view.IterateRows(checks)); err != nil {
		return err
	}
	var script strings.Builder
	previousCheck := ""
	for _, finding := range findings {
		if finding.SQL == "" {
			continue
		}
		if finding.Check != previousCheck {
			fmt.Fprintf(&script, "\n-- %s\n", formatHeading(finding))
		}
		previousCheck = finding.Check
		if finding.Check == IndexCheck {
			fmt.Fprintf(&script, "-- It %s.\n", finding.Detail)
		}
		if finding.Status == Failed { // the failed statement is commented out, so that the script does not execute it
			script.WriteString("-- ")
		}
		fmt.Fprintf(&script, "%s;\n", format.Sanitize(finding.SQL))
	}
	_, err := io.WriteString(out.Writer, script.String())
	return err
}

func formatHeading(finding Finding) string {
	switch finding.Check {
	case GrantCheck:
		return "All that a read-only account named " + Grantee + " needs:"
	case IndexCheck:
		return "Indexes that would help. Each also slows the engine's writes a little."
	default:
		return fmt.Sprintf("The statement that failed in %q:", finding.Check)
	}
}
