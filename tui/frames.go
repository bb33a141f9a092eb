package tui

import (
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
)

const (
	// framesPerSecond matches the key auto-repeat rate. A single key is rendered immediately, unless it arrives within
	// one frame of the previous key. Each frame runs Bubble Tea's frame timer for 500 ms, so a higher rate costs CPU.
	framesPerSecond = 30
	redrawDelay     = 100 * time.Millisecond
	// A tick refreshes the displayed ages. The interval doubles if the frame is unchanged, and input resets it.
	minTickInterval, maxTickInterval = time.Second, 4 * time.Second
)

// frameScheduler decides when to render, to minimise the CPU use of an idle console.
type frameScheduler struct {
	frameText     string
	isRendered    bool // filterMessage has already rendered content for the current message
	tickTimer     *time.Timer
	tickInterval  time.Duration
	redrawPending atomic.Bool
}

type (
	tickMsg     struct{}
	repaintMsg  struct{}
	renderedMsg struct{}
)

// filterMessage is the tea.WithFilter hook. It handles the shell's internal messages and renders the screen. It returns
// nil if the content is unchanged and no command is pending, since any message that reaches Bubble Tea runs its frame
// timer for 500 ms. Other messages are returned unchanged.
func (s *Shell) filterMessage(_ tea.Model, msg tea.Msg) tea.Msg {
	switch msg.(type) {
	case tickMsg, repaintMsg, postedMsg:
	default:
		return msg
	}
	s.handleMessage(msg)
	previousContent := s.frameText
	s.renderContent()
	hasChanged := s.frameText != previousContent
	_, isTick := msg.(tickMsg)
	if isTick && hasChanged {
		s.scheduleTick(minTickInterval)
	} else if isTick {
		s.scheduleTick(min(2*s.tickInterval, maxTickInterval))
	}
	s.isRendered = hasChanged || len(s.commands) > 0
	if s.isRendered {
		return renderedMsg{}
	}
	return nil
}

func (s *Shell) scheduleTick(tickInterval time.Duration) {
	s.tickInterval = tickInterval
	s.tickTimer.Reset(tickInterval)
}

func (s *Shell) renderContent() {
	if s.session != nil {
		s.frameText = s.theme.renderFrame(s.session.renderScreen(s.width, s.height))
	}
}

// View implements tea.Model. It renders the screen, unless filterMessage just did, and restarts the tick timer.
func (s *Shell) View() tea.View {
	if !s.isRendered {
		s.renderContent()
		s.tickInterval = minTickInterval
	}
	s.isRendered = false
	s.scheduleTick(s.tickInterval)
	return tea.View{AltScreen: true, Content: s.frameText}
}

// scheduleRedraw sends a repaintMsg after redrawDelay. Calls during that delay are coalesced.
func (s *Shell) scheduleRedraw() {
	if s.redrawPending.CompareAndSwap(false, true) {
		time.AfterFunc(redrawDelay, func() {
			s.redrawPending.Store(false)
			s.sendMessage(repaintMsg{})
		})
	}
}
