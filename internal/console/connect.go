package console

import (
	"context"
	"errors"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
	"bpmtop/keymap"
	"bpmtop/tui"
)

const reconnectInterval = 5 * time.Second

// connectPane displays the connection progress or error until the target is open.
type connectPane struct {
	*console
	session    *tui.Session
	targetName string
	startedAt  time.Time // start time of the current attempt; zero if none is running
	retryAt    time.Time
	progress   target.ImportProgress
}

// connectTarget initialises session s and starts connecting to the target called name.
func (c *console) connectTarget(s *tui.Session, name string) {
	p := &connectPane{console: c, session: s, targetName: name}
	c.connectErr = nil
	previousConnection := c.connection
	if previousConnection != nil {
		c.loginErrors[previousConnection.Target.Name] = previousConnection.LoginError()
		c.connection = nil
	}
	s.Header = func() tui.Header { return newHeader(c.Config.Targets[name]) }
	s.Keys = func() []tui.Key { return []tui.Key{c.newTargetKey(s, name)} }
	s.SetTabs(tui.Tab{Name: "Overview", Open: func(string) tui.Pane { return p }})
	if loginErr := c.loginErrors[name]; loginErr != nil {
		p.handleError(loginErr)
	} else {
		p.startAttempt()
	}
}

func (p *connectPane) startAttempt() {
	if !p.startedAt.IsZero() {
		return
	}
	p.startedAt, p.retryAt = p.session.Now(), time.Time{}
	targetConfig := p.Config.Targets[p.targetName]
	options := target.Options{Password: p.passwords[p.targetName], Follow: true}
	options.Progress = func(progress datasource.Progress) {
		p.progress.Update(progress)
		p.session.Redraw()
	}
	p.session.Go(func(ctx context.Context) func() {
		conn, err := target.Open(ctx, targetConfig, options)
		if err != nil {
			return func() { p.handleError(err) }
		}
		executor, err := conn.NewExecutor(ctx)
		if err != nil {
			_ = conn.Close() // the NewExecutor error takes precedence
			return func() { p.handleError(err) }
		}
		p.session.AddCleanup(func() { _ = conn.Close() }) // no transaction is open during cleanup
		return func() {
			p.connectErr = nil
			p.connection = conn
			delete(p.loginErrors, p.targetName)
			p.openTabs(p.session, conn, executor)
		}
	})
}

// handleError retries automatically only if the target is unreachable: retrying a refused login can lock the account.
func (p *connectPane) handleError(err error) {
	p.startedAt, p.connectErr = time.Time{}, err
	zoneErr, needsZone := errors.AsType[*target.ZoneError](err)
	switch {
	case needsZone:
		p.promptZone(zoneErr)
	case target.IsLoginError(err):
		p.loginErrors[p.targetName] = err
		if target.NeedsPassword(p.Config.Targets[p.targetName], err) {
			p.promptPassword()
		}
	case target.IsUnavailable(err):
		retryAt := p.session.Now().Add(reconnectInterval)
		p.retryAt = retryAt
		time.AfterFunc(reconnectInterval, func() {
			p.session.Post(func() {
				if p.retryAt.Equal(retryAt) {
					p.startAttempt()
				}
			})
		})
	}
}

func (p *connectPane) promptZone(zoneErr *target.ZoneError) {
	promptText := "It must be given, because " + zoneErr.DescribeEvidence() +
		". A wrong zone makes healthy messages look hours old."
	const hint = "That of the engine's JVM, such as Europe/Berlin. Set engine_zone in the config to skip this."
	p.session.ShowForm(tui.Form{
		Title:  "Which time zone does the engine run in?",
		Text:   []tui.Paragraph{{Text: promptText}},
		Fields: []tui.Field{{Label: "Zone", Value: zoneErr.SuggestedZone, Hint: hint}},
		Submit: func(values []string) error {
			targetConfig := p.Config.Targets[p.targetName]
			err := targetConfig.EngineZone.Set(values[0])
			if err == nil {
				p.Config.Targets[p.targetName] = targetConfig
				p.startAttempt()
			}
			return err
		},
	})
}

func (p *connectPane) promptPassword() {
	var text []tui.Paragraph
	if p.passwords[p.targetName] != "" {
		const warning = "✗ That password was refused. More wrong ones may lock the account."
		text = []tui.Paragraph{{Style: tui.Danger, Text: warning}}
	}
	p.session.ShowForm(tui.Form{
		Title: "Password for " + p.targetName, Text: text, Fields: []tui.Field{{Label: "Password", IsSecret: true}},
		Submit: func(values []string) error {
			if values[0] == "" {
				return errors.New("the database password is required: enter it, or press esc")
			}
			p.passwords[p.targetName] = values[0]
			p.startAttempt()
			return nil
		},
	})
}

func (*connectPane) Show(context.Context) {}
func (*connectPane) Title() string        { return "" }

func (p *connectPane) Keys() []tui.Key {
	retryKey := tui.Key{Action: keymap.Refresh, Label: "try again", Handler: p.startAttempt}
	if target.NeedsPassword(p.Config.Targets[p.targetName], p.connectErr) {
		retryKey.Handler = p.promptPassword
	}
	return []tui.Key{retryKey.DisabledIf(!p.startedAt.IsZero(), "It is connecting")}
}

func (p *connectPane) View(width, height int) []tui.Line {
	style, headline, hint := tui.Dim, "Connecting to "+p.targetName+"…", ""
	progress, elapsed := p.progress.String(), p.session.Now().Sub(p.startedAt)
	if progress != "" {
		headline = progress
	} else if !p.startedAt.IsZero() && elapsed >= 2*time.Second {
		hint = "No answer for " + format.Age(elapsed) + "."
	}
	if p.connectErr != nil && (p.startedAt.IsZero() || target.IsUnavailable(p.connectErr)) {
		style, headline, hint = tui.Danger, "✗ "+format.ErrorLine(p.connectErr), "It tries again by itself."
		if p.startedAt.IsZero() && p.retryAt.IsZero() {
			hint = p.session.KeyName(keymap.Refresh) + " tries again, and " + p.session.KeyName(keymap.Quit) + " quits."
		}
	}
	innerWidth, innerHeight := tui.InnerSize(width, height)
	return tui.Box{}.Render(tui.RenderNotice(style, headline, hint, innerWidth, innerHeight), width, height)
}
