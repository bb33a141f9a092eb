// Package console assembles the terminal console: the session of a target, its header and its tabs.
package console

import (
	"context"
	"io"
	"os"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"bpmtop/actions/inject"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/config"
	"bpmtop/internal/target"
	"bpmtop/keymap"
	"bpmtop/tui"
)

// asciiEnv overrides the character set detected from the locale: 1 for ASCII, 0 for Unicode.
const asciiEnv = "BPMTOP_ASCII"

// Options holds the configuration, key bindings and terminal streams that Run uses.
type Options struct {
	Config        config.Config
	InitialTarget string // a key of Config.Targets
	Keys          keymap.Map
	Zone          *time.Location // the display time zone; nil selects the engine's
	// InitialSelection returns the scope and window of a new session, with dates interpreted in zone.
	InitialSelection func(zone *time.Location) monitor.Selection
	// ExtraGuards protects the config file's targets from load runs if Config was not loaded from that file.
	ExtraGuards inject.Guards
	Input       io.Reader
	Output      io.Writer
}

// console holds the state that persists across sessions. Only the UI goroutine accesses it.
type console struct {
	Options
	passwords   map[string]string      // passwords that the user entered, keyed by target name
	loginErrors map[string]error       // keyed by target name; only the user retries a failed login
	probes      map[string]probeResult // health check results, keyed by target name
	connection  *target.Connection     // connection of the current session; nil while connecting
	connectErr  error                  // error of the last attempt to open the current target
}

// Run shows the console until the user quits or ctx is canceled. If the current target could not be opened,
// it returns that error.
func Run(ctx context.Context, options Options) error {
	c := &console{
		Options: options, passwords: map[string]string{}, loginErrors: map[string]error{},
		probes: map[string]probeResult{},
	}
	startSession := func(s *tui.Session) { c.connectTarget(s, c.InitialTarget) }
	shellOptions := tui.Options{Keys: c.Keys, Capabilities: detectCapabilities(), Start: startSession}
	err := tui.Run(ctx, shellOptions, tea.WithInput(c.Input), tea.WithOutput(c.Output), tea.WithoutSignalHandler())
	if err != nil {
		return err
	}
	return c.connectErr
}

func detectCapabilities() tui.Capabilities {
	capabilities := tui.DetectCapabilities(os.Getenv)
	if isASCII, err := strconv.ParseBool(os.Getenv(asciiEnv)); err == nil {
		capabilities.ASCII = isASCII
	}
	return capabilities
}

// newHeader returns the header fields that are known without a connection to t.
func newHeader(t config.Target) tui.Header {
	return tui.Header{Target: t.Name, Demo: t.Demo, Production: t.IsProduction(), ReadOnly: !t.Writable}
}
