package tui

import (
	"context"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// testEnv drives a Shell without a Bubble Tea program, using a fake clock.
type testEnv struct {
	*Session
	t           *testing.T
	currentTime time.Time
	messages    chan tea.Msg
}

func newTestEnv(t *testing.T) *testEnv {
	env := &testEnv{t: t, currentTime: time.Unix(1e9, 0), messages: make(chan tea.Msg, 1000)}
	shell := newShell(t.Context(), Options{Start: func(s *Session) { env.Session = s }})
	shell.now = func() time.Time { return env.currentTime }
	shell.sendMessage = func(msg tea.Msg) {
		if _, ok := msg.(postedMsg); ok {
			env.messages <- msg
		}
	}
	shell.Init()
	shell.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return env
}

func (env *testEnv) advanceClock(d time.Duration) { env.currentTime = env.currentTime.Add(d) }
func (env *testEnv) deliverMessage()              { env.shell.Update(<-env.messages) }
func (env *testEnv) renderText() string           { return ansi.Strip(env.shell.View().Content) }

// typeKeys advances the clock by interval before each key. Enter, Tab and Esc are given as control characters.
func (env *testEnv) typeKeys(interval time.Duration, keys string) {
	for _, keyCode := range keys {
		key := tea.KeyPressMsg{Code: keyCode}
		if keyCode >= ' ' {
			key.Text = string(keyCode)
		}
		env.advanceClock(interval)
		env.shell.Update(key)
	}
}

func (env *testEnv) pressKeys(keys string) { env.typeKeys(time.Second, keys) }

type stubPane struct {
	title string
	keys  []Key
	ctx   context.Context
}

func (p *stubPane) Show(ctx context.Context) { p.ctx = ctx }
func (p *stubPane) Title() string            { return p.title }
func (p *stubPane) Keys() []Key              { return p.keys }
func (p *stubPane) View(int, int) []Line     { return []Line{Plain.Text("body of " + p.title)} }
func (p *stubPane) newTab() Tab              { return Tab{Name: p.title, Open: func(string) Pane { return p }} }

func newStubTab(title string, keys ...Key) Tab { return (&stubPane{title: title, keys: keys}).newTab() }
