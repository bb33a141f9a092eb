package tui

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"bpmtop/keymap"
)

const shutdownTimeout = 20 * time.Second

// Options holds the key bindings, terminal capabilities and session initialiser that Run uses.
type Options struct {
	Keys         keymap.Map
	Capabilities Capabilities
	// Start initialises the first session. It must not block.
	Start func(*Session)
}

// Shell implements tea.Model. It dispatches input to the current Session and renders that session's screen.
type Shell struct {
	ctx           context.Context
	keys          keymap.Map
	capabilities  Capabilities
	theme         theme
	initSession   func(*Session)
	session       *Session
	width, height int
	commands      []tea.Cmd
	lastInput     inputEvent
	panicErr      error
	frameScheduler

	now         func() time.Time
	sendMessage func(tea.Msg)
	workGroup   sync.WaitGroup
	// pendingCleanups is read-locked once per AddCleanup function that has not run. Unlike WaitGroup.Add,
	// RLock may be called concurrently with the wait.
	pendingCleanups sync.RWMutex
}

type (
	postedMsg struct {
		session     *Session
		applyResult func()
	}
	panicMsg struct{ err error }
)

// Run runs the console until the user quits or ctx is done. It then waits up to shutdownTimeout for tracked work
// and cleanups.
func Run(ctx context.Context, options Options, programOptions ...tea.ProgramOption) error {
	programCtx, cancel := context.WithCancel(ctx)
	shell := newShell(programCtx, options)
	programOptions = append(programOptions,
		tea.WithContext(programCtx), tea.WithFPS(framesPerSecond), tea.WithFilter(shell.filterMessage))
	if options.Capabilities.NoColour {
		programOptions = append(programOptions, tea.WithColorProfile(colorprofile.ASCII))
	}
	program := tea.NewProgram(shell, programOptions...)
	shell.sendMessage = program.Send
	_, err := program.Run()
	cancel()
	shell.tickTimer.Stop()
	shell.waitForShutdown()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	return errors.Join(err, shell.panicErr)
}

func newShell(ctx context.Context, options Options) *Shell {
	shell := &Shell{
		ctx: ctx, keys: options.Keys, capabilities: options.Capabilities, initSession: options.Start,
		theme: newTheme(options.Capabilities, defaultPalette), now: time.Now,
	}
	shell.tickTimer = time.AfterFunc(math.MaxInt64, func() { shell.sendMessage(tickMsg{}) }) // View resets the timer
	if shell.keys == nil {
		shell.keys = keymap.Default()
	}
	return shell
}

func (s *Shell) waitForShutdown() {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	go func() {
		s.workGroup.Wait()
		s.pendingCleanups.Lock()
		defer s.pendingCleanups.Unlock()
		cancel()
	}()
	<-ctx.Done()
}

func (s *Shell) startSession(initSession func(*Session)) {
	if s.session != nil {
		s.session.cancel()
	}
	s.session = &Session{shell: s}
	s.session.ctx, s.session.cancel = context.WithCancel(s.ctx)
	initSession(s.session)
}

// startGoroutine runs task on a new goroutine. A panic in task quits the program, which restores the terminal.
func (s *Shell) startGoroutine(task func()) {
	go func() {
		defer func() {
			panicValue := recover()
			if panicValue != nil {
				s.sendMessage(panicMsg{fmt.Errorf("panic: %v\n%s", panicValue, debug.Stack())})
			}
		}()
		task()
	}()
}

// Init starts the first session and, if colour is enabled, queries the terminal's background colour.
func (s *Shell) Init() tea.Cmd {
	s.startSession(s.initSession)
	if s.capabilities.NoColour {
		return nil
	}
	return tea.RequestBackgroundColor
}

// Update handles msg and returns the queued commands as one batch. It implements tea.Model.
func (s *Shell) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	s.handleMessage(msg)
	commands := s.commands
	s.commands = nil
	return s, tea.Batch(commands...)
}

func (s *Shell) handleMessage(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		s.width, s.height = msg.Width, msg.Height
	case tea.BackgroundColorMsg:
		colours := lightPalette
		if msg.IsDark() {
			colours = darkPalette
		}
		s.theme = newTheme(s.capabilities, colours)
	case tea.KeyPressMsg:
		s.handleInput(inputEvent{msg: msg, key: msg.String(), isRepeat: msg.IsRepeat})
	case tea.PasteMsg:
		s.handleInput(inputEvent{msg: msg, isPaste: true})
	case postedMsg:
		if msg.session == s.session && msg.applyResult != nil {
			msg.applyResult()
		}
	case panicMsg:
		s.panicErr = msg.err
		s.quitProgram()
	}
}

func (s *Shell) quitProgram() { s.commands = append(s.commands, tea.Quit) }
