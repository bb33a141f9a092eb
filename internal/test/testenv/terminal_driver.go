package testenv

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"charm.land/cvt"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"bpmtop/internal/test/testenv/proc"
)

// TerminalSize holds the width and height of a terminal, in character cells.
type TerminalSize struct{ Width, Height int }

func (s TerminalSize) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

func (s TerminalSize) toWinsize() *pty.Winsize {
	return &pty.Winsize{Cols: uint16(s.Width), Rows: uint16(s.Height)}
}

// TerminalDriver runs a program in a terminal emulator. Tests use it through Terminal.
type TerminalDriver struct {
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{}

	mu             sync.Mutex
	emulator       *cvt.Emulator
	changedModes   map[ansi.Mode]bool
	cachedScreen   string // empty if outdated
	lastOutputTime time.Time
	onOutput       func() // called with mu held, after each chunk is rendered
}

type outputChunk struct {
	payload  []byte
	readTime time.Time
}

// StartTimedTerminal starts cmd with terminalSize, for a benchmark. It does not respond to terminal queries, and
// it queues timestamped output, so that the emulator neither blocks cmd nor increases a measured time.
func StartTimedTerminal(cmd *exec.Cmd, terminalSize TerminalSize) (*TerminalDriver, error) {
	driver, err := startDriver(cmd, terminalSize, 1000)
	if err == nil {
		go driver.forwardInput(io.Discard)
	}
	return driver, err
}

func startDriver(cmd *exec.Cmd, terminalSize TerminalSize, queueLength int) (*TerminalDriver, error) {
	if cmd.Env == nil {
		cmd.Env = append(os.Environ(), "TERM=xterm-256color", "LC_ALL=C.UTF-8", "NO_COLOR=")
	}
	file, err := pty.StartWithSize(cmd, terminalSize.toWinsize())
	if err != nil {
		return nil, err
	}
	terminalDriver := &TerminalDriver{cmd: cmd, pty: file, exited: make(chan struct{})}
	chunks := make(chan outputChunk, queueLength)
	go terminalDriver.readOutput(chunks)
	terminalDriver.emulator = cvt.NewEmulator(terminalSize.Width, terminalSize.Height)
	terminalDriver.trackModes()
	go terminalDriver.renderOutput(chunks)
	return terminalDriver, nil
}

// forwardInput copies keys and query replies to destination. The emulator blocks until they are read, so they are
// discarded after the program exits.
func (d *TerminalDriver) forwardInput(destination io.Writer) {
	_, _ = io.Copy(destination, d.emulator)
	_, _ = io.Copy(io.Discard, d.emulator)
}

func (d *TerminalDriver) readOutput(chunks chan<- outputChunk) {
	defer close(chunks)
	buffer := make([]byte, 32<<10)
	for {
		byteCount, err := d.pty.Read(buffer)
		if err != nil {
			return
		}
		chunks <- outputChunk{readTime: time.Now(), payload: bytes.Clone(buffer[:byteCount])}
	}
}

func (d *TerminalDriver) renderOutput(chunks <-chan outputChunk) {
	defer close(d.exited)
	for chunk := range chunks {
		d.withLock(func() {
			_, _ = d.emulator.Write(chunk.payload)
			d.cachedScreen, d.lastOutputTime = "", chunk.readTime
			if d.onOutput != nil {
				d.onOutput()
			}
		})
	}
	_ = d.cmd.Wait() // cmd.ProcessState has the status
}

func (d *TerminalDriver) withLock(callback func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	callback()
}

// PID returns the process id of the program.
func (d *TerminalDriver) PID() int { return d.cmd.Process.Pid }

// Stop kills the program's process group, since a child under nohup would keep the terminal open.
func (d *TerminalDriver) Stop() {
	_ = proc.KillGroup(d.cmd.Process)
	_ = d.pty.Close()
	<-d.exited
	_ = d.emulator.Close()
}

// Screen returns the text on the screen.
func (d *TerminalDriver) Screen() (screenText string) {
	d.withLock(func() {
		if d.cachedScreen == "" {
			d.cachedScreen = d.emulator.String()
		}
		screenText = d.cachedScreen
	})
	return screenText
}

// ReadScreenAfter returns the screen after delay, or an error if the program exits first.
func (d *TerminalDriver) ReadScreenAfter(delay time.Duration) (string, error) {
	select {
	case <-d.exited:
		return "", fmt.Errorf("the program exited:\n%s", d.Screen())
	case <-time.After(delay):
		return d.Screen(), nil
	}
}

// WaitForPaint waits until the screen contains expectedText, and returns the read time of the output that rendered it.
// If the screen already contains expectedText, it returns the read time of the latest output.
func (d *TerminalDriver) WaitForPaint(expectedText string) (time.Time, error) {
	paintTimes := d.watchOutput(expectedText)
	d.withLock(func() {
		if d.onOutput != nil {
			d.onOutput()
		}
	})
	return d.receivePaintTime(paintTimes, expectedText)
}

// MeasureLatency writes the raw bytes input, and returns the time to the first output after which the screen
// contains expectedText.
func (d *TerminalDriver) MeasureLatency(input, expectedText string) (time.Duration, error) {
	paintTimes := d.watchOutput(expectedText)
	sendTime := time.Now()
	if _, err := d.pty.WriteString(input); err != nil {
		return 0, err
	}
	paintTime, err := d.receivePaintTime(paintTimes, expectedText)
	return paintTime.Sub(sendTime), err
}

func (d *TerminalDriver) watchOutput(expectedText string) <-chan time.Time {
	paintTimes := make(chan time.Time, 1)
	d.withLock(func() {
		d.onOutput = func() {
			if strings.Contains(d.emulator.String(), expectedText) {
				paintTimes <- d.lastOutputTime
				d.onOutput = nil
			}
		}
	})
	return paintTimes
}

func (d *TerminalDriver) receivePaintTime(paintTimes <-chan time.Time, expectedText string) (time.Time, error) {
	select {
	case paintTime := <-paintTimes:
		return paintTime, nil
	case <-d.exited:
		if len(paintTimes) > 0 {
			return <-paintTimes, nil
		}
		return time.Time{}, fmt.Errorf("the program exited before showing %q:\n%s", expectedText, d.Screen())
	case <-time.After(WaitTimeout):
		return time.Time{}, fmt.Errorf("timeout after %s waiting for %q:\n%s", WaitTimeout, expectedText, d.Screen())
	}
}
