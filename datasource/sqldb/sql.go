package sqldb

import (
	"fmt"
	"strconv"
	"strings"
)

// SQL is a statement, or a fragment of one, that contains no unbound input. An untyped constant is assignable to it,
// and a string variable is not: pass a value to Bind or Dialect.Literal, and a name to Dialect.Quote.
// TestSQLConversions restricts the conversions from string.
type SQL string

// Join concatenates fragments with separator between them.
func Join(fragments []SQL, separator SQL) SQL {
	texts := make([]string, len(fragments))
	for i, fragment := range fragments {
		texts[i] = string(fragment)
	}
	return SQL(strings.Join(texts, string(separator)))
}

// Fields splits a list of identifiers at white space.
func Fields(identifierList SQL) (identifiers []SQL) {
	for field := range strings.FieldsSeq(string(identifierList)) {
		identifiers = append(identifiers, SQL(field))
	}
	return identifiers
}

// Format substitutes fragments for the verbs %s and %[n]s in template, as fmt.Sprintf does.
func Format(template SQL, fragments ...SQL) SQL {
	args := make([]any, len(fragments))
	for i, fragment := range fragments {
		args[i] = fragment
	}
	return SQL(fmt.Sprintf(string(template), args...))
}

// Int returns value as an integer literal. Unlike BindInt, it is part of the statement's text.
func Int[T ~int | ~int64](value T) SQL { return SQL(strconv.FormatInt(int64(value), 10)) }
