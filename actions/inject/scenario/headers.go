package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var secretHeaderPattern = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|api[-_]?key`)

// IsSecretHeader reports whether the header name indicates a secret value.
func IsSecretHeader(name string) bool { return secretHeaderPattern.MatchString(name) }

// ParseHeaders parses lines of the form "Name: value". Its errors omit the values, which may be secrets.
func ParseHeaders(lines []string) (map[string]string, error) {
	headers, seenNames := map[string]string{}, map[string]bool{}
	for _, line := range lines {
		name, headerValue, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if !found || name == "" || strings.Contains(name, " ") {
			return nil, errors.New("header must have the format 'Name: value'")
		}
		if seenNames[strings.ToLower(name)] {
			return nil, fmt.Errorf("header %s is specified twice: join its values with commas", name)
		}
		headers[name] = strings.TrimSpace(headerValue)
		seenNames[strings.ToLower(name)] = true
	}
	return headers, nil
}
