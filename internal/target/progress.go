package target

import (
	"fmt"
	"sync/atomic"

	"bpmtop/datasource"
	"bpmtop/internal/format"
)

// ImportProgress holds the latest progress of the import of a file or service. It is safe for concurrent use.
type ImportProgress struct {
	latestProgress atomic.Pointer[datasource.Progress]
}

// Update stores progress as the latest value. Pass it as Options.Progress.
func (i *ImportProgress) Update(progress datasource.Progress) { i.latestProgress.Store(&progress) }

// String returns a status line, or "" if no import is running.
func (i *ImportProgress) String() string {
	p := i.latestProgress.Load()
	switch {
	case p == nil || p.Description == "":
		return ""
	case p.Total > 0:
		return fmt.Sprintf("%s: %d%%", format.Sanitize(p.Description), min(100, 100*p.Done/p.Total))
	case p.Done > 0:
		return fmt.Sprintf("%s: %s so far", format.Sanitize(p.Description), format.Count(int(p.Done)))
	default:
		return format.Sanitize(p.Description) + "…"
	}
}
