// Package vary replaces fields of a captured payload with placeholders that generate unique values.
package vary

import (
	"errors"
	"fmt"
	"regexp"

	"bpmtop/actions/inject/payload"
	"bpmtop/actions/inject/template"
)

// Substituter assigns placeholders for all steps of one scenario. Fields with equal values get the same placeholder,
// which preserves the correlation between captured messages. The zero value is ready for use.
type Substituter struct {
	placeholderByValue map[string]string
	// FirstPlaceholder is the placeholder of the first replaced field.
	FirstPlaceholder string
}

// SubstituteFields returns body with a placeholder in every field that paths select.
func (v *Substituter) SubstituteFields(body string, paths []string) (string, error) {
	var edits []payload.Edit
	for _, path := range paths {
		fields, err := payload.Find(template.Mask(body), path)
		if err == nil && len(fields) == 0 {
			err = errors.New("path matches nothing in the body " +
				"(an unqualified name matches at any depth, in any namespace)")
		}
		if err != nil {
			return "", fmt.Errorf("vary %s: %w", path, err)
		}
		for _, field := range fields {
			fieldText := body[field.Start:field.End]
			if template.Mask(fieldText) != fieldText {
				return "", fmt.Errorf("vary %s: field already contains a placeholder", path)
			}
			replacement := field.Prefix + v.assignPlaceholder(field.Value) + field.Suffix
			edits = append(edits, payload.Edit{Span: field.Span, Text: replacement})
		}
	}
	return payload.ApplyEdits(body, edits), nil
}

var (
	numberPattern = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	uuidPattern   = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

// assignPlaceholder returns a placeholder of the same type as value (number, UUID or text), for schema validation.
func (v *Substituter) assignPlaceholder(value string) string {
	if placeholderText, ok := v.placeholderByValue[value]; ok {
		return placeholderText
	}
	name := "key"
	if numberPattern.MatchString(value) {
		name = "keynum"
	} else if uuidPattern.MatchString(value) {
		name = "uuid"
	}
	placeholder := fmt.Sprintf("{{%s.v%d}}", name, len(v.placeholderByValue)+1)
	if v.FirstPlaceholder == "" {
		placeholder = "{{" + name + "}}"
		v.FirstPlaceholder, v.placeholderByValue = placeholder, map[string]string{}
	}
	v.placeholderByValue[value] = placeholder
	return placeholder
}
