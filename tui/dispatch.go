package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"bpmtop/keymap"
)

// inputEvent is a key press event or a paste event.
type inputEvent struct {
	msg               tea.Msg
	key               string // empty for a paste
	isPaste, isRepeat bool
	receivedAt        time.Time
}

// handleInput routes event to the top dialog if there is one, otherwise to the prompt or the active keys.
func (s *Shell) handleInput(event inputEvent) {
	event.receivedAt = s.now()
	s.lastInput = event
	session := s.session
	session.message = nil
	switch {
	case event.key == "ctrl+c":
		s.quitProgram()
	case len(session.dialogs) > 0:
		session.dialogs[len(session.dialogs)-1].handleInput(event)
	case session.prompt != nil:
		session.prompt.handleInput(event)
	case len(event.key) == 1 && event.key >= "1" && event.key <= "9":
		session.requestTab(int(event.key[0] - '1'))
	default:
		if !session.dispatchKey(session.listActiveKeys(), event.key) {
			session.warnIfInapplicable(func(b keymap.Binding) bool { return slices.Contains(b.Keys, event.key) })
		}
	}
}

// dispatchKey invokes the first element of keys whose action is bound to pressedKey, and reports whether one exists.
func (s *Session) dispatchKey(keys []Key, pressedKey string) bool {
	keyIndex := slices.IndexFunc(keys, func(k Key) bool { return s.shell.keys.Matches(pressedKey, k.Action) })
	if keyIndex >= 0 {
		s.invokeKey(keys[keyIndex], "")
	}
	return keyIndex >= 0
}

// warnIfInapplicable shows a warning that lists the panes in which the bindings that satisfy isMatch apply.
// It reports whether it showed a warning.
func (s *Session) warnIfInapplicable(isMatch func(keymap.Binding) bool) bool {
	var locations []string
	for _, binding := range s.shell.keys {
		if !isMatch(binding) || binding.Action.IsMovement() {
			continue
		}
		if binding.IsGlobal() || binding.AppliesTo(s.ActiveTab()) {
			s.ShowWarning(fmt.Sprintf("%s (%s) has nothing to act on here; %s lists the keys that apply",
				binding.Keys[0], binding.Action, s.KeyName(keymap.Help)))
			return true
		}
		var tabs []string
		for i, tab := range s.tabs {
			if binding.AppliesTo(tab.Name) {
				tabs = append(tabs, fmt.Sprint(i+1, " ", tab.Name))
			}
		}
		if len(tabs) > 0 {
			locations = append(locations, string(binding.Action)+" is in "+strings.Join(tabs, ", "))
		}
	}
	if len(locations) > 0 {
		s.ShowWarning("Not in this pane: " + strings.Join(locations, "; "))
	}
	return len(locations) > 0
}

func (s *Session) invokeKey(key Key, argument string) {
	switch {
	case key.DisabledReason != "":
		s.ShowWarning(key.DisabledReason)
	case argument == "":
		key.Handler()
	case key.ArgHandler == nil:
		s.ShowWarning(string(key.Action) + " takes no argument")
	default:
		key.ArgHandler(argument)
	}
}

// listActiveKeys returns one Key per applicable action. The pane takes precedence, then the session, then the shell.
func (s *Session) listActiveKeys() []Key {
	return mergeKeys(s.getPaneKeys(), s.getSessionKeys(), s.buildShellKeys())
}

// mergeKeys concatenates lists and keeps only the first Key of each action.
func mergeKeys(lists ...[]Key) []Key {
	seenActions := map[keymap.Action]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(k Key) bool {
		isDuplicate := seenActions[k.Action]
		seenActions[k.Action] = true
		return isDuplicate
	})
}

func (s *Session) getPaneKeys() []Key {
	pane := s.getTopEntry().pane
	if pane != nil {
		return pane.Keys()
	}
	return nil
}

func (s *Session) getSessionKeys() []Key {
	if s.Keys == nil {
		return nil
	}
	return s.Keys()
}

func (s *Session) buildShellKeys() []Key {
	cycleTab := func(delta int) func() {
		return func() { s.selectTab((s.getTabIndex() + delta + len(s.tabs)) % max(1, len(s.tabs))) }
	}
	return []Key{
		{Action: keymap.Back, Handler: s.navigateBack},
		{Action: keymap.NextPane, Handler: cycleTab(1)},
		{Action: keymap.PreviousPane, Handler: cycleTab(-1)},
		{Action: keymap.Refresh, Handler: s.Reload},
		{Action: keymap.Pause, Handler: s.togglePause},
		{Action: keymap.Command, Handler: s.showCommandPrompt},
		{Action: keymap.Help, Handler: s.showHelp},
		{Action: keymap.Quit, Handler: func() { s.confirmLeave("Quit", s.shell.quitProgram) }},
	}
}

func (s *Session) togglePause() {
	s.isPaused = !s.isPaused
	if !s.isPaused {
		s.Reload()
	}
}
