package sqlsource_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/datasource"
	"bpmtop/datasource/engines/oraclebpel"
	"bpmtop/datasource/engines/oraclebpel/tables"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
	"bpmtop/internal/test/conformance"
	"bpmtop/internal/test/fixture"
	"bpmtop/internal/test/property"
)

// clockEnv is an Oracle 10g schema, read with a local clock that the test sets.
type clockEnv struct {
	ctx          context.Context
	store        *fixture.Store
	installation sqlsource.Installation
	now          time.Time
}

func newClockEnv(t *testing.T, extraDDL ...string) *clockEnv {
	store := conformance.OpenStore(t, conformance.CreateSQLite(t))
	require.NoError(t, store.Exec(t.Context(), append(tables.V10g.DDL("sqlite"), extraDDL...)...))
	installation, err := sqlsource.Detect(t.Context(), store.DB, []sqlsource.Engine{oraclebpel.Engine}, "")
	require.NoError(t, err)
	now := time.Date(2026, time.July, 1, 12, 0, 0, 0, time.UTC)
	return &clockEnv{ctx: t.Context(), store: store, installation: installation, now: now}
}

func (e *clockEnv) newSource(location *time.Location) *sqlsource.Source {
	return sqlsource.New(e.installation, sqlsource.Settings{
		Zone: datasource.Zone{Location: location}, Now: func() time.Time { return e.now },
	})
}

func (e *clockEnv) replaceInstances(t require.TestingT, startTimes ...time.Time) {
	statements := []sqldb.SQL{"DELETE FROM cube_instance"}
	for instanceIndex, startTime := range startTimes {
		statements = append(statements, sqldb.Format(
			"INSERT INTO cube_instance (cikey, state, creation_date, modify_date) VALUES (%s, 1, %[2]s, %[2]s)",
			sqldb.Int(instanceIndex+1), e.store.DB.BindTime(startTime, sqldb.Timestamp)))
	}
	require.NoError(t, e.store.Exec(e.ctx, statements...))
}

func (e *clockEnv) readLag(
	t require.TestingT, source *sqlsource.Source, sampleScope datasource.ClockEvidence,
) time.Duration {
	lag, err := source.ReadMaxClockLag(e.ctx, sampleScope, 0)
	require.NoError(t, err)
	return lag
}

func drawMinutes(t *rapid.T, label string, minMinutes, maxMinutes int) time.Duration {
	return time.Duration(rapid.IntRange(minMinutes, maxMinutes).Draw(t, label)) * time.Minute
}

// The bound must hold for any misconfigured zone and slow clock, near DST transitions, and with one outlier row.
func TestMaxClockLagIsAnUpperBound(t *testing.T) {
	env := newClockEnv(t)
	zoneNames := rapid.SampledFrom([]string{
		"UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "Pacific/Kiritimati",
	})
	property.Check(t, 400, func(t *rapid.T) {
		location, err := time.LoadLocation(zoneNames.Draw(t, "configured zone"))
		require.NoError(t, err)
		configuredZone := datasource.Zone{Location: location}
		env.now = time.Date(2026, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, location)
		_, transition := env.now.ZoneBounds()
		if !transition.IsZero() {
			env.now = transition.Add(drawMinutes(t, "minutes after the transition", -150, 150))
		}
		engineZone := configuredZone
		if rapid.Bool().Draw(t, "zone is wrong") {
			engineZone.Location = time.FixedZone("", rapid.IntRange(-22, 28).Draw(t, "half hours")*1800)
		}
		engineNow := env.now.Add(-drawMinutes(t, "clock error", 0, 60))
		var startTimes []time.Time
		for range rapid.IntRange(0, 4).Draw(t, "row count") {
			startTimes = append(startTimes, engineZone.ToLocalTime(engineNow.Add(-drawMinutes(t, "row age", 0, 90))))
		}
		// An outlier less than two minutes old is indistinguishable from a row written with an accurate clock.
		outlierTime := configuredZone.ToLocalTime(env.now.Add(drawMinutes(t, "outlier offset", -120, 120)))
		outlierAge := env.now.Sub(configuredZone.ToInstant(outlierTime))
		if outlierAge <= 0 || outlierAge > 2*time.Minute {
			startTimes = append(startTimes, outlierTime)
		}
		env.replaceInstances(t, startTimes...)

		// A timestamp that the engine writes now may resolve to the second occurrence of an ambiguous local time.
		source := env.newSource(location)
		newTimestamp := configuredZone.ToInstant(engineZone.ToLocalTime(engineNow))
		for _, sampleScope := range []datasource.ClockEvidence{datasource.EvidenceIndexed,
			datasource.EvidenceUnindexed} {
			cutoff := configuredZone.UnambiguousCutoff(env.now.Add(-env.readLag(t, source, sampleScope)))
			require.False(t, newTimestamp.Before(cutoff), "new row at %s, cutoff %s", newTimestamp, cutoff)
		}
	})
}

func TestIndexedEvidenceBoundsTheLag(t *testing.T) {
	for name, extraDDL := range map[string][]string{
		"by the primary key": nil,
		"by a time index":    {"CREATE INDEX by_start ON cube_instance (creation_date)"},
	} {
		t.Run(name, func(t *testing.T) {
			env := newClockEnv(t, extraDDL...)
			readLagWithRowAges := func(ages ...time.Duration) time.Duration {
				var startTimes []time.Time
				for _, age := range ages {
					startTimes = append(startTimes, env.now.Add(-age))
				}
				env.replaceInstances(t, startTimes...)
				return env.readLag(t, env.newSource(time.UTC), datasource.EvidenceIndexed)
			}
			require.Equal(t, 12*time.Hour, readLagWithRowAges())
			require.Equal(t, 5*time.Second, readLagWithRowAges(time.Hour, 5*time.Second))
			require.Equal(t, 9*time.Minute, readLagWithRowAges(time.Hour, 9*time.Minute, 5*time.Minute))
			require.Equal(t, 12*time.Hour, readLagWithRowAges(5*time.Minute, -time.Minute, -time.Hour))
		})
	}
}

func TestObservedLagPersistsAfterEngineStopsUntilTTL(t *testing.T) {
	env := newClockEnv(t)
	source, startTime := env.newSource(time.UTC), env.now
	pollAndReadLag := func(elapsed time.Duration, startTimes ...time.Time) time.Duration {
		env.now = startTime.Add(elapsed)
		env.replaceInstances(t, startTimes...)
		_, err := source.CountInstances(t.Context(), datasource.CountQuery{})
		require.NoError(t, err)
		return env.readLag(t, source, datasource.EvidenceWithoutQuery)
	}
	firstTime, secondTime := startTime.Add(-3*time.Second), startTime.Add(58*time.Second)
	require.Equal(t, 12*time.Hour, pollAndReadLag(0, firstTime), "one row may be an outlier")
	require.Equal(t, 3*time.Second, pollAndReadLag(time.Minute, firstTime, secondTime))
	require.Equal(t, 3*time.Second, pollAndReadLag(50*time.Minute, firstTime, secondTime), "the engine has stopped")
	require.Equal(t, 12*time.Hour, pollAndReadLag(62*time.Minute, firstTime, secondTime))
}
