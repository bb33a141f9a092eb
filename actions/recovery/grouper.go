package recovery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"bpmtop/datasource"
)

// These limits apply to items with an empty Cause, which are grouped by their Since timestamp.
const (
	// maxOutageGap is the longest interval between two consecutive items of one group.
	maxOutageGap = 30 * time.Minute
	// maxOutagesPerKey bounds the groups per Key. Without it, sparse failures would form one group per item.
	maxOutagesPerKey = 8
)

// ListGroups groups the items of queue that match filter, in the order of Grouper.ListLargestGroups.
func ListGroups(
	ctx context.Context, queue datasource.QueueReader, filter datasource.RecoveryItemFilter,
) ([]Group, error) {
	var grouper Grouper
	for item, err := range datasource.All(ctx, queue.ListRecoveryItems, filter) {
		if err != nil {
			return nil, err
		}
		grouper.AddItem(item)
	}
	return grouper.ListLargestGroups(grouper.Items), nil
}

// Grouper groups items that are added oldest first. It retains only the first item of each group.
type Grouper struct {
	Items       int // number of AddItem calls
	groupsByKey map[Key][]Group
	foldBuffer  []byte
}

// AddItem merges item into the matching group, or creates a group for it.
func (g *Grouper) AddItem(item datasource.RecoveryItem) {
	g.Items++
	if g.groupsByKey == nil {
		g.groupsByKey = map[Key][]Group{}
	}
	g.foldBuffer = appendFoldedCause(g.foldBuffer[:0], item.Cause)
	key := newKey(item, string(g.foldBuffer))
	group := Group{Key: key, Count: 1, Oldest: item.Since, Newest: item.Since, First: item}
	if item.Verdict == datasource.Exhausted {
		group.Exhausted = 1
	}
	outageGroups := g.groupsByKey[group.Key]
	lastIndex := len(outageGroups) - 1
	if lastIndex >= 0 && (group.Cause != "" || item.Since.Sub(outageGroups[lastIndex].Newest).Abs() <= maxOutageGap) {
		outageGroups[lastIndex].mergeGroup(&group)
		return
	}
	if len(outageGroups) == maxOutagesPerKey {
		outageGroups = mergeSmallestPair(outageGroups)
	}
	g.groupsByKey[group.Key] = append(outageGroups, group)
}

// mergeSmallestPair merges the two adjacent groups with the lowest total Count, which preserves large groups.
func mergeSmallestPair(outageGroups []Group) []Group {
	minIndex := 0
	for i := range len(outageGroups) - 1 {
		if outageGroups[i].Count+outageGroups[i+1].Count < outageGroups[minIndex].Count+outageGroups[minIndex+1].Count {
			minIndex = i
		}
	}
	outageGroups[minIndex].mergeGroup(&outageGroups[minIndex+1])
	return slices.Delete(outageGroups, minIndex+1, minIndex+2)
}

func (g *Group) mergeGroup(otherGroup *Group) {
	g.Count += otherGroup.Count
	g.Exhausted += otherGroup.Exhausted
	if otherGroup.Oldest.Before(g.Oldest) {
		g.Oldest = otherGroup.Oldest
	}
	if otherGroup.Newest.After(g.Newest) {
		g.Newest = otherGroup.Newest
	}
}

// ListLargestGroups returns copies of at most maxCount groups, by descending Count, with in-flight groups last.
func (g *Grouper) ListLargestGroups(maxCount int) []Group {
	var sortedGroups []*Group
	for _, outageGroups := range g.groupsByKey {
		for i := range outageGroups {
			sortedGroups = append(sortedGroups, &outageGroups[i])
		}
	}
	slices.SortFunc(sortedGroups, func(a, b *Group) int {
		order := cmp.Or(a.getSortRank()-b.getSortRank(), b.Count-a.Count, a.Oldest.Compare(b.Oldest))
		if order != 0 {
			return order
		}
		return cmp.Compare(a.First.ID, b.First.ID)
	})
	groups := make([]Group, min(maxCount, len(sortedGroups)))
	for i := range groups {
		groups[i] = *sortedGroups[i]
	}
	return groups
}

func (g *Group) getSortRank() int {
	if g.InFlight {
		return 1
	}
	return 0
}
