package ibmbpc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/csvreader"
)

// exportField is one column of an export, with its SQL type in the mirror database.
type exportField struct {
	name, sqlType sqldb.SQL
	parseText     func(cellText string) (any, error)
}

// exportFields lists the columns that are imported. The constants below are indexes into it.
var exportFields = []exportField{
	{"audit_event", "integer", parseInteger}, {"piid", "blob", parseRawID}, {"process_templ_name", "text", parseText},
	{"alid", "blob", parseRawID}, {"event_time", "text", nil}, {"event_time_utc", "text", nil},
	{"aiid", "blob", parseRawID}, {"atid", "blob", parseRawID}, {"top_level_piid", "blob", parseRawID},
	{"parent_piid", "blob", parseRawID}, {"valid_from", "text", parseVersion}, {"activity_name", "text", parseText},
	{"activity_kind", "integer", parseInteger}, {"variable_name", "text", parseText},
	{"variable_data", "blob", parseBytes}, {"control_link_name", "text", parseText},
	{"principal", "text", parseText}, {"user_name", "text", parseText}, {"description", "text", parseText},
	{"exception_text", "text", parseText}, {"corr_set_info", "text", parseText},
}

const (
	eventIndex     = 0
	alidIndex      = 3
	localTimeIndex = 4
	utcTimeIndex   = 5
	// requiredFieldCount is the number of leading exportFields that an export must have.
	requiredFieldCount = 3
	// fixedFieldCount is the number of leading exportFields that the mirror table always has.
	fixedFieldCount = 6
)

// exportReader reads the rows of a CSV export.
type exportReader struct {
	*csvreader.Reader
	zone         *time.Location // nil if no time zone is configured
	fieldIndexes []int          // indexes into exportFields, one for each value of a row
	// hasLocalTimes is true if a timestamp could not be converted to UTC because zone is nil.
	hasLocalTimes bool
}

func openExport(input io.Reader, zone *time.Location) (*exportReader, error) {
	names := make([]string, len(exportFields))
	for i, field := range exportFields {
		names[i] = strings.ToUpper(string(field.name))
	}
	reader, err := csvreader.Open(input, names, requiredFieldCount)
	if err != nil {
		return nil, err
	}
	if !reader.HasColumn(localTimeIndex) && !reader.HasColumn(utcTimeIndex) {
		return nil, errors.New(`the header has no column "EVENT_TIME" or "EVENT_TIME_UTC"`)
	}
	export := &exportReader{Reader: reader, zone: zone}
	for i := range exportFields {
		if i < fixedFieldCount || reader.HasColumn(i) {
			export.fieldIndexes = append(export.fieldIndexes, i)
		}
	}
	return export, nil
}

// isExport reports whether fileHead has an AUDIT_EVENT header. openExport reports the other missing columns.
func isExport(fileHead string) bool {
	_, err := csvreader.Open(strings.NewReader(fileHead), []string{"audit_event"}, 1)
	return err == nil
}

// forEachRow calls addRow once for each distinct ALID, which deduplicates concatenated, overlapping exports.
func (e *exportReader) forEachRow(addRow func(row ...any) error) error {
	seenIDs, row := map[ID]struct{}{}, make([]any, len(e.fieldIndexes))
	for {
		cells, err := e.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := e.parseRow(cells, row); err != nil {
			return fmt.Errorf("line %d: %w", e.Line(), err)
		}
		if alid, ok := row[alidIndex].([]byte); ok {
			if _, ok := seenIDs[ID(alid)]; ok {
				continue
			}
			seenIDs[ID(alid)] = struct{}{}
		} else { // without an ALID, the line number orders events with the same timestamp
			row[alidIndex] = binary.BigEndian.AppendUint64(make([]byte, 8, 16), uint64(e.Line()))
		}
		if err := addRow(row...); err != nil {
			return err
		}
	}
}

func (e *exportReader) parseRow(cells []string, row []any) (err error) {
	for i, fieldIndex := range e.fieldIndexes {
		cellText := strings.TrimSpace(cells[fieldIndex])
		row[i] = nil
		if isNull(cellText) || exportFields[fieldIndex].parseText == nil {
			continue
		}
		if row[i], err = exportFields[fieldIndex].parseText(cellText); err != nil {
			return newFieldError(fieldIndex, cellText, err)
		}
	}
	if row[eventIndex] == nil {
		return errors.New("AUDIT_EVENT is empty")
	}
	return e.parseTimes(cells, row)
}

func newFieldError(fieldIndex int, cellText string, err error) error {
	return fmt.Errorf("%s is %.60q, %w", strings.ToUpper(string(exportFields[fieldIndex].name)), cellText, err)
}

func (e *exportReader) parseTimes(cells []string, row []any) error {
	fieldIndex := utcTimeIndex
	if isNull(strings.TrimSpace(cells[fieldIndex])) {
		fieldIndex = localTimeIndex
	}
	timestamp, isAbsolute, err := parseTime(strings.TrimSpace(cells[fieldIndex]))
	switch {
	case err != nil:
		return newFieldError(fieldIndex, cells[fieldIndex], err)
	case isAbsolute || fieldIndex == utcTimeIndex:
		row[utcTimeIndex] = timestamp.UTC().Format(sqldb.TimestampLayout)
	case e.zone != nil:
		row[utcTimeIndex] = datasource.Zone{Location: e.zone}.ToInstant(timestamp).UTC().Format(sqldb.TimestampLayout)
	default:
		row[localTimeIndex] = timestamp.Format(sqldb.TimestampLayout)
		e.hasLocalTimes = true
	}
	return nil
}
