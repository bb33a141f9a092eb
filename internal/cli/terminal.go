package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"

	"bpmtop/internal/format"
)

// clearLine moves the cursor to column 0 and erases the line.
const clearLine = "\r\x1b[K"

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) promptPassword(ctx context.Context, targetName string) (string, error) {
	prompt := fmt.Sprintf("Password for %s: ", format.Sanitize(targetName))
	password, err := a.readInput(ctx, "", func(t *term.Terminal) (string, error) { return t.ReadPassword(prompt) })
	if err != nil || password == "" {
		return "", usageErrorf("no password was entered")
	}
	return password, nil
}

// readInput calls readLine with the terminal in raw mode, and then restores the previous mode. Ctrl-C or cancellation
// of ctx aborts the read.
func (a *app) readInput(
	ctx context.Context, prompt string, readLine func(*term.Terminal) (string, error),
) (string, error) {
	terminal := a.stdin.(*os.File) // callers check isTerminal
	previousState, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer term.Restore(int(terminal.Fd()), previousState) //nolint:errcheck // there is no fallback
	reader, err := cancelreader.NewReader(terminal)
	if err != nil {
		return "", err
	}
	defer reader.Close()
	defer context.AfterFunc(ctx, func() { reader.Cancel() })()
	return readLine(term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{reader, a.stderr}, prompt))
}
