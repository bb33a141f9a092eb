// Package proc runs servers that stop when their parent process exits, even if it is killed.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"
)

// supervisorScript runs a server and signals it when stdin yields a line or EOF. EOF occurs when the parent exits.
const supervisorScript = `
fallback=$1; shift
exec 4<&0
"$@" </dev/null 4<&- & server=$!
{ read -r signal <&4; kill -s "${signal:-$fallback}" $server; } & watcher=$!
wait $server
kill $watcher 2>/dev/null
`

// Spec holds the parameters of Start.
type Spec struct {
	Args []string
	Dir  string
	// Log is the file that the server's output is appended to.
	Log string
	// User is the account to run as; nil is the current user.
	User *User
	// OrphanSignal, such as "KILL", is sent to the server when the parent process exits.
	OrphanSignal string
}

// Server is a handle to a server process that Start has started.
type Server struct {
	logPath    string
	signalPipe io.WriteCloser
	done       chan struct{}
}

// Start starts the server that spec describes. It does not wait until the server is ready.
func Start(spec Spec) (*Server, error) {
	tempRoot, err := getTempRoot()
	if err != nil {
		return nil, err
	}
	logFile, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	args := append([]string{"-c", supervisorScript, "bpmtop-supervisor", spec.OrphanSignal}, spec.Args...)
	cmd := exec.Command("sh", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Dir, logFile, logFile
	cmd.ExtraFiles = []*os.File{tempRoot.lease}
	Detach(cmd, spec.User)
	signalPipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	server := &Server{logPath: spec.Log, signalPipe: signalPipe, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(server.done)
	}()
	return server, nil
}

// Stop sends signal, such as "TERM", and waits for the server to exit.
func (s *Server) Stop(signal string) {
	_, _ = fmt.Fprintln(s.signalPipe, signal) // fails only if the server has exited
	<-s.done
}

// WaitUntilReady polls until checkReady returns nil. If the server exits or ctx is done, the error includes the log.
func (s *Server) WaitUntilReady(ctx context.Context, checkReady func(context.Context) error) error {
	for {
		err := checkReady(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-s.done:
			return fmt.Errorf("the server exited during startup:\n%s", s.readLogTail())
		case <-ctx.Done():
			return fmt.Errorf("the server is not ready: %w\n%s", errors.Join(ctx.Err(), err), s.readLogTail())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// WaitUntilListening waits until the server accepts connections at address.
func (s *Server) WaitUntilListening(ctx context.Context, address string) error {
	return s.WaitUntilReady(ctx, func(context.Context) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (s *Server) readLogTail() []byte {
	logContent, _ := os.ReadFile(s.logPath)
	return logContent[max(0, len(logContent)-4000):]
}

// FindFreePort returns a loopback port that is currently unused.
func FindFreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
