package config

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"bpmtop/internal/limitio"
)

// Secret is a reference to a password. At most one of Env, File and Command is set.
type Secret struct {
	KeyPrefix string // the common prefix of its config keys, for error messages
	Env       string
	File      string
	Command   []string
}

// commandTimeout limits Secret.Command. It allows time for the user to unlock a key store interactively.
const commandTimeout = time.Minute

const maxSecretSize = limitio.MiB

func (s Secret) countSources() (sourceCount int) {
	for _, isSet := range []bool{s.Env != "", s.File != "", len(s.Command) > 0} {
		if isSet {
			sourceCount++
		}
	}
	return sourceCount
}

// IsSet reports whether Env, File or Command is set.
func (s Secret) IsSet() bool { return s.countSources() > 0 }

func (s Secret) validateSource() error {
	if s.countSources() > 1 {
		return fmt.Errorf("set only one of %[1]s_env, %[1]s_file and %[1]s_command", s.KeyPrefix)
	}
	return nil
}

// Read returns the first line of the secret, or "" if IsSet is false. An empty secret is an error, since a login with
// it would count towards an account lockout.
func (s Secret) Read(ctx context.Context) (string, error) {
	var content []byte
	var sourceLabel string
	var err error
	switch {
	case s.Env != "":
		// The error omits s.Env, which may be the password itself by mistake.
		content, sourceLabel = []byte(os.Getenv(s.Env)), "the variable that "+s.KeyPrefix+"_env names"
	case s.File != "":
		sourceLabel = s.KeyPrefix + "_file"
		content, err = limitio.ReadTextFile(s.File, maxSecretSize)
	case len(s.Command) > 0:
		sourceLabel = s.KeyPrefix + "_command"
		content, err = s.runCommand(ctx)
	default:
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", sourceLabel, err)
	}
	line, _, _ := strings.Cut(string(content), "\n")
	line = strings.TrimSuffix(line, "\r")
	if line == "" {
		return "", fmt.Errorf("%s returned no password: the value is empty or not set", sourceLabel)
	}
	return line, nil
}

func (s Secret) runCommand(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	pipeReader, pipeWriter := io.Pipe()
	defer pipeReader.Close()
	command := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
	command.Stdout, command.WaitDelay = pipeWriter, time.Second
	go func() { pipeWriter.CloseWithError(command.Run()) }()
	return limitio.ReadText(pipeReader, "its output", maxSecretSize)
}
