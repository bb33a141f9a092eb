package testenv

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTerminalTypesResizesAndExits(t *testing.T) {
	script := `stty size; read -r word; printf '\033[2J\033[Hgot <%s> ' "$word"; stty size; exit 3`
	term := StartTerminal(t, exec.Command(RequireProgram(t, "sh"), "-c", script), 80, 24)
	term.WaitFor("24 80")
	term.Resize(100, 30)
	term.Type("ab")
	term.Paste("cd")
	term.Press("backspace", "E", "+", "space", "?", "enter")

	require.Equal(t, "abcE+ ?", term.WaitForMatch(`got <(.*)> 30 100`)[1])
	require.NotContains(t, term.Screen(), "24 80")
	require.Equal(t, 3, term.WaitForExit())
}

func TestTerminalEncodesKeysAndPastes(t *testing.T) {
	script := `stty raw -echo; printf '\033[?2004hready '; cat -v`
	term := StartTerminal(t, exec.Command(RequireProgram(t, "sh"), "-c", script), 80, 24)
	term.WaitFor("ready")
	term.Press("esc", "up", "shift+tab", "ctrl+c")
	term.Paste("y")
	term.WaitFor("ready ^[[27u^[[A^[[Z^C^[[200~y^[[201~")
}

func TestTerminalDetectsUnrestoredModes(t *testing.T) {
	for script, expectedRestored := range map[string]bool{
		`printf '\033[?1049h\033[?25l'; stty -echo; stty echo; printf '\033[?25h\033[?1049l'`: true,

		`stty -echo`: false, `printf '\033[?1049h'`: false, `printf '\033[?25l'`: false, `printf '\033[?2004h'`: false,
	} {
		term := StartTerminal(t, exec.Command(RequireProgram(t, "sh"), "-c", script), 80, 24)
		require.Zero(t, term.WaitForExit())
		require.Equal(t, expectedRestored, term.IsRestored(), script)
	}
}

func TestMeasureLatencyEndsAtOutputThatPaintsText(t *testing.T) {
	script := `printf ready; read -r _; printf first; sleep 0.2; printf second`
	driver, err := StartTimedTerminal(exec.Command(RequireProgram(t, "sh"), "-c", script), TerminalSize{80, 24})
	require.NoError(t, err)
	defer driver.Stop()
	_, err = driver.WaitForPaint("ready")
	require.NoError(t, err)
	latency, err := driver.MeasureLatency("\n", "second")
	require.NoError(t, err)
	require.GreaterOrEqual(t, latency, 200*time.Millisecond)
	_, err = driver.WaitForPaint("third")
	require.ErrorContains(t, err, "exited")
}
