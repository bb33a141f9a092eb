package digest

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"bpmtop/actions/recovery"
	"bpmtop/datasource"
)

// These constants limit the size of a digest, per event kind. Counts remain exact when ids are omitted.
const (
	maxGroupsPerKind = 200
	maxIDsPerKind    = 10_000
	maxIDsPerGroup   = 1_000
	minIDsPerGroup   = 5 // listed even when maxIDsPerKind is reached
	maxAlerts        = 200
)

// Collector accumulates the events and alerts of one interval. The zero value is empty.
type Collector struct {
	groups        map[groupKey]*Group
	usageByKind   map[datasource.EventKind]*kindUsage
	alerts        []Alert
	notes         []string
	droppedCounts Dropped
}

type groupKey struct {
	eventKind  datasource.EventKind
	process    datasource.Process
	detail     string
	isOverflow bool
}

type kindUsage struct{ groupCount, idCount int }

// Add counts event in its group, and lists its ids unless a limit is reached.
func (c *Collector) Add(event datasource.Event) {
	if c.groups == nil {
		c.groups = map[groupKey]*Group{}
		c.usageByKind = map[datasource.EventKind]*kindUsage{}
	}
	if c.usageByKind[event.Kind] == nil {
		c.usageByKind[event.Kind] = &kindUsage{}
	}
	usage := c.usageByKind[event.Kind]
	group := c.getOrCreateGroup(event, usage)
	if event.Time.Before(group.FirstTime) {
		group.FirstTime = event.Time
	}
	if event.Time.After(group.LastTime) {
		group.LastTime = event.Time
	}
	group.Count++
	if group.Count > minIDsPerGroup && (group.Count > maxIDsPerGroup || usage.idCount >= maxIDsPerKind) {
		group.UnlistedCount++
		return
	}
	usage.idCount++
	if event.InstanceID != "" {
		group.InstanceIDs = append(group.InstanceIDs, event.InstanceID)
	}
	if event.ItemID != "" {
		group.ItemIDs = append(group.ItemIDs, event.ItemID)
	}
}

func (c *Collector) getOrCreateGroup(event datasource.Event, usage *kindUsage) *Group {
	key := groupKey{eventKind: event.Kind, process: event.Process, detail: event.Detail}
	if event.Kind == datasource.EventStuck {
		key.detail = recovery.FoldCause(event.Detail)
	}
	if c.groups[key] == nil && usage.groupCount >= maxGroupsPerKind {
		key = groupKey{eventKind: event.Kind, isOverflow: true}
	}
	if c.groups[key] == nil {
		usage.groupCount++
		c.groups[key] = &Group{
			Kind: event.Kind, Process: key.process.String(), Detail: key.detail, IsOverflow: key.isOverflow,
			FirstTime: event.Time, InstanceIDs: []string{},
		}
	}
	return c.groups[key]
}

// AddAlert appends alert. If there are already maxAlerts alerts, it drops the oldest alert of the same rule.
func (c *Collector) AddAlert(alert Alert) {
	alertIndex := slices.IndexFunc(c.alerts, func(previousAlert Alert) bool { return previousAlert.Rule == alert.Rule })
	if alertIndex >= 0 && len(c.alerts) >= maxAlerts {
		c.alerts = slices.Delete(c.alerts, alertIndex, alertIndex+1)
		c.droppedCounts.Alerts++
	}
	c.alerts = append(c.alerts, alert)
}

// AddDroppedEvents adds eventCount to the number of events that could not be read.
func (c *Collector) AddDroppedEvents(eventCount int) { c.droppedCounts.Events += eventCount }

// AddNote adds noteText to the notes of the next non-empty digest. It ignores a duplicate.
func (c *Collector) AddNote(noteText string) {
	if !slices.Contains(c.notes, noteText) {
		c.notes = append(c.notes, noteText)
	}
}

// BuildDigest returns the digest of the interval [startTime, endTime] and resets c. It returns false if there are no
// events, alerts or dropped counts. All times are converted to the location of endTime.
func (c *Collector) BuildDigest(target string, startTime, endTime time.Time) (Digest, bool) {
	if len(c.groups) == 0 && len(c.alerts) == 0 && c.droppedCounts == (Dropped{}) {
		return Digest{}, false
	}
	zone := endTime.Location()
	intervalDigest := Digest{
		Version: Version, ID: rand.Text(), Target: target, From: startTime.In(zone), To: endTime,
		Counts: map[datasource.EventKind]int{}, Groups: []Group{}, Alerts: []Alert{},
		Notes: c.notes, Dropped: c.droppedCounts,
	}
	for _, group := range c.groups {
		group.FirstTime = group.FirstTime.In(zone)
		group.LastTime = group.LastTime.In(zone)
		intervalDigest.Groups = append(intervalDigest.Groups, *group)
		intervalDigest.EventCount += group.Count
		intervalDigest.Counts[group.Kind] += group.Count
	}
	slices.SortFunc(intervalDigest.Groups, compareGroups)
	for _, a := range c.alerts {
		a.Time = a.Time.In(zone)
		intervalDigest.Alerts = append(intervalDigest.Alerts, a)
	}
	intervalDigest.Text = intervalDigest.Headline()
	*c = Collector{}
	return intervalDigest, true
}

func compareGroups(a, b Group) int {
	getKindIndex := func(g Group) int { return slices.Index(datasource.EventKinds, g.Kind) }
	return cmp.Or(getKindIndex(a)-getKindIndex(b), b.Count-a.Count,
		cmp.Compare(a.Process, b.Process), cmp.Compare(a.Detail, b.Detail))
}
