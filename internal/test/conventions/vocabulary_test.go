package conventions

import (
	"go/scanner"
	"go/token"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// replacements maps a regular expression for a retired word to its standard term.
var replacements = map[string]string{
	"patience":            "timeout",
	"folders?":            "directory",
	"wanted":              "expected, requested or target",
	"eventually":          "testenv.WaitUntil",
	"stand ?ins?":         "fake or mock",
	"tally|tallies":       "count",
	"census(es)?":         "count",
	"ledgers?":            "store",
	"sidelined":           "non-running",
	"wish(es|ed)?":        "request",
	"suspects":            "dirty",
	"promptly":            "with a timeout",
	"mishaps?":            "fault",
	"obstacles?":          "skip reason",
	"sittings?":           "attempt",
	"mend(s|ed|ing)?":     "fix",
	"gates?":              "executor",
	"labs?":               "test environment",
	"story|stories":       "end-to-end test",
	"estates?|newcomers?": "test environment",
	"gossip":              "echo server",
	"cutter":              "proxy",
	"overdrawn":           "throttled",
	"poke[sd]?":           "invalidate",
	"namesakes?":          "duplicate name",
}

var (
	retiredWords = compileRetiredWords()
	// literalPattern matches the literals in a comment that are exempt from the check: text in quotes or backticks,
	// a flag, a snake_case key or a file name.
	literalPattern = regexp.MustCompile("\"[^\"]*\"|`[^`]*`" + `|--[\w-]+|\w+_\w+|\w+\.(toml|json)`)
	wordPattern    = regexp.MustCompile(`[A-Z]?[a-z]+`)
)

func compileRetiredWords() map[*regexp.Regexp]string {
	replacementsByRegexp := map[*regexp.Regexp]string{}
	for pattern, replacement := range replacements {
		replacementsByRegexp[regexp.MustCompile(`\b(`+pattern+`)\b`)] = replacement
	}
	return replacementsByRegexp
}

// findRetiredWords returns a message for each retired word in text, which may be in camel case.
func findRetiredWords(text string) (messages []string) {
	words := strings.ToLower(strings.Join(wordPattern.FindAllString(text, -1), " "))
	for expression, replacement := range retiredWords {
		word := expression.FindString(words)
		if word != "" {
			messages = append(messages, word+": use "+replacement)
		}
	}
	return messages
}

// checkGoFile checks path, and the identifiers and comments in source. String literals and tags are exempt.
// cache holds the messages for each text that was already checked.
func checkGoFile(path string, source []byte, cache map[string][]string) (violations []string) {
	file := token.NewFileSet().AddFile(path, -1, len(source))
	checkText := func(position token.Pos, text string) {
		if _, ok := cache[text]; !ok {
			cache[text] = findRetiredWords(text)
		}
		for _, message := range cache[text] {
			violations = append(violations, file.Position(position).String()+": "+message)
		}
	}
	checkText(file.Pos(0), path)
	var tokenScanner scanner.Scanner
	tokenScanner.Init(file, source, nil, scanner.ScanComments)
	for {
		switch position, tokenKind, text := tokenScanner.Scan(); tokenKind {
		case token.EOF:
			return violations
		case token.IDENT:
			checkText(position, text)
		case token.COMMENT:
			checkText(position, literalPattern.ReplaceAllString(text, ""))
		}
	}
}

func TestGoFilesHaveNoRetiredWords(t *testing.T) {
	cache := map[string][]string{}
	for _, path := range listGoFiles(t) {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, violation := range checkGoFile(strings.TrimPrefix(path, moduleDir+"/"), source, cache) {
			// The demo simulates an accounting system, where "ledger" is the domain term.
			if !strings.HasPrefix(violation, "internal/demo/bpel/") || !strings.Contains(violation, ": ledger:") {
				t.Error(violation)
			}
		}
	}
}

func TestRetiredWordsAreAllowedOnlyInLiterals(t *testing.T) {
	const source = `var lockPatience, gateway = "patience", label // --patience, wanted_rate and "lab"
// A stand-in.`
	require.Equal(t, []string{
		"story_test.go:1:1: story: use end-to-end test",
		"story_test.go:1:5: patience: use timeout",
		"story_test.go:2:1: stand in: use fake or mock",
	}, checkGoFile("story_test.go", []byte(source), map[string][]string{}))
}
