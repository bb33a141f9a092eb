package docs

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"bpmtop/internal/cli"
)

// invocation holds the arguments of one bpmtop command in a documentation page.
type invocation []string

func (c invocation) String() string { return strings.Join(c, " ") }

// findInvocations returns the bpmtop commands in shellScript, including `go run .` and GNU parallel jobs.
func findInvocations(t *testing.T, shellScript string) (invocations []invocation) {
	script, err := syntax.NewParser().Parse(strings.NewReader(shellScript), "")
	require.NoError(t, err, shellScript)
	for node := range syntax.Preorder(script) {
		expr, ok := node.(*syntax.CallExpr)
		if !ok || len(expr.Args) == 0 || !slices.Contains([]string{"bpmtop", "go", "parallel"}, expr.Args[0].Lit()) {
			continue
		}
		words, err := expand.Fields(nil, expr.Args...)
		require.NoError(t, err, shellScript)
		switch {
		case words[0] == "bpmtop":
			invocations = append(invocations, words[1:])
		case len(words) > 2 && slices.Equal(words[:3], []string{"go", "run", "."}):
			invocations = append(invocations, words[3:])
		case words[0] == "parallel":
			line := strings.Join(words[2:slices.Index(words, ":::")], " ")
			for _, argumentValue := range words[slices.Index(words, ":::")+1:] {
				invocations = append(invocations, strings.Fields(strings.ReplaceAll(line, "{}", argumentValue)))
			}
		}
	}
	return invocations
}

// parseCommand validates args against the command tree, without running the command.
func parseCommand(args []string) (*cobra.Command, error) {
	root := cli.NewCommandTree()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, remainingArgs, err := root.Find(args)
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultHelpFlag()
	return cmd, cmd.ParseFlags(remainingArgs)
}

// A command in an inline code span may omit its arguments and the value of its last flag.
func TestInlineCommandsParse(t *testing.T) {
	checkedCount := 0
	for _, doc := range readDocuments(t) {
		for _, span := range doc.spans {
			if !strings.HasPrefix(span, "bpmtop ") || strings.Contains(span, "COMMAND") {
				continue
			}
			_, err := parseCommand(findInvocations(t, span)[0])
			if _, isValueMissing := errors.AsType[*pflag.ValueRequiredError](err); !isValueMissing {
				assert.NoError(t, err, "%s: %s", doc.name, span)
			}
			checkedCount++
		}
	}
	assert.NotZero(t, checkedCount)
}

func TestCommandsInBlocksParse(t *testing.T) {
	for _, doc := range readDocuments(t) {
		for _, args := range findInvocations(t, strings.Join(doc.blocks["sh"], "\n")) {
			cmd, err := parseCommand(args)
			if err == nil {
				err = errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups())
			}
			assert.NoError(t, err, "%s: bpmtop %s", doc.name, args)
		}
	}
}

func TestInvalidCommandDoesNotParse(t *testing.T) {
	for _, line := range []string{"bpmtop recovry", "bpmtop states --from 2h", "go run . states --output xml"} {
		_, err := parseCommand(findInvocations(t, line)[0])
		assert.Error(t, err, line)
	}
}

// TestCommandsInBlocksRun runs each page's commands in order, with the real binary.
func TestCommandsInBlocksRun(t *testing.T) {
	t.Parallel()
	for _, doc := range readDocuments(t) {
		invocations := slices.DeleteFunc(findInvocations(t, strings.Join(doc.blocks["sh"], "\n")), needsEngine)
		if len(invocations) == 0 {
			continue
		}
		t.Run(doc.name, func(t *testing.T) {
			t.Parallel()
			docsRunner := newRunner(t)
			for _, args := range invocations {
				docsRunner.runInvocation(args)
			}
		})
	}
}

// All pages share one engine, since its startup takes seconds.
func TestCommandsThatNeedAnEngineRun(t *testing.T) {
	t.Parallel()
	docsRunner, runCount := newRunner(t), 0
	docsRunner.startEngine()
	for _, doc := range readDocuments(t) {
		for _, args := range findInvocations(t, strings.Join(doc.blocks["sh"], "\n")) {
			if needsEngine(args) {
				docsRunner.runInvocation(args)
				runCount++
			}
		}
	}
	assert.NotZero(t, runCount)
}
