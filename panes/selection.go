package panes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/tui"
)

var windowPresets = []string{"15m", "1h", "4h", "12h", "24h", "3d", "7d", "30d"}

func (e *Env) updateSelection(applyUpdate func(*monitor.Selection)) {
	selection := *e.Selection
	applyUpdate(&selection)
	e.Monitor.SetSelection(selection)
	e.Selection, e.Overview = &selection, e.Monitor.Latest()
	e.Reload()
}

// SelectionTracker applies changes of Env.Selection to a tab's pane. A pane that was opened from a count has a
// nil tracker and a fixed filter.
type SelectionTracker struct {
	env              *Env
	appliedSelection *monitor.Selection
	applySelection   func()
}

// TrackSelection returns a tracker that updates *scope and *title, then calls loadData, when e.Selection changes.
func (e *Env) TrackSelection(scope *datasource.Scope, title *string, loadData func()) *SelectionTracker {
	return &SelectionTracker{env: e, applySelection: func() {
		*scope, *title = e.Selection.Scope, FormatScope(e.Selection.Scope)
		loadData()
	}}
}

// Sync applies Env.Selection if it has changed since the last call. Call it from Pane.Show. The receiver may be nil.
func (t *SelectionTracker) Sync() {
	if t != nil && t.appliedSelection != t.env.Selection {
		t.appliedSelection = t.env.Selection
		t.applySelection()
	}
}

// ResolveWindow returns the range of start times that selection covers at time now.
func ResolveWindow(selection monitor.Selection, now time.Time) datasource.Window {
	if !selection.FixedWindow.Since.IsZero() {
		return selection.FixedWindow
	}
	return datasource.Window{Since: now.Add(-selection.Duration)}
}

// FormatWindow formats the time window of e.Selection.
func (e *Env) FormatWindow() string {
	window := e.Selection.FixedWindow
	switch {
	case window.Since.IsZero():
		return "last " + format.Age(e.Selection.Duration)
	case window.Until.IsZero():
		return "since " + e.FormatShortTime(window.Since)
	default:
		return e.FormatShortTime(window.Since) + "–" + e.FormatShortTime(window.Until)
	}
}

// NewWindowKey returns the key that opens the menu of preset and custom time windows.
func (e *Env) NewWindowKey() tui.Key {
	setSince := func(since string) {
		if err := e.setWindow(since, ""); err != nil {
			e.ShowError(err)
		}
	}
	listPresets := func() []string { return windowPresets }
	return tui.Key{Action: keymap.Window, ArgHandler: setSince, Completions: listPresets, Handler: func() {
		currentIndex := slices.Index(windowPresets, format.Age(e.Selection.Duration))
		menu := tui.Menu{Title: "Instances started in", InitialIndex: currentIndex}
		if menu.InitialIndex < 0 || !e.Selection.FixedWindow.Since.IsZero() {
			menu.InitialIndex = len(windowPresets)
		}
		for _, preset := range windowPresets {
			option := tui.Option{Label: "the last " + preset, Handler: func() { setSince(preset) }}
			menu.Options = append(menu.Options, option)
		}
		menu.Options = append(menu.Options, tui.Option{Label: "another window…", Handler: e.showWindowForm})
		e.ShowMenu(menu)
	}}
}

func (e *Env) showWindowForm() {
	example := e.Now().In(e.Zone).Format("2006-01-02 15:04")
	hint := "A span such as 90m, or a time such as " + example + ", in " + e.Zone.String() + "."
	e.ShowForm(tui.Form{
		Title:  "Window",
		Fields: []tui.Field{{Label: "Since", Hint: hint}, {Label: "Until", Hint: hint + " Empty means now."}},
		Submit: func(bounds []string) error { return e.setWindow(bounds[0], bounds[1]) },
	})
}

func (e *Env) setWindow(since, until string) error {
	now := e.Now()
	start, err := view.ParseTime(since, now, e.Zone)
	if err != nil {
		return err
	}
	end, err := view.ParseTime(cmp.Or(until, "now"), now, e.Zone)
	if err != nil {
		return err
	}
	if !start.Before(end) {
		return fmt.Errorf("the window's start (%s) must be before its end (%s)", since, cmp.Or(until, "now"))
	}
	if err := datasource.CheckBuckets(datasource.Window{Since: start, Until: end}, datasource.QuarterHour); err != nil {
		return err
	}
	e.updateSelection(func(selection *monitor.Selection) {
		duration, err := view.ParseDuration(since)
		switch {
		case until != "":
			selection.FixedWindow = datasource.Window{Since: start, Until: end}
		case err != nil:
			selection.FixedWindow = datasource.Window{Since: start}
		default:
			selection.Duration, selection.FixedWindow = duration, datasource.Window{}
		}
	})
	return nil
}

// NewScopeKeys returns the keys that restrict all tabs to a list of processes or domains.
func (e *Env) NewScopeKeys() []tui.Key {
	return []tui.Key{
		e.newScopeKey(keymap.Process, "Processes",
			func(s *datasource.Scope) *[]string { return &s.Processes },
			func(p datasource.Process) string { return p.Name }),
		e.newScopeKey(keymap.Domain, "Domains",
			func(s *datasource.Scope) *[]string { return &s.Domains },
			func(p datasource.Process) string { return p.Domain }),
	}
}

func (e *Env) newScopeKey(
	action keymap.Action, label string,
	getField func(*datasource.Scope) *[]string, getName func(datasource.Process) string,
) tui.Key {
	listKnownNames := func() []string {
		names := map[string]bool{}
		for p := range e.knownProcesses {
			names[getName(p)] = true
		}
		delete(names, "")
		return slices.Sorted(maps.Keys(names))
	}
	setScope := func(scopeText string) {
		e.updateSelection(func(selection *monitor.Selection) {
			*getField(&selection.Scope) = parseNames(scopeText, listKnownNames())
		})
	}
	return tui.Key{Action: action, ArgHandler: setScope, Completions: listKnownNames, Handler: func() {
		currentNames := strings.Join(*getField(&e.Selection.Scope), ", ")
		e.ShowPrompt(label+" (commas between; none for all):", currentNames, listKnownNames(), setScope)
	}}
}

// parseNames splits nameList at commas. A name that differs from one of knownNames only in case is replaced by it.
func parseNames(nameList string, knownNames []string) []string {
	var names []string
	for name := range strings.SplitSeq(nameList, ",") {
		name = strings.TrimSpace(name)
		nameIndex := slices.IndexFunc(knownNames,
			func(knownName string) bool { return strings.EqualFold(knownName, name) })
		if nameIndex >= 0 && !slices.Contains(knownNames, name) {
			name = knownNames[nameIndex]
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// FormatScope lists the domains and processes of scope. It returns "" for an unrestricted scope.
func FormatScope(scope datasource.Scope) string {
	return strings.Join(slices.Concat(scope.Domains, scope.Processes), ", ")
}

// NewStaleKey returns the key that lists the instances in a stale state, regardless of the time window.
func (e *Env) NewStaleKey() tui.Key {
	filter := datasource.InstanceFilter{Scope: e.Selection.Scope, States: e.Source.Info().StaleStates}
	return tui.Key{Action: keymap.Stale, Handler: func() { e.Open.ShowInstances("stale, any age", filter) }}.
		DisabledIf(len(filter.States) == 0, "This engine has no stale state")
}
