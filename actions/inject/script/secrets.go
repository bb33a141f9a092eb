package script

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bpmtop/actions/inject/scenario"
	"bpmtop/actions/inject/template"
)

// secrets identifies the values to redact from all output.
type secrets struct {
	fixedValues []string
	// columnIndexes and extractedIndexes are indexes into Values.Row and Values.Extracted.
	columnIndexes, extractedIndexes []int
}

// findSecrets renders each step with marker values, and records the markers found in password fields or secret headers.
func findSecrets(steps []*Step, scope *template.Scope) secrets {
	// SequenceNumber is large so that a password derived from it does not match unrelated short text.
	markerValues := template.Values{
		SequenceNumber: 1 << 40, Redact: true,
		Row: newMarkers("column", len(scope.Columns)), Extracted: newMarkers("extracted", scope.ExtractedCount()),
	}
	var passwords, headerValues []string
	for _, step := range steps {
		passwords = append(passwords, findPasswords(step.requestTarget.Render(&markerValues))...)
		passwords = append(passwords, findPasswords(step.body.Render(&markerValues))...)
		for _, header := range step.headers {
			if scenario.IsSecretHeader(header.name) {
				headerValues = append(headerValues, header.value.Render(&markerValues))
			}
		}
	}
	s := secrets{fixedValues: slices.Concat(scope.Secrets, passwords)}
	secretText := strings.Join(slices.Concat(passwords, headerValues), " ")
	for i, column := range scope.Columns {
		if isSecretColumn(column.Name) || strings.Contains(secretText, markerValues.Row[i]) {
			s.columnIndexes = append(s.columnIndexes, i)
		}
	}
	for i, marker := range markerValues.Extracted {
		if strings.Contains(secretText, marker) {
			s.extractedIndexes = append(s.extractedIndexes, i)
		}
	}
	return s
}

// newMarkers returns markerCount alphanumeric strings, none of which is a substring of another.
func newMarkers(markerKind string, markerCount int) []string {
	markers := make([]string, markerCount)
	for i := range markers {
		markers[i] = "bpmtop" + strconv.Itoa(i) + markerKind
	}
	return markers
}

var passwordColumnPattern = regexp.MustCompile(`(?i)` + passwordNamePattern + `|(?:^|[ _-])(?:pass|pw|pin)$`)

func isSecretColumn(name string) bool {
	return scenario.IsSecretHeader(name) || passwordColumnPattern.MatchString(name)
}

// RedactSecrets replaces the secrets of the script and of conversationValues in response text.
func (s *Script) RedactSecrets(text string, conversationValues *template.Values) string {
	secretValues := slices.Clone(s.secrets.fixedValues)
	for _, i := range s.secrets.columnIndexes {
		secretValues = append(secretValues, conversationValues.Row[i])
	}
	for _, i := range s.secrets.extractedIndexes {
		secretValues = append(secretValues, conversationValues.Extracted[i])
	}
	// Sort by descending length: redacting a prefix first would expose the remainder of the longer secret.
	slices.SortFunc(secretValues, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secretValues {
		text = redactSecret(text, strings.TrimSpace(secret))
	}
	return redactPasswords(text)
}

// FillRedactedValues calls FillValues, then sets values.Redact and replaces the secret columns of values.Row.
func (s *Script) FillRedactedValues(values *template.Values, sequenceNumber int64) {
	s.FillValues(values, sequenceNumber)
	values.Redact, values.Row = true, slices.Clone(values.Row)
	for _, i := range s.secrets.columnIndexes {
		values.Row[i] = template.Redacted
	}
}
