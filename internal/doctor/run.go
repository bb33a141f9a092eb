package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlsource"
)

const (
	// DefaultReadTimeout limits the database load of a query that has no usable index.
	DefaultReadTimeout = 10 * time.Second
	slowThreshold      = time.Second
)

// diagnosticRun is the state of one Examine call. It stores the sample rows that subsequent checks use as input.
type diagnosticRun struct {
	*Doctor
	source          datasource.Source
	sqlSource       *sqlsource.Source // nil if the engine does not use SQL
	now             func() time.Time
	sampledInstance datasource.Instance
	sampledItems    []datasource.RecoveryItem
}

// hasDatabase reports whether the source is the engine's own database.
func (v *diagnosticRun) hasDatabase() bool { return v.sqlSource != nil && !v.Private }

// check is one named diagnostic. An empty Status from runCheck means OK, and an error replaces the Finding.
type check struct {
	name     string
	runCheck func(context.Context) (Finding, error)
}

func (v *diagnosticRun) runCheck(parentCtx context.Context, c check) Finding {
	timeout := cmp.Or(v.ReadTimeout, DefaultReadTimeout)
	ctx, cancel := context.WithTimeout(parentCtx, timeout)
	defer cancel()
	startedAt := time.Now()
	finding, err := c.runCheck(ctx)
	elapsed := time.Since(startedAt)
	statements := v.drainStatements()
	reason, isUnsupported := errors.AsType[datasource.UnsupportedError](err)
	switch {
	case isUnsupported:
		finding = Finding{Status: Skipped, Detail: string(reason)}
	case errors.Is(err, context.DeadlineExceeded):
		finding = Finding{Status: Warning, Detail: fmt.Sprintf("stopped after %s", timeout)}
	case err != nil:
		finding = v.describeFailure(err, statements)
	}
	finding.Check = c.name
	finding = v.addStatistics(finding, statements)
	if !v.hasDatabase() && finding.Status != Skipped {
		finding.Duration = elapsed // wall time, which includes the HTTP requests
	}
	return finding
}

func (v *diagnosticRun) addStatistics(finding Finding, statements []datasource.Statement) Finding {
	if !v.hasDatabase() {
		statements = nil
	}
	for _, statement := range statements {
		finding.Statements++
		finding.Duration += statement.Duration
		if statement.Duration > slowThreshold && finding.Status == "" && finding.Detail == "" {
			finding.Status, finding.Detail = Warning, "slow"
		}
	}
	finding.Status = cmp.Or(finding.Status, OK)
	return finding
}

func (v *diagnosticRun) describeFailure(err error, statements []datasource.Statement) Finding {
	finding := Finding{Status: Failed}
	for _, statement := range statements {
		if statement.Err != nil {
			finding.SQL = strings.Join(strings.Fields(statement.SQL), " ")
			break
		}
	}
	ids := []string{v.sampledInstance.ID}
	for _, item := range v.sampledItems {
		ids = append(ids, item.ID, item.InstanceID)
	}
	finding.Detail = redactValues(err.Error(), finding.SQL, ids)
	return finding
}

// quotedPattern matches greedily up to the last quote of the same kind, since a value may contain quotes.
var quotedPattern = regexp.MustCompile(`(?s)".*"|'.*'`)

// redactValues removes ids and quoted values from message. It retains a quoted string if all of its words occur in
// statement.
func redactValues(message, statement string, ids []string) string {
	statement = strings.ToLower(statement)
	message = quotedPattern.ReplaceAllStringFunc(message, func(quotedText string) string {
		for word := range strings.FieldsFuncSeq(strings.ToLower(quotedText), func(r rune) bool {
			return strings.ContainsRune(`"'. `, r)
		}) {
			if !compileWordPattern(word).MatchString(statement) {
				return "(value)"
			}
		}
		return quotedText
	})
	for _, id := range ids {
		if id != "" {
			message = compileWordPattern(id).ReplaceAllString(message, "${1}(id)${2}")
		}
	}
	return message
}

func compileWordPattern(word string) *regexp.Regexp {
	return regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(word, "?")) + `(\W|$)`)
}
