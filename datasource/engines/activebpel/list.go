package activebpel

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const (
	// pageSize limits the size of a response, which the engine builds in memory.
	pageSize    = 2000
	pageOverlap = 100
	// maxInstances is the maximum number of mirrored instances.
	maxInstances = 2_000_000
	// filterSuspended is the filter code of suspended instances. Filter codes differ from state codes.
	filterSuspended = 5
)

// listFilter holds the getProcessList criteria. It has no upper time bounds, which the engine rounds up to midnight.
type listFilter struct {
	stateFilterCode          int
	startedSince, endedSince time.Time
}

func (f listFilter) formatXML(offset int) string {
	formatNil := func(name string) string { return "<" + name + ` xsi:nil="true"/>` }
	formatTime := func(name string, t time.Time) string {
		if t.IsZero() {
			return formatNil(name)
		}
		return formatElement(name, t.UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	return "<filter>" + formatElement("listStart", strconv.Itoa(offset)) +
		formatElement("maxReturn", strconv.Itoa(pageSize)) +
		formatNil("processCompleteEnd") + formatTime("processCompleteStart", f.endedSince) +
		formatNil("processCreateEnd") + formatTime("processCreateStart", f.startedSince) +
		formatNil("processName") + formatElement("processState", strconv.Itoa(f.stateFilterCode)) +
		formatNil("advancedQuery") + "</filter>"
}

type listPage struct {
	// TotalRowCount is capped at 500 rows past the page, so it is used only to validate the response type.
	TotalRowCount *int              `xml:"totalRowCount"`
	Rows          []processInstance `xml:"rowDetails>item"`
}

// listInstances adds every instance that matches filter to instances, and calls onProgress after each page. Offsets
// shift when instances are added or removed, so pages overlap. If the first row of a page was in no earlier page, rows
// may have been skipped, and the previous page is read again.
func (c *adminClient) listInstances(
	ctx context.Context, filter listFilter, instances map[int64]processInstance, onProgress func(rowCount int),
) error {
	const stride = pageSize - pageOverlap
	seenPIDs := map[int64]bool{}
	for offset := 0; ; {
		page, err := callOperation[listPage](ctx, c, "getProcessList", filter.formatXML(offset))
		switch {
		case err != nil:
			return err
		case page.TotalRowCount == nil:
			return errors.New("the getProcessList response has no totalRowCount: api must be the ActiveBpelAdmin URL")
		case offset > maxInstances:
			return fmt.Errorf(
				"the instance count exceeds the limit of %d: delete old instances in the engine's console",
				maxInstances)
		case offset > 0 && (len(page.Rows) == 0 || !seenPIDs[page.Rows[0].PID]):
			offset -= stride
			continue
		}
		for _, instance := range page.Rows {
			seenPIDs[instance.PID], instances[instance.PID] = true, instance
		}
		onProgress(len(seenPIDs))
		if len(page.Rows) < pageSize {
			return nil
		}
		offset += stride
	}
}
