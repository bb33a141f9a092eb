package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"bpmtop/internal/test/benchutil"
	"bpmtop/internal/test/testenv"
)

// session is one benchCase running over SSH.
type session struct {
	benchCase
	*testenv.TerminalDriver
	proxy        *testenv.Proxy
	replyCounter *benchutil.BurstCounter
	pid          int
}

func (s *sshd) openSession(c benchCase) (*session, error) {
	replyCounter := &benchutil.BurstCounter{}
	proxy, err := testenv.NewProxy(s.address, replyCounter.Add)
	if err != nil {
		return nil, err
	}
	pidFile := s.getPath(proxy.Address + ".pid")
	command := fmt.Sprintf("echo $$ > '%s'; LC_ALL=C.UTF-8 exec '%s'", pidFile, strings.Join(c.command, "' '"))
	client := exec.Command("ssh", s.buildClientArgs(proxy.Address, command)...)
	terminal, err := testenv.StartTimedTerminal(client, c.terminalSize)
	if err != nil {
		return nil, err
	}
	openedSession := &session{benchCase: c, TerminalDriver: terminal, proxy: proxy, replyCounter: replyCounter}
	if err := openedSession.openScreen(pidFile); err != nil {
		openedSession.close()
		return nil, err
	}
	return openedSession, nil
}

func (s *session) openScreen(pidFile string) error {
	if _, err := s.WaitForPaint(s.readyText); err != nil {
		return err
	}
	if s.key != "" {
		if _, err := s.MeasureLatency(s.key, s.expectedText); err != nil {
			return err
		}
	}
	pid, err := os.ReadFile(pidFile)
	if err == nil {
		_, err = fmt.Sscan(string(pid), &s.pid)
	}
	return err
}

func (s *session) close() {
	s.Stop()
	s.proxy.Close()
}

// closeConnection kills the client, and returns the time until the remote process exits.
func (s *session) closeConnection() (time.Duration, error) {
	const timeout = 30 * time.Second
	disconnectedAt := time.Now()
	for s.close(); time.Since(disconnectedAt) < timeout; time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(fmt.Sprintf("/proc/%d/exe", s.pid)); err != nil {
			return time.Since(disconnectedAt), nil
		}
	}
	return 0, fmt.Errorf("%s (pid %d) was still running %s after the disconnect", s.name, s.pid, timeout)
}

// measurement is the resource usage of one session.
type measurement struct {
	burstSizes  []int // the size in bytes of each encrypted burst from the server
	cpuFraction float64
	exitLatency time.Duration
}

// measureUsage discards the output for warmUpDuration, and then measures traffic and CPU usage for duration.
func (s *session) measureUsage(warmUpDuration, duration time.Duration) (measurement, error) {
	if _, err := s.ReadScreenAfter(warmUpDuration); err != nil {
		return measurement{}, err
	}
	s.replyCounter.DrainBursts()
	initialCPUTime, err := readCPUTime(s.pid)
	if err != nil {
		return measurement{}, err
	}
	if _, err := s.ReadScreenAfter(duration); err != nil {
		return measurement{}, err
	}
	finalCPUTime, err := readCPUTime(s.pid)
	cpuFraction := float64(finalCPUTime-initialCPUTime) / float64(duration)
	return measurement{burstSizes: s.replyCounter.DrainBursts(), cpuFraction: cpuFraction}, err
}

// readCPUTime sums the run time of pid's threads. Unlike /proc/PID/stat, it includes runs shorter than a clock tick.
func readCPUTime(pid int) (cpuTime time.Duration, err error) {
	statPaths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(statPaths) == 0 {
		return 0, fmt.Errorf("/proc/%d/task/*/schedstat does not exist", pid)
	}
	for _, statPath := range statPaths {
		var runTime time.Duration
		statContent, err := os.ReadFile(statPath)
		if err == nil {
			_, err = fmt.Sscan(string(statContent), &runTime)
		}
		if err != nil {
			return 0, err
		}
		cpuTime += runTime
	}
	return cpuTime, nil
}
