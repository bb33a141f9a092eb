package csvreader

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxHeaderSearchRows is the number of leading rows searched for the header.
const maxHeaderSearchRows = 50

// noSeparator is the separator for a single-column file, whose values may contain the other separators unquoted.
const noSeparator = '\x1f'

var separators = []rune{noSeparator, ',', ';', '\t', '|'}

// header is the row that contains the column names.
type header struct {
	cells                []string
	columnIndexes        []int // cell index of each requested column, or -1
	separator            rune
	isPadded             bool // true if a space follows each separator
	endOffset, lineCount int  // byte offset and line count at the end of the header
}

// MissingColumnError reports that the header lacks a required column.
type MissingColumnError struct {
	Index  int // index among the requested columns
	name   string
	header []string
}

func (m MissingColumnError) Error() string {
	if len(m.header) == 0 {
		return fmt.Sprintf("no column %q: the file is empty", m.name)
	}
	return fmt.Sprintf("no column %q; the header has %.200s", m.name, strings.Join(m.header, ", "))
}

// findHeader selects the row and separator that match the most columns, with ties broken by cell count.
// This skips title rows and prevents a decimal comma from being selected as the separator.
func findHeader(content string, columns []string, requiredCount int) (header, error) {
	bestHeader := header{columnIndexes: locateColumns(nil, columns)}
	for _, separator := range separators {
		reader := csv.NewReader(strings.NewReader(content))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		for range maxHeaderSearchRows {
			cells, err := reader.Read()
			if err != nil {
				break
			}
			candidateHeader := header{
				cells: cells, columnIndexes: locateColumns(cells, columns),
				separator: separator, endOffset: int(reader.InputOffset()),
			}
			if candidateHeader.isBetterThan(bestHeader) {
				bestHeader = candidateHeader
			}
		}
	}
	missingIndex := slices.Index(bestHeader.columnIndexes[:requiredCount], -1)
	if missingIndex >= 0 {
		return bestHeader, MissingColumnError{missingIndex, columns[missingIndex], bestHeader.cells}
	}
	for i, cellIndex := range bestHeader.columnIndexes {
		if cellIndex >= 0 && findColumn(bestHeader.cells[cellIndex+1:], columns[i]) >= 0 {
			return bestHeader, fmt.Errorf("duplicate column name %q", columns[i])
		}
	}
	bestHeader.lineCount = strings.Count(content[:bestHeader.endOffset], "\n")
	bestHeader.isPadded = bestHeader.separator != '\t' && len(bestHeader.cells) > 1 &&
		strings.HasPrefix(bestHeader.cells[1], " ")
	return bestHeader, nil
}

func (h header) countMatches() (matchCount int) {
	for _, cellIndex := range h.columnIndexes {
		if cellIndex >= 0 {
			matchCount++
		}
	}
	return matchCount
}

func (h header) isBetterThan(otherHeader header) bool {
	if h.countMatches() != otherHeader.countMatches() {
		return h.countMatches() > otherHeader.countMatches()
	}
	return countCells(h.cells) > countCells(otherHeader.cells)
}

func locateColumns(cells, columns []string) []int {
	indexes := make([]int, len(columns))
	for i, column := range columns {
		indexes[i] = findColumn(cells, column)
	}
	return indexes
}

// findColumn returns the index of the first cell that equals column after normalization, or -1.
func findColumn(cells []string, column string) int {
	return slices.IndexFunc(cells, func(cell string) bool { return normalizeName(cell) == normalizeName(column) })
}

// normalizeName maps "Order ID", "order_id" and "orderId" to the same string.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`_-"`, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
