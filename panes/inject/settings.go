package inject

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bpmtop/actions/inject"
	"bpmtop/actions/inject/scenario"
	"bpmtop/tui"
)

// settings holds the unparsed values of the form.
type settings struct {
	url, bodyPath, soapAction, header, varyFields, followField string

	threadCount, loopCount, delay, rate, duration, duplicateRatio, dataPath, timeout string
}

// formField holds the label and hint of a form field, and a pointer to its value in settings.
type formField struct {
	label, hint string
	value       *string
}

// listFields returns the load fields, preceded by the fields of an ad hoc request if includeRequest is true.
func (s *settings) listFields(includeRequest bool) []formField {
	loadFields := []formField{
		{"Threads", "Conversations at a time. With a rate, the most that there may be.", &s.threadCount},
		{"Loops", "Conversations that each thread holds, one after another.", &s.loopCount},
		{"Delay", "Between a thread's loops, such as 100ms.", &s.delay},
		{"Rate", "Replaces loops and delay: 200 a second, 600/m, or 10..200 for a ramp. It needs a duration.", &s.rate},
		{"Duration", "How long a run at a rate lasts, or a time limit for loops, such as 30s.", &s.duration},
		{"Duplicates", "The share of conversations that repeat the one before, such as 5%.", &s.duplicateRatio},
		{"Data file", "A CSV file for {{csv.COLUMN}}.", &s.dataPath},
		{"Timeout", "For one request. Empty means " + inject.DefaultTimeout.String() + ".", &s.timeout},
	}
	if !includeRequest {
		return loadFields
	}
	return slices.Concat([]formField{
		{"URL", "It may hold placeholders, such as {{key}}, {{seq}} and {{uuid}}.", &s.url},
		{"Body file", "XML, JSON or text, with or without placeholders.", &s.bodyPath},
		{"SOAP action", "Such as process.", &s.soapAction},
		{"Header", "Name: value. Write a secret as {{env.NAME}}.", &s.header},
		{"Vary", "Fields of the body to make unique, with spaces between: names, XPaths or JSON pointers.",
			&s.varyFields},
		{"Follow", "The engine's field in which the key lands: business_key, title, index or conversation.",
			&s.followField},
	}, loadFields)
}

// newForm returns a form that edits a copy of s, and passes the copy to onSubmit if it is valid.
func (s settings) newForm(title string, includeRequest bool, onSubmit func(settings)) tui.Form {
	fields := s.listFields(includeRequest)
	form := tui.Form{Title: title, Submit: func(fieldValues []string) error {
		for i, field := range fields {
			*field.value = fieldValues[i]
		}
		if s.rate != "" {
			s.loopCount, s.delay = "", ""
		}
		_, err := s.buildSpec(scenario.Scenario{})
		if err == nil {
			onSubmit(s)
		}
		return err
	}}
	for _, field := range fields {
		form.Fields = append(form.Fields, tui.Field{Label: field.label, Hint: field.hint, Value: *field.value})
	}
	return form
}

// buildScenario returns the one-step scenario that the request fields define.
func (s settings) buildScenario() (_ scenario.Scenario, err error) {
	step := scenario.Step{URL: s.url, BodyFile: s.bodyPath, SOAPAction: s.soapAction,
		Vary: strings.Fields(s.varyFields)}
	if s.header != "" {
		step.Headers, err = scenario.ParseHeaders([]string{s.header})
	}
	return scenario.Scenario{Follow: s.followField, Steps: []scenario.Step{step}}, err
}

func (s settings) buildSpec(selectedScenario scenario.Scenario) (inject.Spec, error) {
	spec := inject.Spec{Scenario: selectedScenario}
	spec.Scenario.Data = cmp.Or(s.dataPath, selectedScenario.Data)
	load := &spec.Load
	err := cmp.Or(
		parseField("Threads", s.threadCount, newCountParser(&load.Threads)),
		parseField("Loops", s.loopCount, newCountParser(&load.Loops)),
		parseField("Delay", s.delay, newDurationParser(&load.Delay)),
		parseField("Rate", s.rate, load.Rate.Set),
		parseField("Duration", s.duration, newDurationParser(&load.Duration)),
		parseField("Duplicates", s.duplicateRatio, load.Duplicates.Set),
		parseField("Timeout", s.timeout, newDurationParser(&spec.Timeout)),
	)
	if err == nil {
		_, err = load.Normalize()
	}
	return spec, err
}

func parseField(label, text string, parseText func(string) error) error {
	if text == "" {
		return nil
	}
	if err := parseText(text); err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	return nil
}

func newCountParser(destination *int) func(string) error {
	return func(text string) (err error) {
		if *destination, err = strconv.Atoi(text); err != nil || *destination < 1 {
			return fmt.Errorf("%q is not a positive integer", text)
		}
		return nil
	}
}

func newDurationParser(destination *time.Duration) func(string) error {
	return func(text string) (err error) {
		if *destination, err = time.ParseDuration(text); err != nil {
			return fmt.Errorf("%q is not a duration with a unit, such as 250ms or 30s", text)
		}
		return nil
	}
}
