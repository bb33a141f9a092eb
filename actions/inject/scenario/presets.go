package scenario

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	camundaCorrelate   = "camunda-correlate"
	defaultBusinessKey = "{{key}}"
)

// preset expands a step, whose URL is the base URL of the engine's REST API, into plain HTTP steps.
type preset struct {
	startsInstance bool
	expandStep     func(Step) []Step
}

var presets = map[string]preset{
	"camunda-start":      {true, expandCamundaStart},
	camundaCorrelate:     {false, expandCamundaMessage},
	"flowable-start":     {true, expandFlowableStart},
	"flowable-correlate": {false, expandFlowableMessage},
}

// ExpandStep returns the plain HTTP steps for s.Steps[stepIndex], each with Name and URL set. apiURL is the default
// URL of a preset.
func (s Scenario) ExpandStep(stepIndex int, apiURL string) ([]Step, error) {
	step := s.Steps[stepIndex]
	step.URL = cmp.Or(step.URL, s.URL)
	if step.Preset == "" {
		step.Name = cmp.Or(step.Name, step.SOAPAction, fmt.Sprintf("step %d", stepIndex+1))
		return []Step{step}, nil
	}
	step.URL = strings.TrimRight(cmp.Or(step.URL, apiURL), "/")
	if step.URL == "" {
		return nil, fmt.Errorf("preset %s requires url or the target's api", step.Preset)
	}
	step.Name = cmp.Or(step.Name, step.Message, "start "+step.Process)
	step.BusinessKey = cmp.Or(step.BusinessKey, defaultBusinessKey)
	return presets[step.Preset].expandStep(step), nil
}

// ResolveFollow returns the field and the value template used to look up instances. field is empty if the
// scenario sets none. valueTemplate is empty if it defaults to the first unique placeholder of the first request.
func (s Scenario) ResolveFollow() (field, valueTemplate string) {
	firstStep := s.Steps[0]
	if presets[firstStep.Preset].startsInstance {
		return cmp.Or(s.Follow, "business_key"), cmp.Or(s.FollowValue, firstStep.BusinessKey, defaultBusinessKey)
	}
	return s.Follow, s.FollowValue
}

func expandCamundaStart(s Step) []Step {
	s.URL += "/process-definition/key/" + url.PathEscape(s.Process) + "/start"
	s.Body = fmt.Sprintf(`{"businessKey":%s,"variables":%s}`,
		encodeJSON(s.BusinessKey), encodeCamundaVariables(s.Variables))
	return []Step{s}
}

func expandCamundaMessage(s Step) []Step {
	s.URL += "/message"
	s.Body = fmt.Sprintf(`{"messageName":%s,"businessKey":%s,"localCorrelationKeys":%s,"processVariables":%s}`,
		encodeJSON(s.Message), encodeJSON(s.BusinessKey),
		encodeCamundaVariables(s.CorrelationKeys), encodeCamundaVariables(s.Variables))
	s.NoMatch = cmp.Or(s.NoMatch, "No process definition or execution matches")
	return []Step{s}
}

func expandFlowableStart(s Step) []Step {
	s.URL += "/runtime/process-instances"
	s.Body = fmt.Sprintf(`{"processDefinitionKey":%s,"businessKey":%s,"variables":%s}`,
		encodeJSON(s.Process), encodeJSON(s.BusinessKey), encodeFlowableVariables(s.Variables))
	return []Step{s}
}

// expandFlowableMessage returns three requests, because Flowable has no endpoint that correlates by business key.
func expandFlowableMessage(s Step) []Step {
	newQueryStep := func(resource, query string) Step {
		return Step{
			Name: s.Name + ": find " + resource, URL: s.URL + "/runtime/" + query, Headers: s.Headers, FanOut: s.FanOut,
			Extract: map[string]string{resource: "/data/0/id"}, NoMatch: `"data":[]`,
			Retries: s.Retries, RetryDelay: s.RetryDelay,
		}
	}
	instanceStep := newQueryStep("instance",
		"process-instances?excludeSubprocesses=true&businessKey="+escapeQueryTemplate(s.BusinessKey))
	executionStep := newQueryStep("execution",
		"executions?processInstanceId={{reply.instance}}&messageEventSubscriptionName="+escapeQueryTemplate(s.Message))
	instanceStep.Wait, s.Wait = s.Wait, 0
	s.URL += "/runtime/executions/{{reply.execution}}"
	s.Method = http.MethodPut
	s.Body = fmt.Sprintf(`{"action":"messageEventReceived","messageName":%s,"variables":%s}`,
		encodeJSON(s.Message), encodeFlowableVariables(s.Variables))
	return []Step{instanceStep, executionStep, s}
}

func encodeCamundaVariables(variables map[string]any) string {
	return "{" + joinVariables(`%s:{"value":%s}`, variables) + "}"
}

func encodeFlowableVariables(variables map[string]any) string {
	return "[" + joinVariables(`{"name":%s,"value":%s}`, variables) + "]"
}

var numericPlaceholderPattern = regexp.MustCompile(`^\{\{\s*(int|seq|branch\s*\}\}$)[^{}]*(\}\})?$`)

func joinVariables(format string, variables map[string]any) string {
	var encodedVariables []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		variableValue, isText := variables[name].(string)
		if !isText || !numericPlaceholderPattern.MatchString(variableValue) {
			variableValue = encodeJSON(variables[name])
		}
		encodedVariables = append(encodedVariables, fmt.Sprintf(format, encodeJSON(name), variableValue))
	}
	return strings.Join(encodedVariables, ",")
}

func encodeJSON(value any) string {
	encodedJSON, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "null" // TOML nan and inf have no JSON representation
	}
	return string(encodedJSON)
}

var placeholderOrTextPattern = regexp.MustCompile(`\{\{.*?\}\}|[^{]+|\{`)

// escapeQueryTemplate URL-escapes the literal text of template and preserves its placeholders.
func escapeQueryTemplate(template string) string {
	return placeholderOrTextPattern.ReplaceAllStringFunc(template, func(segment string) string {
		if strings.HasPrefix(segment, "{{") {
			return segment
		}
		return url.QueryEscape(segment)
	})
}
