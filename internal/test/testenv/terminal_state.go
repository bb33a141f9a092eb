package testenv

import (
	"os"

	"charm.land/cvt"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	xterm "golang.org/x/term"
)

// trackModes records in changedModes which terminal modes differ from their defaults.
func (d *TerminalDriver) trackModes() {
	d.changedModes = map[ansi.Mode]bool{}
	d.emulator.SetCallbacks(cvt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { d.changedModes[mode] = !isEnabledByDefault(mode) },
		DisableMode: func(mode ansi.Mode) { d.changedModes[mode] = isEnabledByDefault(mode) },
	})
}

func isEnabledByDefault(mode ansi.Mode) bool {
	return mode == ansi.ModeTextCursorEnable || mode == ansi.ModeAutoWrap
}

// Signal sends signal to the program, and fails the test on an error.
func (term *Terminal) Signal(signal os.Signal) {
	term.t.Helper()
	require.NoError(term.t, term.cmd.Process.Signal(signal))
}

// HangUp closes the PTY to simulate an SSH disconnect. It takes effect when the program next writes output.
func (term *Terminal) HangUp() { _ = term.pty.Close() }

// IsRestored reports whether the screen buffer, cursor, modes and line discipline are in their default state.
func (term *Terminal) IsRestored() bool {
	term.t.Helper()
	referencePTY, referenceTTY, err := pty.Open()
	require.NoError(term.t, err)
	defer referencePTY.Close()
	defer referenceTTY.Close()
	isRestored := *term.readLineDiscipline(referencePTY) == *term.readLineDiscipline(term.pty)
	term.withLock(func() {
		for _, isChanged := range term.changedModes {
			isRestored = isRestored && !isChanged
		}
	})
	return isRestored
}

func (term *Terminal) readLineDiscipline(file *os.File) (state *xterm.State) {
	rawConn, err := file.SyscallConn()
	require.NoError(term.t, err)
	require.NoError(term.t, rawConn.Control(func(fd uintptr) { state, err = xterm.GetState(int(fd)) }))
	require.NoError(term.t, err)
	return state
}
