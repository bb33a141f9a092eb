package view

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/datasource/report"
)

func encodeCSV[T any](t *testing.T, report Report[T], rows ...T) []string {
	var text strings.Builder
	require.NoError(t, Write(Output{Writer: &text, Format: CSV, Zone: time.UTC}, report.Columns, IterateRows(rows)))
	return strings.Fields(text.String())
}

func TestUnknownReportValuesAreNull(t *testing.T) {
	process := datasource.Process{Name: "Order"}
	newDay := func(previousWeek *report.ArrivalStats) report.DayArrivals {
		return report.DayArrivals{Process: process, Date: "2026-03-10", ArrivalStats: report.ArrivalStats{Count: 6},
			PreviousWeek: previousWeek}
	}
	require.Equal(t, []string{
		"Order,2026-03-10,6,0,,8,3,-25.0,false,,", "Order,2026-03-10,6,0,,0,0,,false,,",
		"Order,2026-03-10,6,0,,,,,false,,",
	}, encodeCSV(t, DailyArrivals, newDay(&report.ArrivalStats{Count: 8, Peak: 3}), newDay(&report.ArrivalStats{}),
		newDay(nil))[1:])
	require.Equal(t, "Order,1,1,0,0,,,,",
		encodeCSV(t, OpenInstances, report.OpenCount{Process: process, Count: datasource.ClassCounts{Running: 1}})[1])
	require.Equal(t, "Order,1,4,25.0,,,,", encodeCSV(t, Failures,
		report.OutcomeCount{Process: process, Count: datasource.ClassCounts{Failed: 1, Completed: 3}})[1])
}
