package sqldb

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A bound value is embedded in its SQL fragment, encoded between two NULs, until Render. Fragments can therefore be
// repeated and reordered, and no value is ever parsed as SQL.
const bindDelimiter = "\x00"

// Bind returns a SQL fragment that Render converts to a bind parameter with the string value.
func Bind(value string) SQL {
	return bindDelimiter + "t" + SQL(hex.EncodeToString([]byte(value))) + bindDelimiter
}

// BindInt returns a SQL fragment that Render converts to a bind parameter with the integer value.
func BindInt(value int64) SQL { return bindDelimiter + "n" + Int(value) + bindDelimiter }

// BindNow is a SQL fragment that Render binds to the current time in Unix milliseconds.
const BindNow SQL = bindDelimiter + "now" + bindDelimiter

// Render replaces the bound values in statement with placeholders, ascending and each used once, as go-ora requires.
// It fails if a bound value is malformed, as when a fragment contains a NUL or was truncated.
func Render(dialect Dialect, statement SQL) (sqlText string, args []any, err error) {
	sqlText, err = ReplaceBoundValues(statement, func(value any) SQL {
		args = append(args, value)
		return dialect.FormatPlaceholder(len(args))
	})
	return sqlText, args, err
}

// ReplaceBoundValues replaces each bound value in statement, a string or an int64, with the result of replaceValue.
func ReplaceBoundValues(statement SQL, replaceValue func(value any) SQL) (string, error) {
	parts := strings.Split(string(statement), bindDelimiter)
	if len(parts)%2 == 0 {
		return "", errors.New("the SQL statement has an unterminated bound value or an unexpected NUL byte")
	}
	for i := 1; i < len(parts); i += 2 {
		value, err := decodeBoundValue(parts[i])
		if err != nil {
			return "", fmt.Errorf("bound value %d of the SQL statement is malformed: %w", i/2+1, err)
		}
		parts[i] = string(replaceValue(value))
	}
	return strings.Join(parts, ""), nil
}

func decodeBoundValue(encodedValue string) (any, error) {
	switch {
	case encodedValue == "now":
		return time.Now().UnixMilli(), nil
	case strings.HasPrefix(encodedValue, "n"):
		return strconv.ParseInt(encodedValue[1:], 10, 64)
	case strings.HasPrefix(encodedValue, "t"):
		decodedBytes, err := hex.DecodeString(encodedValue[1:])
		return string(decodedBytes), err
	default:
		return nil, errors.New("unknown type prefix")
	}
}
