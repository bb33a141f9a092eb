package testenv

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// Terminal wraps a TerminalDriver for a test. If a wait times out, it fails the test and prints the screen.
type Terminal struct {
	*TerminalDriver
	t testing.TB
}

// StartTerminal starts cmd on a terminal of width by height cells, and kills it when the test ends.
// If cmd.Env is nil, cmd inherits the environment, with TERM=xterm-256color, UTF-8 and colour.
func StartTerminal(t testing.TB, cmd *exec.Cmd, width, height int) *Terminal {
	t.Helper()
	requireUnix(t)
	driver, err := startDriver(cmd, TerminalSize{width, height}, 0)
	require.NoError(t, err)
	go driver.forwardInput(driver.pty)
	t.Cleanup(driver.Stop)
	return &Terminal{driver, t}
}

// Type sends text as key presses.
func (term *Terminal) Type(text string) { term.withLock(func() { term.emulator.SendText(text) }) }

// Paste sends text as a paste, bracketed if the program enabled that mode.
func (term *Terminal) Paste(text string) { term.withLock(func() { term.emulator.Paste(text) }) }

// Press sends keys by their Bubble Tea names: "q", "enter", "shift+tab", "ctrl+c".
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	for _, name := range keys {
		key, ok := parseKey(name)
		require.True(term.t, ok, "unknown key %q", name)
		if name == "esc" {
			term.Type(escapeSequence)
		} else {
			term.withLock(func() { term.emulator.SendKey(key) })
		}
	}
}

// Resize sets the terminal size to width by height cells.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.withLock(func() { term.emulator.Resize(width, height); term.cachedScreen = "" })
	require.NoError(term.t, pty.Setsize(term.pty, TerminalSize{width, height}.toWinsize()))
}

// StyledScreen returns the screen with its colours as escape codes.
func (term *Terminal) StyledScreen() (screenText string) {
	term.withLock(func() { screenText = term.emulator.Render() })
	return screenText
}

// WaitUntil waits for a screen that satisfies condition, and returns it. It fails if the program exits first.
func (term *Terminal) WaitUntil(description string, condition func(screen string) bool) (screen string) {
	term.t.Helper()
	isSatisfied := false
	WaitUntil(term.t, description, func() bool {
		hadExited := term.hasExited() // before Screen, so that the final output is checked
		screen = term.Screen()
		isSatisfied = condition(screen)
		return isSatisfied || hadExited
	}, term.Screen)
	if !isSatisfied {
		term.t.Fatalf("the program exited during the wait for %s:\n%s", description, screen)
	}
	return screen
}

// WaitFor waits until one screen contains all substrings, and returns it.
func (term *Terminal) WaitFor(substrings ...string) string {
	term.t.Helper()
	return term.WaitUntil(strings.Join(substrings, " and "), func(screen string) bool {
		return !slices.ContainsFunc(substrings, func(text string) bool { return !strings.Contains(screen, text) })
	})
}

// WaitForAbsence waits until the screen does not contain text.
func (term *Terminal) WaitForAbsence(text string) {
	term.t.Helper()
	term.WaitUntil("the absence of "+text, func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitForMatch waits until the regular expression pattern matches, and returns the match and its groups.
func (term *Terminal) WaitForMatch(pattern string) []string {
	term.t.Helper()
	expression := regexp.MustCompile(pattern)
	return expression.FindStringSubmatch(term.WaitUntil(pattern, expression.MatchString))
}

// WaitForExit returns the program's exit status, or -1 if a signal terminated it.
func (term *Terminal) WaitForExit() int {
	term.t.Helper()
	WaitUntil(term.t, "the program to exit", term.hasExited, term.Screen)
	return term.cmd.ProcessState.ExitCode()
}

func (term *Terminal) hasExited() bool {
	select {
	case <-term.exited:
		return true
	default:
		return false
	}
}
