package tui

import (
	"context"
	"image/color"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/keymap"
)

func TestEnterPushesAndEscPopsAPane(t *testing.T) {
	env := newTestEnv(t)
	firstPane, secondPane, childPane := &stubPane{title: "One"}, &stubPane{title: "Two"}, &stubPane{title: "Below"}
	secondPane.keys = []Key{{Action: keymap.Open, Handler: func() { env.Push("", childPane) }}}
	env.SetTabs(firstPane.newTab(), secondPane.newTab())

	env.pressKeys("2\r")
	assert.Contains(t, env.renderText(), "Two › Below")
	require.Error(t, secondPane.ctx.Err(), "the context of a hidden pane is cancelled")
	env.pressKeys("\x1b")
	assert.Contains(t, env.renderText(), "body of Two")
	require.NoError(t, secondPane.ctx.Err())
	env.pressKeys("\t")
	assert.Contains(t, env.renderText(), "body of One")
	env.pressKeys(":tw\r")
	assert.Contains(t, env.renderText(), "body of Two")
}

func TestTabRequestedWhileConnectingOpensAfterSetTabs(t *testing.T) {
	env := newTestEnv(t)
	env.SetTabs(newStubTab("connecting"))
	env.pressKeys("2")
	assert.Contains(t, env.renderText(), "Pane 2 opens once")
	env.SetTabs(newStubTab("first"), newStubTab("second"), newStubTab("third"))
	assert.Contains(t, env.renderText(), "body of second")
	assert.NotContains(t, env.renderText(), "opens once")
}

func TestDisabledKeyShowsItsReason(t *testing.T) {
	env := newTestEnv(t)
	keys := []Key{{Action: keymap.Cancel, DisabledReason: "the target is read-only"}}
	env.SetTabs(newStubTab("One", keys...))
	assert.Contains(t, env.renderText(), "c (cancel)")
	for _, keys := range []string{"c", ":cancel\r", "?"} {
		env.pressKeys(keys)
		assert.Contains(t, env.renderText(), "the target is read-only", keys)
	}
}

func TestSessionKeysAreVisibleWhenFooterIsFull(t *testing.T) {
	env, longLabel := newTestEnv(t), strings.Repeat("x", 70)
	env.Keys = func() []Key {
		return []Key{{Action: keymap.Target, Label: "target", DisabledReason: "no other"}, {Action: keymap.Note}}
	}
	keys := []Key{{Action: keymap.Sort}, {Action: keymap.Open, Label: longLabel}}
	env.SetTabs(newStubTab("One", keys...))
	assert.Regexp(t, `One +N hand-over  : command .*\n enter `+longLabel+` *$`, env.renderText())
	assert.Contains(t, env.renderFooter(120).String(), longLabel+"  o sort  P pause view")
}

func TestArrowKeyIsShownByNameInASCII(t *testing.T) {
	env := newTestEnv(t)
	env.SetTabs(newStubTab("One", Key{Action: keymap.Left, Label: "fold"}))
	assert.Contains(t, env.renderFooter(80).String(), "← fold")
	env.shell.capabilities.ASCII = true
	assert.Contains(t, env.renderFooter(80).String(), "left fold")
}

func TestInapplicableKeyListsItsPanes(t *testing.T) {
	env := newTestEnv(t)
	env.SetTabs(newStubTab("Overview"), newStubTab("Tree"), newStubTab("Inject"))
	for keys, expected := range map[string]string{
		"r":           "recover is in 2 Tree",
		":recover\r":  "recover is in 2 Tree",
		"s":           "suspend is in 2 Tree; start is in 3 Inject",
		"d":           "d (detail) has nothing to act on here",
		"z":           "z (zoom) has nothing to act on here",
		":nonsense\r": "No command nonsense",
	} {
		env.pressKeys(keys)
		assert.Contains(t, env.renderText(), expected)
	}
	env.pressKeys("j")
	assert.NotContains(t, env.renderText(), "!")
}

func TestEveryTabHasANameAtEightyColumns(t *testing.T) {
	env := newTestEnv(t)
	var tabs []Tab
	for name := range strings.FieldsSeq("Overview Instances Tree Recovery Tasks Inject Trail Stats Events") {
		tabs = append(tabs, newStubTab(name))
	}
	badgeText := "(159)"
	tabs[3].Badge = func() Line { return Warn.Text(badgeText) }
	env.SetTabs(tabs...)
	assert.Equal(t, " 1Overview 2Instances 3Tree 4Recovery (159) 5Tasks 6Inject 7Trail 8Stats 9Events",
		env.renderTabBar(80).String())
	assert.Contains(t, env.renderTabBar(120).String(), " 8 Stats  9 Events ")
	badgeText = "(1,000,000)"
	assert.Equal(t, " 1Overview 2Insta… 3Tree 4Recov… (1,000,000) 5Tasks 6Inject 7Trail 8Stats 9Events",
		env.renderTabBar(81).String())
}

func TestCopySetsClipboardAndShowsStatus(t *testing.T) {
	env := newTestEnv(t)
	env.CopyToClipboard("4229036")
	_, command := env.shell.Update(repaintMsg{})
	assert.Equal(t, tea.SetClipboard("4229036")(), command())
	assert.Contains(t, env.renderText(), "Copied: 4229036")
}

func TestCommandsCompleteTheirArgument(t *testing.T) {
	env, actualArgument := newTestEnv(t), ""
	windowKey := Key{
		Action:      keymap.Window,
		ArgHandler:  func(s string) { actualArgument = s },
		Completions: func() []string { return []string{"1h", "7d"} },
	}
	env.SetTabs(newStubTab("One", windowKey))
	env.pressKeys(":wi\t 7\t\r")
	assert.Equal(t, "7d", actualArgument)
}

func TestSwitchSessionDiscardsResultsAndDialogs(t *testing.T) {
	env, isApplied := newTestEnv(t), false
	env.Go(func(context.Context) func() { return func() { isApplied = true } })
	env.ShowConfirm(Confirm{Title: "Purge the old target?"})
	env.SwitchSession(func(s *Session) { s.SetTabs(newStubTab("New")) })
	env.deliverMessage()
	assert.False(t, isApplied)
	require.Error(t, env.Context().Err())
	assert.NotContains(t, env.renderText(), "old target")
}

func TestQuitRequiresConfirmationDuringTrackedWork(t *testing.T) {
	env := newTestEnv(t)
	env.GoTracked("A load run", func(ctx context.Context) func() { <-ctx.Done(); return nil })
	env.pressKeys("q")
	assert.Contains(t, env.renderText(), "A load run is still in progress")
}

func TestBackgroundColourSelectsThePalette(t *testing.T) {
	env := newTestEnv(t)
	assert.Contains(t, env.shell.View().Content, "38;5;32")
	env.shell.Update(tea.BackgroundColorMsg{Color: color.Black})
	assert.Contains(t, env.shell.View().Content, "38;5;75")
	env.shell.Update(tea.BackgroundColorMsg{Color: color.White})
	assert.Contains(t, env.shell.View().Content, "38;5;25")
}
