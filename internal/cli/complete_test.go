package cli

import (
	"bytes"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource/engines"
)

// listCompletions returns the completions for commandLine. "FILES" represents the shell's file completion.
func listCompletions(t *testing.T, commandLine string) (completions []string) {
	var output bytes.Buffer
	require.Zero(t, Main(strings.Split("__completeNoDesc "+commandLine, " "), nil, &output, new(bytes.Buffer)))
	for word := range strings.FieldsSeq(output.String()) {
		if word == ":0" {
			completions = append(completions, "FILES")
		} else if word[0] != ':' {
			completions = append(completions, word)
		}
	}
	return completions
}

func TestCompletionsDoNotConnectToDatabase(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	var hasConnected atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			hasConnected.Store(true)
			_ = conn.Close()
		}
	}()
	env := newInjectEnv(t, strings.ReplaceAll(`default_target = "prod"
		[targets.prod]
		dsn = "postgres://me@ADDRESS/db"
		[targets.test]
		dsn = "postgres://me@ADDRESS/db"
		scenarios.order.steps = [{ url = "http://ADDRESS/" }]`, "ADDRESS", listener.Addr().String()))

	for line, expected := range map[string]string{
		"--target ":                  "prod test",
		"states -t t":                "test",
		"--engine ":                  strings.Join(engines.ListNames(), " "),
		"tasks --output ":            "table json csv",
		"--engine-zone Europe/B":     "Europe/Berlin",
		"stats r":                    "runtime running",
		"purge ":                     "audit instances tasks",
		"instances --class c":        "completed cancelled",
		"recovery --verdict ":        "in-flight stuck exhausted",
		"cancel --skip ":             "listeners io-mappings subprocesses",
		"-t test inject --scenario ": "order",
		"inject --soap ":             "1.1 1.2",
		"inject --addressing ":       "2005/08 2004/08 2003/03",
		"inject --auth ":             "basic bearer username-token",
		"inject --follow ":           "business_key title index conversation",
		"inject --body ":             "FILES",
		"inject merge ":              "FILES",
		"--config ":                  "FILES",
		"apply ":                     "FILES",
		"restore ":                   "FILES",
		"recover --confirm ":         "",
		"states --process ":          "",
		"tree ":                      "",
	} {
		assert.Equal(t, expected, strings.Join(listCompletions(t, line), " "), line)
	}
	assert.False(t, hasConnected.Load())

	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	runID := env.runForResult(1, "--url", server.URL, "--yes").Run
	assert.Equal(t, []string{runID}, listCompletions(t, "journal "))
}
