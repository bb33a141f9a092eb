package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"bpmtop/datasource"
)

// These constants limit the queries and suggestions of warnUnknownNames.
const (
	lookupTimeout  = time.Second
	sampleRowCount = 1000
	maxSuggestions = 8
)

// warnUnknownNames prints a note for each process, domain and kind that matches no row of any age,
// because a misspelled name is otherwise indistinguishable from an idle engine.
func (a *app) warnUnknownNames(ctx context.Context, conn *connection, scope datasource.Scope, kinds []string) {
	printNonEmptyNote := func(note string) {
		if note != "" {
			a.printNote("%s", note)
		}
	}
	for _, name := range scope.Processes {
		filter := datasource.InstanceFilter{Scope: datasource.Scope{Processes: []string{name}}}
		printNonEmptyNote(describeUnknownName(ctx, conn.Source.ListInstances, filter, "instance of process", name,
			func(i datasource.Instance) string { return i.Process.Name }))
	}
	for _, name := range scope.Domains {
		filter := datasource.InstanceFilter{Scope: datasource.Scope{Domains: []string{name}}}
		printNonEmptyNote(describeUnknownName(ctx, conn.Source.ListInstances, filter, "instance in domain", name,
			func(i datasource.Instance) string { return i.Process.Domain }))
	}
	for _, kind := range kinds {
		filter := datasource.RecoveryItemFilter{Kinds: []string{kind}}
		printNonEmptyNote(describeUnknownName(ctx, conn.Source.ListRecoveryItems, filter, "recovery item of kind", kind,
			func(i datasource.RecoveryItem) string { return i.Kind }))
	}
}

// describeUnknownName returns a note with suggestions if filter, which selects name, matches no row.
// It returns "" if the unfiltered list is also empty, since name is then not the cause.
func describeUnknownName[F, T any](
	ctx context.Context, readPage listFunc[F, T], filter F, label, name string, getName func(T) string,
) string {
	readRows := func(filter F, limit int) ([]T, error) {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		resultPage, err := readPage(ctx, filter, datasource.Page{Limit: limit})
		return resultPage.Rows, err
	}
	matchingRows, err := readRows(filter, 1)
	if len(matchingRows) > 0 {
		return ""
	}
	var emptyFilter F
	sampleRows, _ := readRows(emptyFilter, sampleRowCount) // on error, the note has no suggestions
	var names []string
	for _, row := range sampleRows {
		names = append(names, getName(row))
	}
	switch {
	case slices.Contains(names, name), err == nil && len(sampleRows) == 0:
		return ""
	case err != nil:
		return fmt.Sprintf("A time-limited search found no %s %q: check its spelling.%s",
			label, name, suggestNames(name, names))
	default:
		return fmt.Sprintf("There is no %s %q.%s", label, name, suggestNames(name, names))
	}
}

// suggestNames formats up to maxSuggestions of names, sorted by descending length of the common prefix with input.
func suggestNames(input string, names []string) string {
	getCommonPrefixLength := func(name string) (n int) {
		a, b := strings.ToLower(input), strings.ToLower(name)
		for n < min(len(a), len(b)) && a[n] == b[n] {
			n++
		}
		return n
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	matchIndex := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, input) })
	if matchIndex >= 0 {
		return fmt.Sprintf(" Names are case-sensitive: did you mean %q?", names[matchIndex])
	}
	if len(names) == 0 {
		return ""
	}
	slices.SortStableFunc(names, func(a, b string) int { return getCommonPrefixLength(b) - getCommonPrefixLength(a) })
	return " Existing names include: " + strings.Join(names[:min(len(names), maxSuggestions)], ", ") + "."
}
