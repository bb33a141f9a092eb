package recovery_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/actions/recovery"
	"bpmtop/datasource"
	"bpmtop/internal/test/property"
)

func TestFoldCauseReplacesVariableTokens(t *testing.T) {
	for cause, foldedCause := range map[string]string{
		"Connection refused: /10.0.3.17:8443":             "Connection refused: /#",
		"order SO-4711 of 1,200.50\n\tat Pay.java:12":     "order SO-# of # at Pay.java:#",
		"request abcd-12ef-face failed at 2026-03-01T10Z": "request # failed at #",
		"ORA-00060: deadlock on 17":                       "ORA-00060: deadlock on #",
		"HTTP 503 from a bad-faith café":                  "HTTP 503 from a bad-faith café",
	} {
		assert.Equal(t, foldedCause, recovery.FoldCause(cause))
	}
}

func TestFoldIsIndependentOfIDs(t *testing.T) {
	idGenerator := rapid.OneOf(rapid.StringMatching(`[0-9]{1,12}`), rapid.StringMatching(`[0-9a-f]{32}`),
		rapid.StringMatching(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`),
		rapid.StringMatching(`[0-9]{1,3}(\.[0-9]{1,3}){3}`))
	formatCause := func(id string) string { return ("timeout of " + id + " " + strings.Repeat("élan ", 200))[:666] }
	property.Check(t, 100, func(t *rapid.T) {
		foldedCause := recovery.FoldCause(formatCause(idGenerator.Draw(t, "id")))
		require.Equal(t, recovery.FoldCause(formatCause("1")), foldedCause)
		require.True(t, utf8.ValidString(foldedCause))
	})
}

var startTime = time.Date(2026, time.March, 11, 3, 0, 0, 0, time.UTC)

func groupItems(items []datasource.RecoveryItem) []recovery.Group {
	var grouper recovery.Grouper
	for _, item := range items {
		grouper.AddItem(item)
	}
	return grouper.ListLargestGroups(len(items))
}

func TestSparseItemsAreMergedAndLargeGroupIsPreserved(t *testing.T) {
	var items []datasource.RecoveryItem
	for hour := range 1000 {
		items = append(items, datasource.RecoveryItem{Since: startTime.Add(time.Duration(hour) * time.Hour)})
		if hour == 300 {
			items = append(items, slices.Repeat(items[hour:], 4999)...)
		}
	}
	groups := groupItems(items)
	assert.Len(t, groups, 8)
	assert.Equal(t, 5000, groups[0].Count)
	assert.Equal(t, 1, groups[7].Count, "the newest group is not merged: it may be the start of an outage")
}

func TestGroupsPartitionItems(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		var items []datasource.RecoveryItem
		since := startTime
		gapGenerator := rapid.SampledFrom([]time.Duration{0, time.Minute, time.Hour})
		for _, gap := range rapid.SliceOfN(gapGenerator, 20, 150).Draw(t, "gaps") {
			since = since.Add(gap)
			activity := rapid.SampledFrom([]string{"pay", "ship"}).Draw(t, "activity")
			items = append(items, datasource.RecoveryItem{Since: since, Activity: activity})
		}
		totalCount := 0
		for _, group := range groupItems(items) {
			require.Equal(t, group.Count, countMembers(group, items))
			totalCount += group.Count
		}
		require.Len(t, items, totalCount)
	})
}

func countMembers(group recovery.Group, items []datasource.RecoveryItem) (memberCount int) {
	for _, item := range items {
		if group.HasItem(item) {
			memberCount++
		}
	}
	return memberCount
}

// fakeQueue ignores every field of a filter except Search.
type fakeQueue struct {
	datasource.QueueReader
	items     []datasource.RecoveryItem
	readCount int
}

func (queue *fakeQueue) ListRecoveryItems(
	_ context.Context, filter datasource.RecoveryItemFilter, _ datasource.Page,
) (datasource.List[datasource.RecoveryItem], error) {
	queue.readCount++
	isMismatch := func(i datasource.RecoveryItem) bool { return !strings.Contains(i.Cause, filter.Search) }
	return datasource.List[datasource.RecoveryItem]{Rows: slices.DeleteFunc(slices.Clone(queue.items), isMismatch)}, nil
}

func TestListGroupItemsScansOnceForManyGroups(t *testing.T) {
	for groupCount, expectedReadCount := range map[int]int{3: 3, 30: 1} {
		queue := &fakeQueue{}
		for itemIndex := range 80 {
			queue.items = append(queue.items, datasource.RecoveryItem{
				ID: fmt.Sprintf("%02d", itemIndex), Activity: fmt.Sprint(itemIndex / 2),
				Cause: fmt.Sprint("order ", itemIndex, " failed"), Since: startTime,
			})
		}
		groups, expected := groupItems(queue.items)[:groupCount], queue.items[:2*groupCount]
		newerItem := queue.items[0]
		newerItem.Since = startTime.Add(time.Minute)
		queue.items = append(queue.items, newerItem)
		items, err := datasource.Collect(recovery.ListGroupItems(t.Context(), queue, groups))
		require.NoError(t, err)
		assert.Equal(t, expected, items)
		assert.Equal(t, expectedReadCount, queue.readCount)
	}
}

func TestSearchHintIsSubstringOfMatchingCause(t *testing.T) {
	assert.Equal(t, "Connection", recovery.GetSearchHint("Connection refused: /#"))
	property.Check(t, 500, func(t *rapid.T) {
		cause := rapid.StringOfN(rapid.RuneFrom([]rune("abXYé12-.:# \n")), 0, 30, -1).Draw(t, "cause")
		foldedCause := []rune(recovery.FoldCause(cause))
		searchText := string(foldedCause[rapid.IntRange(0, len(foldedCause)).Draw(t, "from"):])
		require.Contains(t, cause, recovery.GetSearchHint(searchText))
	})
}

func TestItemsAreGroupedByCauseAndOutage(t *testing.T) {
	newItem := func(cause, activity string, minute int, verdict datasource.Verdict) datasource.RecoveryItem {
		since := startTime.Add(time.Duration(minute) * time.Minute)
		return datasource.RecoveryItem{Cause: cause, Activity: activity, Since: since, Verdict: verdict}
	}
	items := []datasource.RecoveryItem{
		newItem("", "start", 0, datasource.Stuck), newItem("order 1 failed", "pay", 1, datasource.Exhausted),
		newItem("", "start", 20, datasource.Stuck), newItem("order 2 failed", "ship", 21, datasource.Stuck),
		newItem("", "start", 300, datasource.Stuck), newItem("order 3 failed", "pay", 400, datasource.Stuck),
		newItem("order 4 failed", "pay", 401, datasource.Stuck),
		newItem("order 5 failed", "pay", 500, datasource.InFlight),
		newItem("order 6 failed", "pay", 501, datasource.InFlight),
	}
	groups := groupItems(items)
	var lines []string
	ids := map[string]bool{}
	for _, group := range groups {
		assert.Equal(t, group.Count, countMembers(group, items))
		lines = append(lines, fmt.Sprintf("%d %s %s %s", group.Count, group.Verdict(), group.Activity, group.Cause))
		ids[group.ID()] = true
	}
	assert.Equal(t, []string{
		"3 stuck pay order # failed", "2 stuck start ", "1 stuck ship order # failed", "1 stuck start ",
		"2 in-flight pay order # failed",
	}, lines)
	assert.Len(t, ids, len(groups))
	assert.True(t, recovery.NewMatcher("ORDER # failed")(items[1]))
	assert.False(t, recovery.NewMatcher("order 2")(items[1]))
}

func BenchmarkGroupMillionItems(b *testing.B) {
	const format = "remoteFault: the gateway at 10.0.0.%d did not answer request %08x-%04x after %d ms, for reason %c"
	causes := make([]string, 1000)
	for i := range causes {
		causes[i] = fmt.Sprintf(format, i%250, i*7919, i, i, 'g'+i%20)
	}
	for b.Loop() {
		var grouper recovery.Grouper
		for i := range 1_000_000 {
			grouper.AddItem(datasource.RecoveryItem{Cause: causes[i%len(causes)], Since: startTime})
		}
		require.Len(b, grouper.ListLargestGroups(100), 20)
	}
}
