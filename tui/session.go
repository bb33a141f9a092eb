package tui

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"bpmtop/keymap"
)

// Session is the console's state for one target. Switching targets creates a new Session, so that the pending
// results, marks and dialogs of the previous target are never displayed.
type Session struct {
	// Header and Keys are called on each frame. Keys returns the keys that apply in every pane.
	Header func() Header
	Keys   func() []Key
	// Throttle, if non-nil, is called before each periodic read of a Loader, and blocks until the read may start.
	Throttle func(context.Context) error

	shell             *Shell
	ctx               context.Context
	cancel            context.CancelFunc
	tabs              []Tab
	requestedTabIndex int // index of the tab whose digit key was pressed last
	stack             []stackEntry
	cancelPane        context.CancelFunc
	dialogs           []dialog
	prompt            *prompt
	message           Line
	messageShownAt    time.Time
	isPaused          bool
	displayedLoad     float64 // database utilisation currently displayed in the header
	trackedWork       []string
	workGroup         sync.WaitGroup
}

type stackEntry struct {
	tab  string
	pane Pane
}

// Context returns a context that is cancelled when the session ends.
func (s *Session) Context() context.Context { return s.ctx }

// Now returns the current time of the shell's clock.
func (s *Session) Now() time.Time { return s.shell.now() }

// IsPaused reports whether the user has paused periodic refreshes.
func (s *Session) IsPaused() bool { return s.isPaused }

var arrowSymbols = map[string]string{"left": "←", "right": "→", "up": "↑", "down": "↓"}

// KeyName returns the display name of action's primary key. In ASCII mode an arrow key keeps its name, such as
// "left", since < and > are different keys.
func (s *Session) KeyName(action keymap.Action) string {
	key := s.shell.keys.PrimaryKey(action)
	arrow := arrowSymbols[key]
	if arrow != "" && !s.shell.capabilities.ASCII {
		return arrow
	}
	return key
}

// SetTabs replaces the tabs, clears the status message and selects the last requested tab, by default the first.
func (s *Session) SetTabs(tabs ...Tab) {
	s.tabs, s.stack, s.message = tabs, nil, nil
	s.selectTab(min(s.requestedTabIndex, len(tabs)-1))
}

// requestTab selects the tab at tabIndex, and records tabIndex for SetTabs in case the target is still connecting.
func (s *Session) requestTab(tabIndex int) {
	s.requestedTabIndex = tabIndex
	if tabIndex >= len(s.tabs) {
		s.ShowWarning(fmt.Sprintf("Pane %d opens once the target is connected", tabIndex+1))
	}
	s.selectTab(tabIndex)
}

// Push adds pane to the navigation stack, from which Esc pops it. tab is the tab to highlight; "" keeps the active tab.
func (s *Session) Push(tab string, pane Pane) {
	if tab == "" {
		tab = s.getTopEntry().tab
	}
	s.setStack(append(s.stack, stackEntry{tab, pane}))
}

// Reload calls Show on the visible pane again, which restarts its reads.
func (s *Session) Reload() { s.setStack(s.stack) }

// ActiveTab returns the name of the highlighted tab.
func (s *Session) ActiveTab() string { return s.getTopEntry().tab }

func (s *Session) getTopEntry() stackEntry {
	if len(s.stack) == 0 {
		return stackEntry{}
	}
	return s.stack[len(s.stack)-1]
}

func (s *Session) getTabIndex() int {
	return slices.IndexFunc(s.tabs, func(t Tab) bool { return t.Name == s.getTopEntry().tab })
}

// selectTab opens the tab at tabIndex. It ignores an index that is out of range.
func (s *Session) selectTab(tabIndex int) {
	if tabIndex < 0 || tabIndex >= len(s.tabs) {
		return
	}
	tab, selectedID := s.tabs[tabIndex], ""
	if provider, ok := s.getTopEntry().pane.(SelectionProvider); ok {
		selectedID = provider.SelectedID()
	}
	if tab.PushesSelection && selectedID != "" && tabIndex != s.getTabIndex() {
		s.Push(tab.Name, tab.Open(selectedID))
		return
	}
	s.setStack([]stackEntry{{tab.Name, tab.Open(selectedID)}})
}

func (s *Session) navigateBack() {
	if len(s.stack) > 1 {
		s.setStack(s.stack[:len(s.stack)-1])
	} else if s.getTabIndex() > 0 {
		s.selectTab(0)
	}
}

// setStack replaces the navigation stack, cancels the context of the visible pane and shows the new top pane.
func (s *Session) setStack(stack []stackEntry) {
	if s.cancelPane != nil {
		s.cancelPane()
	}
	var paneCtx context.Context
	paneCtx, s.cancelPane = context.WithCancel(s.ctx)
	s.stack = stack
	if len(stack) > 0 {
		s.getTopEntry().pane.Show(paneCtx)
	}
}

// ShowStatus displays a success message above the footer, until the next input or statusTimeout.
func (s *Session) ShowStatus(format string, args ...any) {
	s.setMessage(Success, "✓ "+fmt.Sprintf(format, args...))
}

// ShowWarning displays reason, the cause of a rejected request, as a warning in the status line.
func (s *Session) ShowWarning(reason string) { s.setMessage(Warn, "! "+reason) }

// ShowError displays the message of err in the status line, until the next input or statusTimeout.
func (s *Session) ShowError(err error) { s.setMessage(Danger, "✗ "+err.Error()) }

func (s *Session) setMessage(style Style, text string) {
	s.message, s.messageShownAt = style.Text(text), s.Now()
}

// CopyToClipboard sends text to the terminal's clipboard. It also displays text, since a terminal may ignore OSC 52.
func (s *Session) CopyToClipboard(text string) {
	s.shell.commands = append(s.shell.commands, tea.SetClipboard(text))
	s.ShowStatus("Copied: %s", text)
}

// Post runs applyResult on the UI goroutine, unless the session has ended. It must not be called on the UI goroutine.
func (s *Session) Post(applyResult func()) { s.shell.sendMessage(postedMsg{s, applyResult}) }

// Redraw schedules a new frame. It is safe for concurrent use, and calls are coalesced.
func (s *Session) Redraw() { s.shell.scheduleRedraw() }

// Go runs task on a new goroutine, and then the returned applyResult, if non-nil, on the UI goroutine.
func (s *Session) Go(task func(ctx context.Context) (applyResult func())) {
	s.shell.startGoroutine(func() { s.Post(task(s.ctx)) })
}

// GoTracked is like Go, for a task with side effects. While it runs, quitting or switching targets requires a
// confirmation that quotes description, such as "A load run". Run waits up to shutdownTimeout for it to return.
func (s *Session) GoTracked(description string, task func(ctx context.Context) (applyResult func())) {
	s.trackedWork = append(s.trackedWork, description)
	s.shell.workGroup.Add(1)
	s.workGroup.Add(1)
	s.Go(func(ctx context.Context) func() {
		defer s.shell.workGroup.Done()
		defer s.workGroup.Done()
		applyResult := task(ctx)
		return func() {
			taskIndex := slices.Index(s.trackedWork, description)
			s.trackedWork = slices.Delete(s.trackedWork, taskIndex, taskIndex+1)
			if applyResult != nil {
				applyResult()
			}
		}
	})
}

// AddCleanup registers cleanup to run after the session has ended and its GoTracked work has returned, and before
// the program exits. It is safe for concurrent use.
func (s *Session) AddCleanup(cleanup func()) {
	s.shell.pendingCleanups.RLock()
	context.AfterFunc(s.ctx, func() {
		defer s.shell.pendingCleanups.RUnlock()
		s.workGroup.Wait()
		cleanup()
	})
}

// SwitchSession ends this session and calls initSession with a new Session.
func (s *Session) SwitchSession(initSession func(*Session)) {
	s.confirmLeave("Switch", func() { s.shell.startSession(initSession) })
}

// confirmLeave calls leaveSession. If GoTracked work is running, it first requires a confirmation labelled verb.
func (s *Session) confirmLeave(verb string, leaveSession func()) {
	if len(s.trackedWork) == 0 {
		leaveSession()
		return
	}
	s.ShowConfirm(Confirm{
		Title: verb + "?", YesLabel: verb,
		Text:      []Paragraph{{Warn, s.trackedWork[0] + " is still in progress, and will be stopped."}},
		OnConfirm: func(Answer) { leaveSession() },
	})
}
