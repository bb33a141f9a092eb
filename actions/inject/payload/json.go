package payload

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
)

// findJSONFields returns the scalars that path selects in the first top-level value of document.
func findJSONFields(document, path string) ([]Field, error) {
	var fields []Field
	matchesPath := newPathMatcher(path)
	decoder := jsontext.NewDecoder(strings.NewReader(document),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		startOffset := int(decoder.InputOffset())
		parentKind, tokenCount := decoder.StackIndex(decoder.StackDepth())
		isMemberName := parentKind == jsontext.KindBeginObject && tokenCount%2 == 0
		token, err := decoder.ReadToken()
		endOffset := int(decoder.InputOffset())
		if err != nil {
			return nil, newSyntaxError(document[:endOffset], err)
		}
		tokenKind := token.Kind()
		isClosingToken := tokenKind == jsontext.KindEndObject || tokenKind == jsontext.KindEndArray
		switch {
		case isClosingToken && decoder.StackDepth() == 0:
			return fields, nil
		case decoder.StackDepth() > maxDepth:
			return nil, errTooDeep
		case isClosingToken || isMemberName || !matchesPath(decoder.StackPointer()):
		case tokenKind == jsontext.KindBeginObject || tokenKind == jsontext.KindBeginArray:
			return nil, errors.New("selected value is an object or an array: select a scalar")
		default:
			literal := strings.TrimLeft(document[startOffset:endOffset], " \t\r\n,:")
			fields = append(fields, newJSONField(token, Span{endOffset - len(literal), endOffset}))
		}
	}
}

// newPathMatcher returns a predicate for path, which is a JSON pointer or a member name at any depth.
func newPathMatcher(path string) func(jsontext.Pointer) bool {
	if !strings.HasPrefix(path, "/") {
		return func(pointer jsontext.Pointer) bool { return pointer != "" && pointer.LastToken() == path }
	}
	if !jsontext.Pointer(path).IsValid() { // escape each literal "~"
		path = strings.NewReplacer("~0", "~0", "~1", "~1", "~", "~0").Replace(path)
	}
	return func(pointer jsontext.Pointer) bool { return string(pointer) == path }
}

func newJSONField(token jsontext.Token, span Span) Field {
	field := Field{Span: span}
	if token.Kind() != jsontext.KindNull {
		field.Value = token.String()
	}
	if token.Kind() != jsontext.KindNumber {
		field.Prefix, field.Suffix = `"`, `"`
	}
	return field
}

// newSyntaxError adds to err the line number at which parsedText ends.
func newSyntaxError(parsedText string, err error) error {
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntaxErr.Err
	}
	return fmt.Errorf("JSON syntax error on line %d: %w", 1+strings.Count(parsedText, "\n"), err)
}
