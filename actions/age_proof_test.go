package actions_test

import (
	"context"
	"testing"
	"time"

	"bpmtop/datasource"
)

// evidenceRecorder records each read of clock evidence.
type evidenceRecorder struct {
	datasource.Source
	reads []datasource.ClockEvidence
}

func (r *evidenceRecorder) ReadMaxClockLag(
	ctx context.Context, clockEvidence datasource.ClockEvidence, tolerance time.Duration,
) (time.Duration, error) {
	r.reads = append(r.reads, clockEvidence)
	return r.Source.ReadMaxClockLag(ctx, clockEvidence, tolerance)
}

func TestClockEvidenceIsReadOnceAndOnlyIfNeeded(t *testing.T) {
	type evidenceList = []datasource.ClockEvidence
	const (
		noQuery   = datasource.EvidenceWithoutQuery
		indexed   = datasource.EvidenceIndexed
		unindexed = datasource.EvidenceUnindexed
	)
	for name, testCase := range map[string]struct {
		itemAge       time.Duration
		hasInstance   bool
		expectedReads evidenceList
	}{
		"old in any zone": {itemAge: 2 * day, expectedReads: evidenceList{noQuery}},
		"indexed rows":    {itemAge: time.Hour, hasInstance: true, expectedReads: evidenceList{noQuery, indexed}},
		"unindexed rows":  {itemAge: time.Hour, expectedReads: evidenceList{noQuery, indexed, unindexed}},
	} {
		t.Run(name, func(t *testing.T) {
			env, sentIDs := newRecoveryEnv(t, nil)
			env.insertMessages("Order", testCase.itemAge, generateIDs(45)...)
			if testCase.hasInstance {
				env.execSQL("INSERT INTO cube_instance (cikey, state, creation_date) " +
					"VALUES (1, 1, " + formatTimeAgo(0) + ")")
			}
			recorder := &evidenceRecorder{Source: env.target.Source}
			env.target.Source = recorder
			env.mustRun(orderRecovery)
			env.Len(*sentIDs, 45)
			env.Equal(testCase.expectedReads, recorder.reads)
		})
	}
}
