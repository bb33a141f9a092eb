package csvreader

import (
	"regexp"
	"slices"
	"strings"
)

// sampleRowCount is the number of rows used to infer column types.
const sampleRowCount = 20

var (
	totalsLabelPattern = regexp.MustCompile(`(?i)^(grand total|(sub)?totals?|sum):?$`)
	// A match of markedUnitPattern is always a unit. A match of bareUnitPattern (kg, m2) is a unit only in a numeric
	// column.
	markedUnitPattern = regexp.MustCompile(`^(\(.*\)|\[.*\]|\p{Sc}|%)?$`)
	bareUnitPattern   = regexp.MustCompile(`^\D*(\pL[23]\D*)?$`)
	// numberPattern matches numbers, dates and times.
	numberPattern    = regexp.MustCompile(`^[-+(\p{Sc} ]*[.,]?\d[^\pL]*(T[\d:.+-]+Z?)?$`)
	nullValuePattern = regexp.MustCompile(`(?i)^([-–?]*|#?n/?a|nan|null|none)$`)
)

// readSample returns the first sampleRowCount non-empty rows of content, trimmed. It stops at a parse error, which
// Reader.Read reports later.
func (h header) readSample(content string) (sampleRows [][]string) {
	for csvReader := h.newCSVReader(strings.NewReader(content)); len(sampleRows) < sampleRowCount; {
		cells, err := csvReader.Read()
		if err != nil {
			break
		}
		if !h.shouldSkip(cells) {
			sampleRows = append(sampleRows, trimCells(cells))
		}
	}
	return sampleRows
}

func trimCells(cells []string) []string {
	trimmedCells := make([]string, len(cells))
	for i, cell := range cells {
		trimmedCells[i] = strings.TrimSpace(cell)
	}
	return trimmedCells
}

// startsWithUnits reports whether rows[0] contains units of measurement instead of data.
func startsWithUnits(rows [][]string) bool {
	if len(rows) == 0 {
		return false
	}
	if matchAllCells(rows[0], markedUnitPattern.MatchString) {
		return true
	}
	isUnit := func(cell string) bool {
		return bareUnitPattern.MatchString(cell) || markedUnitPattern.MatchString(cell)
	}
	if !matchAllCells(rows[0], isUnit) {
		return false
	}
	for columnIndex, cell := range rows[0] {
		if !nullValuePattern.MatchString(cell) && isNumericColumn(rows[1:], columnIndex) {
			return true
		}
	}
	return false
}

func isNumericColumn(rows [][]string, columnIndex int) bool {
	var values []string
	for _, row := range rows {
		if columnIndex < len(row) && !nullValuePattern.MatchString(row[columnIndex]) {
			values = append(values, row[columnIndex])
		}
	}
	return len(values) > 0 && matchAllCells(values, numberPattern.MatchString)
}

func matchAllCells(cells []string, isMatch func(string) bool) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !isMatch(cell) })
}

// isTotalsRow reports whether the first non-empty cell matches totalsLabelPattern.
func isTotalsRow(cells []string) bool {
	for _, cell := range cells {
		label := strings.TrimSpace(cell)
		if label != "" {
			return len(label) <= len("grand total:") && totalsLabelPattern.MatchString(label)
		}
	}
	return false
}
