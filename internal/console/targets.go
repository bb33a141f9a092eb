package console

import (
	"context"
	"errors"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
	"bpmtop/keymap"
	"bpmtop/tui"
)

const (
	probeTimeout = 10 * time.Second
	probeTTL     = time.Minute
)

// probeResult is the cached health status of a target.
type probeResult struct {
	line     tui.Line
	probedAt time.Time
	session  *tui.Session
}

// newTargetKey returns the key that opens a menu of all targets with their health status.
func (c *console) newTargetKey(session *tui.Session, currentTarget string) tui.Key {
	targetNames := c.Config.Names()
	switchTarget := func(name string) {
		if _, err := c.Config.Target(name); err != nil {
			session.ShowError(err)
			return
		}
		session.SwitchSession(func(newSession *tui.Session) { c.connectTarget(newSession, name) })
	}
	if len(targetNames) < 2 {
		const reason = "No other target is configured: add one to the config, or see bpmtop init"
		return tui.Key{Action: keymap.Target, DisabledReason: reason}
	}
	showMenu := func() {
		menu := tui.Menu{Title: "Target", InitialIndex: slices.Index(targetNames, currentTarget)}
		for _, name := range targetNames {
			option := tui.Option{Label: name, Handler: func() {}, Note: tui.StaticNote("on screen")}
			if name != currentTarget {
				c.probeTarget(session, c.Config.Targets[name])
				option.Handler = func() { switchTarget(name) }
				option.Note = func() tui.Line { return c.probes[name].line }
			}
			if c.Config.Targets[name].IsProduction() {
				option.Label += " (PROD)"
			}
			menu.Options = append(menu.Options, option)
		}
		session.ShowMenu(menu)
	}
	return tui.Key{
		Action: keymap.Target, Label: "target", Handler: showMenu, ArgHandler: switchTarget,
		Completions: c.Config.Names,
	}
}

// probeTarget updates c.probes for t, unless the result is newer than probeTTL. It does not retry a refused login.
func (c *console) probeTarget(session *tui.Session, t config.Target) {
	lastProbe := c.probes[t.Name]
	if lastProbe.session == session && session.Now().Sub(lastProbe.probedAt) < probeTTL {
		return
	}
	setStatus := func(line tui.Line) { c.probes[t.Name] = probeResult{line, session.Now(), session} }
	if c.loginErrors[t.Name] != nil {
		setStatus(tui.Danger.Text("✗ login refused"))
		return
	}
	setStatus(tui.Dim.Text("checking…"))
	options := target.Options{Password: c.passwords[t.Name]}
	session.Go(func(ctx context.Context) func() {
		status, err := summarizeQueue(ctx, t, options)
		return func() {
			if target.IsLoginError(err) {
				c.loginErrors[t.Name] = err
			}
			switch {
			case target.NeedsPassword(t, err):
				setStatus(tui.Dim.Text("? needs a password"))
			case err != nil:
				setStatus(tui.Danger.Text("✗ " + format.ErrorLine(err)))
			default:
				setStatus(status)
			}
		}
	})
}

func summarizeQueue(ctx context.Context, t config.Target, options target.Options) (tui.Line, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := target.Open(ctx, t, options)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	backlog, err := conn.Source.CountBacklog(ctx, datasource.Scope{})
	var stuckCount int
	for _, group := range backlog {
		if group.Verdict != datasource.InFlight {
			stuckCount += group.Count
		}
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return tui.Plain.Text("● reachable; it has no recovery queue"), nil
	case stuckCount > 0:
		return tui.Warn.Text("! " + format.Count(stuckCount) + " stuck"), err
	case conn.Source.Info().IncompleteQueueReason != "":
		return tui.Warn.Text("? only part of its queue can be read"), err
	default:
		return tui.Success.Text("✓ nothing is stuck"), err
	}
}
