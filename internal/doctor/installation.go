package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
)

func (v *diagnosticRun) describeEngine() Finding {
	info := v.source.Info()
	if !v.hasDatabase() {
		return Finding{Check: "engine", Status: OK, Detail: fmt.Sprintf("%s (%s)", info.Product, info.Engine)}
	}
	return Finding{Check: "engine", Status: OK,
		Detail: fmt.Sprintf("%s (%s) in schema %s", info.Product, info.Engine, info.Schema)}
}

const (
	// maxClockSkew is the maximum offset between the database clock and the local clock that causes no warning.
	maxClockSkew = time.Minute
	// maxFutureStart is the maximum offset of a start time into the future. A larger offset fails the zone check.
	maxFutureStart = 5 * time.Minute
)

func (v *diagnosticRun) checkDatabase(ctx context.Context) (Finding, error) {
	db, startTime := v.sqlSource.Schema.DB, v.now()
	version, serverTime, err := db.ReadServerInfo(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return Finding{Detail: db.Name()}, nil
	}
	finding := Finding{Detail: db.Name() + " " + version}
	if serverTime.Before(startTime.Add(-maxClockSkew)) || serverTime.After(v.now().Add(maxClockSkew)) {
		finding.Status = Warning
		finding.Detail += fmt.Sprintf("; its clock is %s away from this machine's, so ages may be wrong",
			format.Age(serverTime.Sub(startTime).Abs()))
	}
	return finding, err
}

func (v *diagnosticRun) checkPrivileges(ctx context.Context) (Finding, error) {
	schema := v.sqlSource.Schema
	var unreadableTables, writableTables []string
	for _, table := range v.sqlSource.Mapping.Tables {
		err := schema.Read(ctx, sqlsource.Relation{From: table.Ref()}.BuildSelect([]sqldb.SQL{"1"}, sqlsource.Never),
			func(sqldb.Row) error { return nil })
		isWritable := false
		if err == nil {
			isWritable, err = schema.CanModify(ctx, schema.Schema, table)
		}
		switch {
		case sqldb.GetErrorKind(err) == sqldb.KindPrivilege:
			unreadableTables = append(unreadableTables, table.Name)
		case errors.Is(err, errors.ErrUnsupported):
			return Finding{Status: Skipped, Detail: "a file has no accounts"}, nil
		case err != nil:
			return Finding{}, err
		case isWritable:
			writableTables = append(writableTables, table.Name)
		}
	}
	tableCountText := format.Plural(len(v.sqlSource.Mapping.Tables), "table")
	switch {
	case len(unreadableTables) > 0:
		return Finding{Status: Failed, Detail: "this account may not read " + strings.Join(unreadableTables, ", ")}, nil
	case len(writableTables) > 0:
		return Finding{Status: Warning,
			Detail: fmt.Sprintf("this account can change %d of the %s; reading needs only SELECT", len(writableTables),
				tableCountText)}, nil
	default:
		return Finding{Detail: "this account can read all " + tableCountText + ", and change none"}, nil
	}
}

// checkZone verifies the engine's zone by comparing the newest start time with the current time, which differ by
// only a few minutes on an active engine.
func (v *diagnosticRun) checkZone(ctx context.Context) (Finding, error) {
	_, newestStart, err := v.source.ReadStartTimeRange(ctx)
	zone, now := v.source.Info().Zone, v.now()
	age, hint := now.Sub(newestStart), ""
	suggestedZone := target.SuggestZone(zone.ToLocalTime(newestStart), now)
	if suggestedZone != "" {
		hint = "; that is about now in " + suggestedZone
	}
	switch {
	case v.source.Info().StoresAbsoluteTimes:
		return Finding{Detail: "this engine's times are absolute"}, err
	case newestStart.IsZero():
		return Finding{Status: Skipped, Detail: fmt.Sprintf("there is no start time to check %s by", zone)}, err
	case age < -maxFutureStart:
		return Finding{Status: Failed,
			Detail: fmt.Sprintf("in %s the newest instance starts %s from now%s", zone, format.Age(-age), hint)}, err
	case age < 15*time.Minute:
		return Finding{Detail: fmt.Sprintf("in %s the newest instance started %s ago", zone,
			format.Age(max(age, 0)))}, err
	default:
		return Finding{Status: Warning, Detail: fmt.Sprintf("%s is unconfirmed: the newest instance started %s ago%s",
			zone, format.Age(age), hint)}, err
	}
}
