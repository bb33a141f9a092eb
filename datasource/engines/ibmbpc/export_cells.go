package ibmbpc

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// isNull reports whether cellText is a null as printed by the DB2 command line, psql or a database browser.
func isNull(cellText string) bool {
	return cellText == "" || cellText == "-" || cellText == `\N` || cellText == "NULL" || cellText == "(null)" ||
		cellText == "[NULL]"
}

var errInvalidTime = errors.New("not a timestamp such as 2005-03-01-09.15.02.250000 or 2005-03-01 09:15:02: " +
	"spreadsheets reformat timestamps, so use the unmodified export")

// parseTime parses cellText in DB2 or ISO 8601 format. Without an offset, isAbsolute is false and it is parsed as UTC.
func parseTime(cellText string) (timestamp time.Time, isAbsolute bool, err error) {
	const dateLength, dateTimeLength = len("2006-01-02"), len("2006-01-02 15:04:05")
	if len(cellText) < dateTimeLength || !strings.Contains("-T ", cellText[dateLength:dateLength+1]) {
		return timestamp, false, errInvalidTime
	}
	timeOfDay := strings.ReplaceAll(cellText[dateLength+1:dateTimeLength], ".", ":")
	offset := strings.TrimLeft(cellText[dateTimeLength:], ".,0123456789")
	fraction := cellText[dateTimeLength : len(cellText)-len(offset)]
	offset = strings.TrimSpace(offset)
	isAbsolute = offset != ""
	switch {
	case offset == "" || offset == "Z" || offset == "UTC":
		offset = "Z"
	case len(offset) == len("+02"):
		offset += ":00"
	case len(offset) == len("+0200"):
		offset = offset[:3] + ":" + offset[3:]
	}
	timestamp, err = time.Parse(time.RFC3339, cellText[:dateLength]+"T"+timeOfDay+fraction+offset)
	if err != nil || timestamp.UTC().Year() < 1970 || timestamp.UTC().Year() > 9999 {
		return timestamp, false, errInvalidTime
	}
	return timestamp.UTC(), isAbsolute, nil
}

// parseVersion formats a timestamp in cellText as time.DateTime. It returns other text unchanged, as it is only
// displayed.
func parseVersion(cellText string) (any, error) {
	if timestamp, _, err := parseTime(cellText); err == nil {
		return timestamp.Format(time.DateTime), nil
	}
	return parseText(cellText)
}

func parseText(cellText string) (any, error) {
	if !utf8.ValidString(cellText) {
		return nil, errors.New("which is not UTF-8: export with codepage=1208, or save as CSV UTF-8")
	}
	return cellText, nil
}

// parseInteger parses cellText as a 32-bit integer. It also accepts DB2's DECIMAL format, such as +21000. or 21000.0.
func parseInteger(cellText string) (any, error) {
	integerPart, decimals, _ := strings.Cut(cellText, ".")
	integer, err := strconv.ParseInt(integerPart, 10, 32)
	// Three decimals are ambiguous: 21.000 may be 21000 with a thousands separator.
	if err != nil || strings.Trim(decimals, "0") != "" || len(decimals) == 3 {
		return nil, errors.New("not an integer without separators")
	}
	return integer, nil
}

func parseRawID(cellText string) (any, error) {
	id, ok := ParseID(cellText)
	if !ok {
		return nil, errors.New("not an id of 32 hexadecimal digits: " +
			"export the column with HEX(), and use the text type in a spreadsheet")
	}
	return id[:], nil
}

func parseBytes(cellText string) (any, error) {
	decodedBytes, err := hex.DecodeString(trimHexMarker(cellText))
	if err != nil {
		return nil, errors.New("not hexadecimal: export the column with HEX(), or omit the column")
	}
	return decodedBytes, nil
}
