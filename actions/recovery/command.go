package recovery

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bpmtop/datasource"
)

// DefaultTimeout is the timeout of one execution of a Command whose Timeout is zero.
const DefaultTimeout = 2 * time.Minute

// Command executes the target's recover_command, for an engine without an API. Argv is executed without a shell.
type Command struct {
	Argv    []string
	Timeout time.Duration
}

// Answer is one JSON line of a Command's stdout. It reports the outcome of the item with that ID.
type Answer struct {
	ID      string             `json:"id"`
	Outcome datasource.Outcome `json:"outcome"`
	Reason  string             `json:"reason,omitempty"`
}

// outcomeAccepted is the outcome of an item that has no Answer from a Command that exited with status 0.
const outcomeAccepted datasource.Outcome = ""

var validOutcomes = []datasource.Outcome{
	datasource.OutcomeDone, datasource.OutcomeQueued, datasource.OutcomeSkipped,
	datasource.OutcomeFailed, datasource.OutcomeUnknown,
}

// NewOperation returns the recover operation that executes c once per batch, with the items on stdin.
func (c Command) NewOperation() datasource.Operation[datasource.RecoveryItem] {
	return datasource.Operation[datasource.RecoveryItem]{
		Effects: "Passes the items to the target's recover command, " + filepath.Base(c.Argv[0]) +
			". Recovery runs activities again, so whatever they did before failing may be done twice.",
		Apply: c.applyToItems,
	}
}

func (c Command) applyToItems(ctx context.Context, items []datasource.RecoveryItem) []datasource.Result {
	stdout, defaultAnswer := c.runProcess(ctx, items)
	answersByID := map[string]Answer{}
	for line := range bytes.Lines(stdout) {
		// Other lines, such as the log output of a vendor's library, are ignored.
		var answer Answer
		if json.Unmarshal(line, &answer) == nil && slices.Contains(validOutcomes, answer.Outcome) {
			answersByID[answer.ID] = answer
		}
	}
	results := make([]datasource.Result, len(items))
	for i, item := range items {
		answer := cmp.Or(answersByID[item.ID], defaultAnswer)
		results[i] = datasource.Result{ID: item.ID, Outcome: answer.Outcome, Reason: redactSecrets(answer.Reason)}
	}
	return results
}

// runProcess executes c.Argv, and returns its stdout and the default Answer for the items that stdout omits.
func (c Command) runProcess(ctx context.Context, items []datasource.RecoveryItem) ([]byte, Answer) {
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timeout after %s", timeout))
	defer cancel()
	var stdin bytes.Buffer
	stdout, stderr := tailBuffer{maxBytes: 4 << 20}, tailBuffer{maxBytes: 64 << 10}
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &stdin, &stdout, &stderr
	cmd.WaitDelay = time.Second
	isolateProcessGroup(cmd)
	err := ExportItems(&stdin, items)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, Answer{Outcome: datasource.OutcomeFailed, Reason: "recover_command did not start: " + err.Error()}
	}
	err = cmd.Wait()
	if cmd.ProcessState.Success() {
		return stdout.tailBytes, Answer{Outcome: outcomeAccepted}
	}
	reason := "recover_command: " + cmp.Or(context.Cause(ctx), err).Error()
	redactedStderr := redactSecrets(string(stderr.tailBytes)) // before truncation, which could split a secret
	excerpt := strings.ToValidUTF8(redactedStderr[max(0, len(redactedStderr)-maxStderrExcerptBytes):], "")
	words := strings.Fields(excerpt)
	if len(words) > 0 {
		reason += ": " + strings.Join(words, " ")
	}
	return stdout.tailBytes, Answer{Outcome: datasource.OutcomeUnknown, Reason: reason}
}

// maxStderrExcerptBytes is the length of the stderr suffix that a reason includes.
const maxStderrExcerptBytes = 300

var secretNamePattern = regexp.MustCompile(`(?i)pass|secret|token|_pwd?$`)

// redactSecrets replaces in text the value of each environment variable that matches secretNamePattern with $NAME.
// This excludes passwords from the journal when the command prints its environment, as sh -x does.
func redactSecrets(text string) string {
	for _, variable := range os.Environ() {
		name, variableValue, _ := strings.Cut(variable, "=")
		// A value under 4 bytes is a boolean flag, and would match parts of other words.
		if len(variableValue) >= 4 && strings.Contains(text, variableValue) && secretNamePattern.MatchString(name) {
			text = strings.ReplaceAll(text, variableValue, "$"+name)
		}
	}
	return text
}

// tailBuffer is an io.Writer that retains the last maxBytes bytes.
type tailBuffer struct {
	maxBytes  int
	tailBytes []byte
}

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.tailBytes = append(t.tailBytes, p...)
	t.tailBytes = t.tailBytes[max(0, len(t.tailBytes)-t.maxBytes):]
	return len(p), nil
}
