// Package verbs implements actions.Verb for each write action of bpmtop. Each verb has its own file, with its
// parameters, validation, planner and worker. Parameters with a JSON name are stored in the plan file.
package verbs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bpmtop/actions"
	"bpmtop/datasource"
)

// verbDecoders contains the JSON decoder of each Verb type.
var verbDecoders = []func(params []byte) (actions.Verb, error){
	decodeVerb[Recover], decodeVerb[Cancel], decodeVerb[Suspend], decodeVerb[Resume],
	decodeVerb[PurgeTasks], decodeVerb[PurgeInstances], decodeVerb[PurgeAudit], decodeVerb[Restore],
}

func decodeVerb[V actions.Verb](params []byte) (actions.Verb, error) {
	var verb V
	if len(params) == 0 {
		return verb, nil
	}
	err := json.Unmarshal(params, &verb)
	return verb, err
}

// All returns the zero value of every verb.
func All() []actions.Verb {
	allVerbs := make([]actions.Verb, len(verbDecoders))
	for i, decodeParams := range verbDecoders {
		allVerbs[i], _ = decodeParams(nil) // decoding nil params cannot fail
	}
	return allVerbs
}

// Decode returns the verb for the action name, decoded from the JSON in params. It implements actions.DecodeVerbFunc.
func Decode(name actions.Action, params []byte) (actions.Verb, error) {
	verbIndex := slices.IndexFunc(All(), func(verb actions.Verb) bool { return verb.Name() == name })
	if verbIndex < 0 {
		return nil, fmt.Errorf("unknown action %q", name)
	}
	return verbDecoders[verbIndex](params)
}

// AlternativeProvider is implemented by a verb that has a variant which the confirmation dialog can display as an
// option.
type AlternativeProvider interface {
	// GetAlternative returns the variant and its label, or a nil verb if there is none.
	GetAlternative(executor *actions.Executor) (verb actions.Verb, label string)
}

const (
	// apiRate and sqlRate are default rates, in steps per second.
	apiRate = 50
	sqlRate = 2000

	apiBatchSize = 10
	// readBatchSize is the number of ids in one query.
	readBatchSize = 5000
)

// getUnsupportedReason returns "" if isSupported, and otherwise the engine's hint for name, or defaultReason.
func getUnsupportedReason(
	target *actions.Target, name datasource.OperationName, isSupported bool, defaultReason string,
) string {
	switch {
	case isSupported:
		return ""
	case target.Writer.DescribeUnsupported == nil:
		return defaultReason
	}
	return cmp.Or(target.Writer.DescribeUnsupported(name), defaultReason)
}

// validateNotBlank returns a RejectedError if lists contain a blank value, as an unset shell variable produces.
func validateNotBlank(lists ...[]string) error {
	if slices.ContainsFunc(slices.Concat(lists...), func(value string) bool { return strings.TrimSpace(value) == "" }) {
		return actions.RejectedError("an id, a process or a cause is empty: is a shell variable unset?")
	}
	return nil
}

// normalizeIDs returns ids without duplicates and surrounding spaces.
func normalizeIDs(ids []string) []string {
	seenIDs := make(map[string]bool, len(ids))
	var normalizedIDs []string
	for _, id := range ids {
		id = strings.TrimSpace(id)
		if !seenIDs[id] {
			seenIDs[id] = true
			normalizedIDs = append(normalizedIDs, id)
		}
	}
	return normalizedIDs
}

// description collects the parts of Verb.Describe.
type description []string

func (d *description) addPartIf(condition bool, format string, args ...any) {
	if condition {
		*d = append(*d, fmt.Sprintf(format, args...))
	}
}

func (d *description) addScope(scope datasource.Scope) {
	d.addPartIf(len(scope.Processes) > 0, "process %s", strings.Join(scope.Processes, " or "))
	d.addPartIf(len(scope.Domains) > 0, "domain %s", strings.Join(scope.Domains, " or "))
	d.addPartIf(scope.ExactProcess != nil, "process %v", scope.ExactProcess)
}

func (d description) String() string { return strings.Join(d, ", ") }

// matchResponses returns the element of responses for each of ids, in order. A missing id gets OutcomeUnknown.
func matchResponses(ids []string, responses []actions.Result) []actions.Result {
	responseByID := make(map[string]actions.Result, len(responses))
	for _, response := range responses {
		responseByID[response.ID] = response
	}
	results := actions.NewResults(ids, datasource.OutcomeUnknown, "the engine returned no result for this id")
	for i, id := range ids {
		results[i] = cmp.Or(responseByID[id], results[i])
	}
	return results
}
