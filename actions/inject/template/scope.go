package template

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Scope resolves the placeholders of one run's templates and records the columns and secrets that they reference.
type Scope struct {
	Run Run
	// FanOut is the number of branches of the step being parsed, or 0.
	FanOut int
	// Password is the value of {{password}}.
	Password string

	// Columns lists the referenced columns of the data file.
	Columns []Column
	// Secrets lists the values to redact from all output.
	Secrets []string
	// UniquePlaceholder is the first parsed placeholder whose values are unique across runs.
	UniquePlaceholder string

	extractedValues []extractedValue
}

// Column is a column of the data file and the position of its first reference.
type Column struct {
	Name     string
	Position Position
}

type extractedValue struct {
	name   string
	fanOut int
}

// DeclareExtracted defines {{reply.NAME}} for later steps, and returns its index in Values.Extracted.
func (s *Scope) DeclareExtracted(name string) int {
	s.extractedValues = append(s.extractedValues, extractedValue{name, s.FanOut})
	return len(s.extractedValues) - 1
}

// ExtractedCount returns the required length of Values.Extracted.
func (s *Scope) ExtractedCount() int { return len(s.extractedValues) }

const placeholderNames = "key, keynum, seq, uuid, run, now, int LOW HIGH, choice A|B, " +
	"csv.COLUMN, env.NAME, reply.NAME, branch, branch.key, message_id"

func (s *Scope) resolvePlaceholder(placeholder string, position Position) (valueFunc, error) {
	switch source, name, _ := strings.Cut(placeholder, "."); source {
	case "csv":
		return s.resolveColumn(strings.TrimSpace(name), position)
	case "env":
		return s.resolveSecret(os.Getenv(name), "environment variable is not set")
	case "reply":
		return s.resolveExtractedValue(name)
	}
	name, arguments, _ := strings.Cut(placeholder, " ")
	arguments = strings.TrimSpace(arguments)
	switch placeholderKind, _, _ := strings.Cut(name, "."); placeholderKind {
	case "int":
		return s.resolveInt(name, arguments)
	case "choice":
		return s.resolveChoice(name, arguments)
	}
	getUniqueValue := s.resolveUniquePlaceholder(placeholder)
	if getUniqueValue != nil {
		if s.UniquePlaceholder == "" {
			s.UniquePlaceholder = "{{" + placeholder + "}}"
		}
		return getUniqueValue, nil
	}
	return s.resolveBuiltinPlaceholder(placeholder)
}

var uniqueNamePattern = regexp.MustCompile(`^(key|keynum|uuid)(?:\.(\w+))?$`)

func (s *Scope) resolveUniquePlaceholder(name string) valueFunc {
	switch match := uniqueNamePattern.FindStringSubmatch(name); {
	case match == nil:
		return nil
	case match[1] == "key":
		return s.Run.newKeyFunc(match[2])
	case match[1] == "keynum":
		return s.Run.newKeyNumberFunc(name)
	}
	return s.Run.newUUIDFunc(name)
}

func (s *Scope) resolveBuiltinPlaceholder(name string) (valueFunc, error) {
	if strings.HasPrefix(name, "branch") && s.FanOut == 0 {
		return nil, errors.New("branch placeholders require fan_out")
	}
	switch name {
	case "seq":
		return appendSequenceNumber, nil
	case "now":
		return appendTimestamp, nil
	case "run":
		runID := s.Run.ID
		return func(dst []byte, _ *Values) []byte { return append(dst, runID...) }, nil
	case "branch":
		return appendBranch, nil
	case "branch.key":
		return s.Run.newBranchKeyFunc(), nil
	case "message_id":
		return s.Run.newMessageIDFunc(), nil
	case "password":
		return s.resolveSecret(s.Password, "auth is not configured")
	}
	return nil, errors.New("no such placeholder; valid placeholders: " + placeholderNames)
}

func (s *Scope) resolveColumn(name string, position Position) (valueFunc, error) {
	if name == "" {
		return nil, errors.New("column name is required, as in {{csv.customer}}")
	}
	columnIndex := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
	if columnIndex < 0 {
		columnIndex = len(s.Columns)
		s.Columns = append(s.Columns, Column{name, position})
	}
	return func(dst []byte, values *Values) []byte { return append(dst, values.Row[columnIndex]...) }, nil
}

func (s *Scope) resolveSecret(secret, emptyMessage string) (valueFunc, error) {
	if secret == "" {
		return nil, errors.New(emptyMessage)
	}
	s.Secrets = append(s.Secrets, secret)
	return func(dst []byte, values *Values) []byte {
		if values.Redact {
			return append(dst, Redacted...)
		}
		return append(dst, secret...)
	}, nil
}

func (s *Scope) resolveExtractedValue(name string) (valueFunc, error) {
	for i, extracted := range slices.Backward(s.extractedValues) {
		if extracted.name != name {
			continue
		}
		if extracted.fanOut != 0 && extracted.fanOut != s.FanOut {
			return nil,
				fmt.Errorf("value is extracted per branch, so this step requires fan_out = %d", extracted.fanOut)
		}
		return func(dst []byte, values *Values) []byte { return append(dst, values.Extracted[i]...) }, nil
	}
	return nil, fmt.Errorf("no previous step defines %q in take", name)
}

var integerRangePattern = regexp.MustCompile(`^(-?\d{1,18})(?:\s*\.\.\s*|\s+)(-?\d{1,18})$`)

func (s *Scope) resolveInt(name, arguments string) (valueFunc, error) {
	bounds := integerRangePattern.FindStringSubmatch(arguments)
	if bounds == nil {
		return nil, errors.New("LOW and HIGH must be integers, as in {{int 1 100}}")
	}
	lowerBound, _ := strconv.ParseInt(bounds[1], 10, 64) // 18 digits cannot overflow int64
	upperBound, _ := strconv.ParseInt(bounds[2], 10, 64)
	if lowerBound > upperBound {
		return nil, fmt.Errorf("LOW (%d) must not exceed HIGH (%d)", lowerBound, upperBound)
	}
	seed := s.Run.deriveSeed(fmt.Sprint(name, lowerBound, upperBound))
	return func(dst []byte, values *Values) []byte {
		return strconv.AppendInt(dst,
			lowerBound+int64(selectRandomIndex(uint64(upperBound-lowerBound+1), seed, values)), 10)
	}, nil
}

func (s *Scope) resolveChoice(name, arguments string) (valueFunc, error) {
	options := strings.Split(arguments, "|")
	if len(options) < 2 {
		return nil, errors.New("choice requires at least two options, as in {{choice red|green}}")
	}
	for i := range options {
		options[i] = strings.TrimSpace(options[i])
	}
	seed := s.Run.deriveSeed(name + strings.Join(options, "|"))
	return func(dst []byte, values *Values) []byte {
		return append(dst, options[selectRandomIndex(uint64(len(options)), seed, values)]...)
	}, nil
}
