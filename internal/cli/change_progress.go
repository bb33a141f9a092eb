package cli

import (
	"fmt"
	"io"
	"time"

	"bpmtop/actions"
	"bpmtop/internal/format"
)

// progressMeter prints a run's progress to out. It overwrites one line on a terminal, and otherwise appends a line
// every five seconds.
type progressMeter struct {
	out                io.Writer
	isTerminal         bool
	elapsedAtLastPrint time.Duration
}

func newProgressMeter(out io.Writer) *progressMeter {
	return &progressMeter{out: out, isTerminal: isTerminal(out)}
}

func (m *progressMeter) printProgress(p actions.Progress) {
	lineFormat, interval := "%s\n", 5*time.Second
	if m.isTerminal {
		lineFormat, interval = clearLine+"%s", 200*time.Millisecond
	}
	if p.Elapsed-m.elapsedAtLastPrint < interval {
		return
	}
	line := fmt.Sprintf("%s: %s of %s (%s)", p.Phase, format.Count(p.Sum()), format.Count(p.Total), p.Totals)
	if p.Remaining >= time.Second {
		line += ", about " + format.Age(p.Remaining) + " left"
	}
	m.elapsedAtLastPrint = p.Elapsed
	_, _ = fmt.Fprintf(m.out, lineFormat, line)
}

func (m *progressMeter) clearProgress() {
	if m.isTerminal && m.elapsedAtLastPrint > 0 {
		_, _ = io.WriteString(m.out, clearLine)
	}
}
