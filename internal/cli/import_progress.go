package cli

import (
	"fmt"
	"sync"
	"time"

	"bpmtop/internal/target"
)

// showImportProgress writes progress to stderr until stopPrinting is called. It prints nothing during the first
// interval.
func (a *app) showImportProgress(progress *target.ImportProgress) (stopPrinting func()) {
	interval, prefix, suffix := 2*time.Second, "", "\n"
	if isTerminal(a.stderr) {
		interval, prefix, suffix = 250*time.Millisecond, clearLine, ""
	}
	done := make(chan struct{})
	var waitGroup sync.WaitGroup
	waitGroup.Go(func() {
		for lastLine := ""; ; {
			select {
			case <-time.After(interval):
				line := progress.String()
				if line != lastLine {
					lastLine = line
					_, _ = fmt.Fprint(a.stderr, prefix, line, suffix)
				}
			case <-done:
				if lastLine != "" {
					_, _ = fmt.Fprint(a.stderr, prefix)
				}
				return
			}
		}
	})
	return func() {
		close(done)
		waitGroup.Wait()
	}
}
