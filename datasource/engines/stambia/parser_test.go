package stambia

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

type parseResult struct {
	messages []message
	runs     []*run
}

// parseInChunks writes logText in chunks of chunkSize bytes and calls emitPartial after each, as consoleImporter does.
func parseInChunks(logText string, chunkSize int) (actual parseResult, err error) {
	logParser, incompletePosition := newParser(), 0
	logParser.emitMessage = func(parsedMessage message) error {
		actual.messages = append(actual.messages, parsedMessage)
		return nil
	}
	for chunk := range slices.Chunk([]byte(logText), chunkSize) {
		actual.messages = slices.DeleteFunc(actual.messages,
			func(parsedMessage message) bool { return parsedMessage.position >= incompletePosition })
		if _, err = logParser.Write(chunk); err == nil {
			incompletePosition, err = logParser.emitPartial()
		}
		if err != nil {
			return actual, err
		}
	}
	actual.runs = logParser.unsavedRuns
	return actual, nil
}

func TestEachMessageIsEmittedOnceWithOpenRunCount(t *testing.T) {
	property.Check(t, 200, func(t *rapid.T) {
		var log strings.Builder
		var texts []string
		var openRunCounts []int
		openRuns := map[int]bool{}
		for offsetSeconds := range rapid.IntRange(1, 30).Draw(t, "entries") {
			switch runNumber := rapid.IntRange(0, 5).Draw(t, "run"); {
			case runNumber > 2:
				messageText := rapid.StringMatching(`[a-zé]{1,9}(\n[\t ]?[a-z0-9(),:/-]{1,30}){0,3}`).Draw(t, "text")
				log.WriteString(formatLine(offsetSeconds, messageText))
				texts, openRunCounts = append(texts, messageText), append(openRunCounts, len(openRuns))
			case openRuns[runNumber]:
				log.WriteString(formatEnd(offsetSeconds, runNumber))
				delete(openRuns, runNumber)
			default:
				log.WriteString(formatStart(offsetSeconds, runNumber))
				openRuns[runNumber] = true
			}
		}
		actual, err := parseInChunks(log.String(), rapid.IntRange(1, 300).Draw(t, "chunkSize"))
		require.NoError(t, err)
		require.Len(t, actual.messages, len(texts))
		for i, parsedMessage := range actual.messages {
			require.Equal(t, texts[i], string(parsedMessage.text))
			require.Equal(t, openRunCounts[i], parsedMessage.openRunCount)
		}
		expected, err := parseInChunks(log.String(), log.Len())
		require.NoError(t, err)
		require.Equal(t, expected.runs, actual.runs)
	})
}

func FuzzParser(f *testing.F) {
	f.Add(formatStart(0, 1)+formatLine(1, "a\n b")+"##### END #####\r\n"+formatEnd(2, 1)+formatEnd(2, 2), uint8(9))
	f.Add("31/02/2024 11:00:00,000 - x", uint8(200))
	f.Fuzz(func(t *testing.T, logText string, chunkSize uint8) {
		actual, err := parseInChunks(logText, int(chunkSize)+1)
		if err != nil {
			require.Regexp(t, `^line \d+`, err.Error())
			return
		}
		for i, parsedMessage := range actual.messages {
			require.GreaterOrEqual(t, parsedMessage.openRunCount, 0)
			require.True(t, i == 0 || actual.messages[i-1].position < parsedMessage.position,
				"positions must be unique")
		}
		for _, run := range actual.runs {
			require.True(t, run.lastPosition == 0 || run.firstPosition <= run.lastPosition)
			require.Regexp(t, `^[[:xdigit:]]{32}$`, run.id)
		}
	})
}
