package view

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"bpmtop/internal/format"
)

// Format is an output format. It implements pflag.Value.
type Format string

// Format values are the output encodings that Write supports.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// Set assigns the format called name, ignoring case. It returns an error if name is not table, json or csv.
func (f *Format) Set(name string) error {
	format := Format(strings.ToLower(name))
	if !slices.Contains([]Format{Table, JSON, CSV}, format) {
		return fmt.Errorf("unknown format %q: use table, json or csv", name)
	}
	*f = format
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type returns the flag's value placeholder for the help text.
func (*Format) Type() string { return "table|json|csv" }

// Output is the destination, format and time zone of Write.
type Output struct {
	Writer io.Writer
	Format Format
	Zone   *time.Location
}

// IterateRows returns an iterator over rows that yields no errors, for use with Write.
func IterateRows[T any](rows []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// encoder encodes rows in one output format. The underlying bufio.Writer records any write error.
type encoder interface {
	writeRow(values []Value)
	flushOutput()
}

// Write streams rows to out. If reading the first row fails, it writes nothing.
func Write[T any](out Output, columns []Column[T], rows iter.Seq2[T, error]) error {
	buffer := bufio.NewWriterSize(out.Writer, 64<<10)
	headers := make([]columnHeader, len(columns))
	for i, c := range columns {
		headers[i] = columnHeader{name: c.Name, visibility: c.Visibility}
	}
	enc := newEncoder(buffer, out, headers)
	values := make([]Value, len(columns))
	for row, err := range rows {
		if err != nil {
			return err
		}
		for i, c := range columns {
			values[i] = c.Value(row)
		}
		enc.writeRow(values)
		if _, err := buffer.Write(nil); err != nil { // detects a full disk or a closed pipe
			return err
		}
	}
	enc.flushOutput()
	return buffer.Flush()
}

type columnHeader struct {
	name       string
	visibility Visibility
}

func newEncoder(w *bufio.Writer, out Output, headers []columnHeader) encoder {
	zone := cmp.Or(out.Zone, time.UTC)
	switch out.Format {
	case JSON:
		enc := &jsonEncoder{w: w, zone: zone}
		for _, header := range headers {
			enc.keys = append(enc.keys, append(appendQuoted(nil, header.name), ':'))
		}
		return enc
	case CSV:
		enc := &csvEncoder{w: csv.NewWriter(w), zone: zone, record: make([]string, len(headers))}
		for i, header := range headers {
			enc.record[i] = header.name
		}
		_ = enc.w.Write(enc.record)
		return enc
	default:
		return &tableEncoder{w: w, headers: headers, zone: zone}
	}
}

// jsonEncoder writes a JSON array with one object per line. Object keys are in column order.
type jsonEncoder struct {
	w       *bufio.Writer
	keys    [][]byte
	zone    *time.Location
	hasRows bool
}

func (e *jsonEncoder) writeRow(values []Value) {
	line := e.w.AvailableBuffer()
	if e.hasRows {
		line = append(line, ",\n{"...)
	} else {
		line = append(line, "[\n{"...)
	}
	for i, v := range values {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(line, e.keys[i]...)
		switch v.Kind {
		case KindNull:
			line = append(line, "null"...)
		case KindNumber, KindBool:
			line = append(line, v.text...)
		case KindTime:
			line = append(v.Time.In(e.zone).AppendFormat(append(line, '"'), time.RFC3339Nano), '"')
		default:
			line = appendQuoted(line, v.text)
		}
	}
	_, _ = e.w.Write(append(line, '}'))
	e.hasRows = true
}

// appendQuoted appends text as a JSON string. It bypasses json.Marshal if no character needs escaping.
func appendQuoted(line []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quotedText, _ := json.Marshal(text) // marshalling a string cannot fail
			return append(line, quotedText...)
		}
	}
	return append(append(append(line, '"'), text...), '"')
}

func (e *jsonEncoder) flushOutput() {
	if e.hasRows {
		_, _ = e.w.WriteString("\n]\n")
	} else {
		_, _ = e.w.WriteString("[]\n")
	}
}

type csvEncoder struct {
	w      *csv.Writer
	zone   *time.Location
	record []string
}

func (e *csvEncoder) writeRow(values []Value) {
	for i, v := range values {
		e.record[i] = v.Raw(e.zone)
		if v.Kind == KindText {
			e.record[i] = escapeSpreadsheetText(v.text)
		}
	}
	_ = e.w.Write(e.record)
}

func (e *csvEncoder) flushOutput() { e.w.Flush() }

// escapeSpreadsheetText sanitises each line of cellText, and prefixes a formula with an apostrophe.
func escapeSpreadsheetText(cellText string) string {
	if format.Sanitize(cellText) != cellText {
		lines := strings.Split(strings.ReplaceAll(cellText, "\r\n", "\n"), "\n")
		for i, line := range lines {
			lines[i] = format.Sanitize(line)
		}
		cellText = strings.Join(lines, "\n")
	}
	if strings.IndexAny(strings.TrimSpace(cellText), "=+-@") == 0 {
		return "'" + cellText
	}
	return cellText
}
