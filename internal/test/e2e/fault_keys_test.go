package e2e

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/test/testenv"
	"bpmtop/keymap"
)

// listFuzzKeys returns every key and command, except quit and the keys that could form a URL or a path.
func listFuzzKeys() (keys []string) {
	for _, binding := range keymap.Default() {
		if binding.Action != keymap.Quit {
			keys = append(keys, ":"+string(binding.Action))
			isExcluded := func(key string) bool { return key == "h" || key == "/" }
			keys = append(keys, slices.DeleteFunc(slices.Clone(binding.Keys), isExcluded)...)
		}
	}
	return append(keys, "1", "2", "3", "0", "n", "ctrl+t", "ctrl+u", "backspace", "界", "%", "'",
		"enter", "enter", "enter", "enter", "enter", "enter", "r", "x", "y")
}

// newMarker returns a character that is unique to markerIndex, is bound to no action and appears on no other screen.
func newMarker(markerIndex int) string { return string(rune('\u4e00' + markerIndex)) }

// closeDialogs waits until the console has processed all previous input and has no open dialog or prompt.
// A fixed number of Esc presses is insufficient, because the dialog of a mutating job, such as an export, consumes
// input until the job stops. The key presses are therefore repeated until the command prompt displays marker.
func closeDialogs(term *testenv.Terminal, marker string) {
	term.WaitUntil("the command prompt", func(screen string) bool {
		if strings.Contains(screen, ":"+marker) {
			return true
		}
		term.Press("esc")
		term.Type(":" + marker)
		return false
	})
	term.Press("esc")
}

// openPane selects the tab tabNumber and waits until its data has loaded, so that subsequent keys apply to rows.
func openPane(term *testenv.Terminal, tabNumber int, marker string) {
	term.Type(strconv.Itoa(tabNumber) + ":" + marker)
	term.WaitUntil("the pane's data", func(screen string) bool {
		return strings.Contains(screen, ":"+marker) && !strings.Contains(screen, "Reading…")
	})
	term.Press("esc")
}

// openConfirmation starts a new session on the production target and opens the confirmation of a write action.
func openConfirmation(term *testenv.Terminal, actionIndex int) {
	switchTarget(term, "spare")
	switchTarget(term, "live")
	[]func(*testenv.Terminal){planPurge, planLoad, planRecovery}[actionIndex%3](term)
	term.WaitFor("Type live to confirm", "enter confirm")
}

func TestRandomKeysNeitherCrashNorChangeProduction(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	engine := startForbiddenServer(t)
	env.insertOrphanedTasks(50)
	env.writeConfig(t, env.formatTarget("live")+"writable = true\nproduction = true\nrecover_command = ['true']\n"+
		formatLoadScenario("live", engine.URL)+env.formatTarget("spare")+"[keys]\nquit = ['ctrl+q']\n")
	initialChecksums := env.computeChecksums()
	term := env.startConsole("--target", "live")

	keys, random := listFuzzKeys(), rand.New(rand.NewPCG(1, 2))
	for round := range 90 {
		term.Resize(160, 40)
		closeDialogs(term, newMarker(2*round))
		term.Resize(180, 40) // forces a full redraw while no random input is pending
		tabNumber := round % 10
		if tabNumber > 0 {
			openPane(term, tabNumber, newMarker(2*round+1))
		} else {
			openConfirmation(term, round/10)
		}
		if round < 20 {
			term.Resize(0, 0) // twice in each pane, independently of the seed
		}
		for range 30 {
			switch key := keys[random.IntN(len(keys))]; {
			case random.IntN(10) == 0:
				term.Resize(random.IntN(1<<random.IntN(9)), random.IntN(1<<random.IntN(7)))
			case len(key) > 1 && key[0] == ':':
				typeCommand(term, key[1:])
			default:
				term.Press(key)
			}
		}
	}
	term.Resize(180, 40)
	term.Press("ctrl+c")
	require.Zero(t, term.WaitForExit(), term.Screen())
	require.True(t, term.IsRestored())
	require.Equal(t, initialChecksums, env.computeChecksums())
	require.NoFileExists(t, filepath.Join(env.stateDir, "journal.jsonl"))
}
