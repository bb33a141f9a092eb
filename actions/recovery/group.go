// Package recovery groups the recovery queue by cause, passes items to a target's recover_command, and evaluates
// the outcomes. It writes only when actions.Executor calls it.
package recovery

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bpmtop/datasource"
)

// Key holds the fields that are equal for all items of a Group.
type Key struct {
	Process  datasource.Process
	Kind     string
	Activity string
	Cause    string // the result of FoldCause; empty if the engine stores no error
	InFlight bool
}

func newKey(item datasource.RecoveryItem, foldedCause string) Key {
	return Key{
		Process: item.Process, Kind: item.Kind, Activity: item.Activity, Cause: foldedCause,
		InFlight: item.Verdict == datasource.InFlight,
	}
}

// Group summarizes the recovery items that have the same Key and belong to one outage.
type Group struct {
	Key
	Count, Exhausted int
	Oldest, Newest   time.Time
	First            datasource.RecoveryItem // the oldest item, with its unfolded Cause
}

// ID returns an identifier that is stable when items are added and, if Cause is not empty, when items are removed.
func (g Group) ID() string {
	discriminator := cmp.Or(g.Cause, strconv.FormatInt(g.Oldest.UnixMicro(), 10))
	keyFields := []string{g.Process.Domain, g.Process.Composite, g.Process.Name, g.Kind, g.Activity, discriminator}
	if g.InFlight {
		keyFields = append(keyFields, string(datasource.InFlight))
	}
	return strings.Join(keyFields, "\x1f")
}

// HasItem reports whether item has g's Key and a Since between Oldest and Newest.
func (g Group) HasItem(item datasource.RecoveryItem) bool {
	return g.containsTime(item.Since) && newKey(item, FoldCause(item.Cause)) == g.Key
}

func (g Group) containsTime(timestamp time.Time) bool {
	return !timestamp.Before(g.Oldest) && !timestamp.After(g.Newest)
}

// Filter returns a filter that selects a superset of g's items. Use HasItem to test exact membership.
func (g Group) Filter() datasource.RecoveryItemFilter {
	filter := datasource.RecoveryItemFilter{Scope: datasource.Scope{ExactProcess: &g.Process}, Kinds: []string{g.Kind}}
	if !g.Oldest.IsZero() {
		filter.Window = datasource.Window{Since: g.Oldest, Until: g.Newest.Add(time.Second)}
	}
	return filter
}

// maxFilteredGroups is the maximum group count for one query per group. Above it, the queue is scanned once.
const maxFilteredGroups = 20

// ListGroupItems yields the items of queue that belong to one of groups.
func ListGroupItems(
	ctx context.Context, queue datasource.QueueReader, groups []Group,
) iter.Seq2[datasource.RecoveryItem, error] {
	return func(yield func(datasource.RecoveryItem, error) bool) {
		yieldMatches := func(filter datasource.RecoveryItemFilter, isMember func(datasource.RecoveryItem) bool) bool {
			for item, err := range datasource.All(ctx, queue.ListRecoveryItems, filter) {
				if (err != nil || isMember(item)) && !yield(item, err) {
					return false
				}
			}
			return true
		}
		if len(groups) > maxFilteredGroups {
			yieldMatches(datasource.RecoveryItemFilter{}, newMembershipPredicate(groups))
			return
		}
		for _, g := range groups {
			filter := g.Filter()
			filter.Search = GetSearchHint(g.Cause)
			if !yieldMatches(filter, g.HasItem) {
				return
			}
		}
	}
}

func newMembershipPredicate(groups []Group) func(datasource.RecoveryItem) bool {
	groupsByKey := map[Key][]*Group{}
	for i := range groups {
		groupsByKey[groups[i].Key] = append(groupsByKey[groups[i].Key], &groups[i])
	}
	return func(item datasource.RecoveryItem) bool {
		candidates := groupsByKey[newKey(item, FoldCause(item.Cause))]
		return slices.ContainsFunc(candidates, func(g *Group) bool { return g.containsTime(item.Since) })
	}
}

// GetSearchHint returns the longest sequence of ASCII letters in searchText. It is a valid prefilter for
// RecoveryItemFilter.Search, because every Cause that contains searchText, folded or not, also contains it.
func GetSearchHint(searchText string) (longestWord string) {
	isSeparator := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }
	for word := range strings.FieldsFuncSeq(searchText, isSeparator) {
		if len(word) > len(longestWord) {
			longestWord = word
		}
	}
	return longestWord
}

// NewMatcher returns a case-insensitive predicate that is true if an item's Cause, folded or not, contains searchText.
func NewMatcher(searchText string) func(datasource.RecoveryItem) bool {
	searchText = strings.ToLower(strings.TrimSpace(searchText))
	containsText := func(cause string) bool { return strings.Contains(strings.ToLower(cause), searchText) }
	return func(item datasource.RecoveryItem) bool {
		return containsText(item.Cause) || containsText(FoldCause(item.Cause))
	}
}

// Verdict returns the common verdict of g's items, or Stuck if only some are Exhausted.
func (g Group) Verdict() datasource.Verdict {
	switch {
	case g.InFlight:
		return datasource.InFlight
	case g.Exhausted == g.Count:
		return datasource.Exhausted
	}
	return datasource.Stuck
}
