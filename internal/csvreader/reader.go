// Package csvreader reads named columns from a CSV file. It detects the separator, and skips title rows
// before the header and empty rows.
package csvreader

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxHeaderBytes is the maximum offset of the end of the header.
	maxHeaderBytes = 256 << 10
	// maxRowBytes limits memory use when an unclosed quote extends a row to the end of a large file.
	maxRowBytes = 256 << 20
)

// Reader reads the requested columns of each row.
type Reader struct {
	header
	body        *bodyReader
	csvReader   *csv.Reader
	row         []string
	hasUnitsRow bool // the first row contains units of measurement
	hasReadRow  bool
}

var crLineEndingPattern = regexp.MustCompile(`^[^\n]*\r[^\r\n]`)

// Open locates the header in UTF-8 input. It returns a MissingColumnError if any of columns[:requiredCount] is absent.
func Open(input io.Reader, columns []string, requiredCount int) (*Reader, error) {
	bufferedReader := bufio.NewReaderSize(input, maxHeaderBytes)
	fileHead, err := bufferedReader.Peek(maxHeaderBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	reader := &Reader{
		body: &bodyReader{source: bufferedReader, hasCRLineEndings: crLineEndingPattern.Match(fileHead)},
		row:  make([]string, len(columns)),
	}
	headText := string(fileHead)
	if reader.body.hasCRLineEndings {
		headText = strings.ReplaceAll(headText, "\r", "\n")
	}
	if reader.header, err = findHeader(headText, columns, requiredCount); err != nil {
		return nil, err
	}
	_, _ = bufferedReader.Discard(reader.endOffset) // cannot fail: these bytes were peeked
	reader.csvReader = reader.newCSVReader(reader.body)
	reader.hasUnitsRow = startsWithUnits(reader.readSample(headText[reader.endOffset:]))
	return reader, nil
}

func (h header) newCSVReader(input io.Reader) *csv.Reader {
	csvReader := csv.NewReader(input)
	csvReader.Comma, csvReader.TrimLeadingSpace = h.separator, h.isPadded
	csvReader.FieldsPerRecord, csvReader.ReuseRecord = -1, true
	return csvReader
}

// shouldSkip reports whether cells is an empty row or a repetition of the header.
func (h header) shouldSkip(cells []string) bool {
	return countCells(cells) == 0 || slices.Equal(cells, h.cells)
}

// HasColumn reports whether the file contains the requested column at columnIndex.
func (r *Reader) HasColumn(columnIndex int) bool { return r.columnIndexes[columnIndex] >= 0 }

// Line returns the 1-based line number at which the most recently read row starts.
func (r *Reader) Line() int {
	line, _ := r.csvReader.FieldPos(0)
	return r.lineCount + line
}

// Read returns one cell per requested column, or io.EOF. The next call reuses the slice.
func (r *Reader) Read() ([]string, error) {
	for {
		r.body.rowBytes = 0
		cells, err := r.csvReader.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", r.lineCount+parseErr.StartLine, parseErr.Err)
		}
		switch {
		case err != nil:
			return nil, err
		case r.shouldSkip(cells):
			continue
		case len(cells) < countCells(r.cells) || countCells(cells) > len(r.cells):
			return nil, fmt.Errorf("line %d has %d values where the header has %d: "+
				"quote values that contain the separator, and remove text after the last row",
				r.Line(), len(cells), countCells(r.cells))
		}
		if r.hasUnitsRow {
			return nil, fmt.Errorf("line %d is classified as a row of units: remove it or, "+
				"if it is data, move it after another data row",
				r.Line())
		}
		if r.hasReadRow && isTotalsRow(cells) {
			return nil, fmt.Errorf("line %d is classified as a row of totals: remove it", r.Line())
		}
		r.hasReadRow = true
		for i, cellIndex := range r.columnIndexes {
			if cellIndex >= 0 {
				r.row[i] = cells[cellIndex]
			}
		}
		return r.row, nil
	}
}

// countCells returns the number of cells, excluding trailing empty ones.
func countCells(cells []string) int {
	cellCount := len(cells)
	for cellCount > 0 && strings.TrimSpace(cells[cellCount-1]) == "" {
		cellCount--
	}
	return cellCount
}

// bodyReader reads the text after the header, limits the row size and normalizes CR line endings.
type bodyReader struct {
	source           io.Reader
	hasCRLineEndings bool // lines end in CR without LF, as in Excel's "CSV (Macintosh)"
	rowBytes         int  // bytes read for the current row
}

func (b *bodyReader) Read(p []byte) (int, error) {
	if b.rowBytes > maxRowBytes {
		return 0, fmt.Errorf("a row is longer than %d MiB, the maximum: check for an unclosed quote", maxRowBytes>>20)
	}
	byteCount, err := b.source.Read(p)
	b.rowBytes += byteCount
	for i := 0; b.hasCRLineEndings && i < byteCount; i++ {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return byteCount, err
}
