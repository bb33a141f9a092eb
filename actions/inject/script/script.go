// Package script compiles a scenario into request templates. It reads and validates all referenced files,
// and sends no requests.
package script

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bpmtop/actions/inject/datafile"
	"bpmtop/actions/inject/scenario"
	"bpmtop/actions/inject/template"
	"bpmtop/actions/inject/vary"
	"bpmtop/datasource"
	"bpmtop/internal/csvreader"
)

// Script is a compiled scenario.
type Script struct {
	Run   template.Run
	Steps []*Step
	// Rows holds the rows of the data file, or is nil if the scenario has no data file.
	Rows [][]string
	// ExtractedCount is the number of values that a conversation extracts from responses.
	ExtractedCount int
	Follow         Follow

	secrets secrets
}

// Follow specifies how to look up a conversation's instance.
type Follow struct {
	Field string
	// Key is nil if the first request has no unique value.
	Key *template.Template
	// Unique is true if the keys differ from those of every other run.
	Unique bool
}

// compiler holds the state shared by the steps of a scenario.
type compiler struct {
	scenario                scenario.Scenario
	api                     datasource.API
	scope                   *template.Scope
	substituter             vary.Substituter
	tlsConfig, apiTLSConfig *tls.Config
	// firstKey is the unique placeholder of the first request.
	firstKey string
	// hasXML is true if any step has an XML body.
	hasXML bool
}

// Compile compiles the scenario s into a Script for one run. Preset steps without a URL use api.URL.
func Compile(s scenario.Scenario, api datasource.API) (*Script, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	c := compiler{scenario: s, api: api, scope: &template.Scope{Run: template.NewRun()}}
	if err := c.readCredentials(); err != nil {
		return nil, err
	}
	script := &Script{Run: c.scope.Run}
	for i := range s.Steps {
		steps, err := c.compileSteps(i)
		if err != nil {
			return nil, s.WrapStepError(i, err)
		}
		script.Steps = append(script.Steps, steps...)
	}
	var err error
	if script.Follow, err = c.compileFollow(script.Steps[0]); err != nil {
		return nil, err
	}
	script.ExtractedCount, script.secrets = c.scope.ExtractedCount(), findSecrets(script.Steps, c.scope)
	if script.Rows, err = c.readRows(len(script.secrets.columnIndexes) > 0); err != nil {
		return nil, err
	}
	return script, nil
}

func (c *compiler) compileSteps(stepIndex int) ([]*Step, error) {
	requests, err := c.scenario.ExpandStep(stepIndex, c.api.URL)
	if err != nil {
		return nil, err
	}
	steps := make([]*Step, len(requests))
	for j, request := range requests {
		if steps[j], err = c.compileStep(request); err != nil {
			return nil, err
		}
	}
	if stepIndex == 0 {
		c.firstKey = cmp.Or(c.substituter.FirstPlaceholder, c.scope.UniquePlaceholder)
	}
	return steps, nil
}

// conversationField is the instance field that stores the MessageID of the initiating request.
const conversationField = "conversation"

func (c *compiler) compileFollow(firstStep *Step) (Follow, error) {
	field, valueTemplate := c.scenario.ResolveFollow()
	if valueTemplate == "" && firstStep.hasMessageID && (field == conversationField || c.firstKey == "") {
		field, valueTemplate = cmp.Or(field, conversationField), "{{message_id}}"
	}
	valueTemplate = cmp.Or(valueTemplate, c.firstKey)
	if valueTemplate == "" {
		return Follow{Field: field}, nil
	}
	c.scope.FanOut, c.scope.UniquePlaceholder = firstStep.FanOut, ""
	key, err := template.Parse("follow_value", valueTemplate, template.Plain, c.scope)
	isUnique := c.scope.UniquePlaceholder != "" ||
		strings.Contains(valueTemplate, "{{message_id}}") || strings.Contains(valueTemplate, "{{run}}")
	return Follow{field, key, isUnique}, err
}

func (c *compiler) readRows(hasSecretColumns bool) ([][]string, error) {
	columns, dataPath := c.scope.Columns, c.scenario.Data
	switch {
	case len(columns) == 0 && dataPath == "":
		return nil, nil
	case len(columns) == 0:
		return nil, fmt.Errorf("data file %s is unused: add a {{csv.COLUMN}} placeholder", dataPath)
	case dataPath == "":
		return nil, fmt.Errorf("%s: {{csv.%s}} requires a data file", columns[0].Position, columns[0].Name)
	}
	columnNames := make([]string, len(columns))
	for i, column := range columns {
		columnNames[i] = column.Name
	}
	rows, err := datafile.Read(dataPath, columnNames)
	if missingColumnErr, ok := errors.AsType[csvreader.MissingColumnError](err); ok {
		if hasSecretColumns { // err quotes the first row, which contains a password if the file has no header
			err = fmt.Errorf("%s: no column %q in the header", dataPath, columnNames[missingColumnErr.Index])
		}
		return nil, fmt.Errorf("%s: %w", columns[missingColumnErr.Index].Position, err)
	}
	for i, row := range rows {
		column := slices.IndexFunc(row, func(cell string) bool { return c.hasXML && !template.IsValidXMLText(cell) })
		if column >= 0 {
			return nil, fmt.Errorf("%s: row %d, column %s contains a control character that is invalid in XML",
				dataPath, i+1, columnNames[column])
		}
	}
	return rows, err
}

// FillValues sets values.SequenceNumber to sequenceNumber, and values.Row to the corresponding data row.
func (s *Script) FillValues(values *template.Values, sequenceNumber int64) {
	values.SequenceNumber = sequenceNumber
	if len(s.Rows) > 0 {
		values.Row = s.Rows[sequenceNumber%int64(len(s.Rows))]
	}
}
