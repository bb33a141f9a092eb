// Package doctor runs read-only diagnostic checks on an engine installation. Its report contains no
// password, id or business data.
package doctor

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/version"
)

// Status is the result of a check.
type Status string

// These constants are the values of Finding.Status.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Advice  Status = "advice" // a recommended SQL statement
)

// Finding is the result of one check, and one row of the report.
type Finding struct {
	Check  string
	Status Status
	Detail string
	// Statements is the number of SQL statements that the check ran, and Duration is their total time.
	Statements int
	Duration   time.Duration
	// SQL is the recommended statement, or the failed statement with placeholders for its values.
	SQL string
}

// Doctor runs the diagnostic checks. Pass its Observe method as target.Options.Observe.
type Doctor struct {
	// ReadTimeout is the timeout of each check. Zero means DefaultReadTimeout.
	ReadTimeout time.Duration
	// Private is set if the source is a file or a service. The report then omits its internal SQLite mirror.
	Private bool

	mu         sync.Mutex
	statements []datasource.Statement
}

// Observe records a statement for the current check. It is safe for concurrent use.
func (d *Doctor) Observe(statement datasource.Statement) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.statements = append(d.statements, statement)
}

func (d *Doctor) drainStatements() (statements []datasource.Statement) {
	d.mu.Lock()
	defer d.mu.Unlock()
	statements, d.statements = d.statements, nil
	return statements
}

// Examine runs every check on source sequentially. It returns an error only if ctx is done.
func (d *Doctor) Examine(ctx context.Context, source datasource.Source) ([]Finding, error) {
	v := &diagnosticRun{Doctor: d, source: source, now: time.Now}
	var notes []string
	if sqlSource, ok := source.(*sqlsource.Source); ok {
		v.sqlSource = sqlSource
		v.now = sqlSource.Now
		notes = sqlSource.Mapping.Notes
	}
	findings := []Finding{
		{Check: "bpmtop", Status: OK, Detail: describeBuild()},
		v.addStatistics(v.describeEngine(), d.drainStatements()),
	}
	for _, note := range notes {
		findings = append(findings, Finding{Check: "tables", Status: Warning, Detail: note})
	}
	var serverChecks []check
	if v.hasDatabase() {
		serverChecks = []check{{"database", v.checkDatabase}, {"privileges", v.checkPrivileges}}
	}
	for _, c := range slices.Concat(serverChecks, []check{{"time zone", v.checkZone}}, v.listReadChecks(),
		v.listPurgeChecks()) {
		findings = append(findings, v.runCheck(ctx, c))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if !v.hasDatabase() {
		return findings, nil
	}
	return slices.Concat(findings, recommendGrants(v.sqlSource), recommendIndexes(v.sqlSource)), nil
}

func describeBuild() string {
	return fmt.Sprintf("%s, %s, %s/%s", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
