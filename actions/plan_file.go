package actions

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bpmtop/datasource"
	"bpmtop/internal/atomicfile"
	"bpmtop/internal/limitio"
)

const (
	planFormat   = "bpmtop-plan"
	planVersion  = 1
	maxLineBytes = limitio.MiB
)

// planHeader is the first line of a plan file. Each subsequent line is a JSON-encoded Step.
type planHeader struct {
	Format    string                  `json:"format"`
	Version   int                     `json:"version"`
	ID        string                  `json:"id"`
	Action    Action                  `json:"action"`
	Target    string                  `json:"target"`
	Address   string                  `json:"address"`
	CreatedAt time.Time               `json:"made"`
	Selection string                  `json:"selection"`
	Count     int                     `json:"count"`
	Effects   string                  `json:"effects"`
	Warnings  []string                `json:"warnings,omitempty"`
	Tables    []datasource.TableCount `json:"tables,omitempty"`
	Params    json.RawMessage         `json:"terms"`
}

// Save atomically writes the plan to path, in the format that LoadPlan reads.
func (p *Plan) Save(path string) error {
	params, paramsErr := json.Marshal(p.Verb)
	headerJSON, headerErr := json.Marshal(planHeader{
		Format: planFormat, Version: planVersion, ID: p.ID, Action: p.Verb.Name(), Target: p.Target, Address: p.address,
		CreatedAt: p.CreatedAt, Selection: p.Selection, Count: p.Count, Effects: p.Effects, Warnings: p.Warnings,
		Tables: p.Tables, Params: params,
	})
	err := errors.Join(paramsErr, headerErr)
	if err == nil {
		err = atomicfile.WriteFile(path, io.MultiReader(bytes.NewReader(append(headerJSON, '\n')), p.steps.Lines()))
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan as %s: %w", path, err)
	}
	return nil
}

// LoadPlan reads the plan file at path. If the plan's run has already started, it returns only the remaining steps.
func (e *Executor) LoadPlan(path string, decodeVerb DecodeVerbFunc) (*Plan, error) {
	plan, err := e.readPlanFile(path, decodeVerb, nil)
	if err != nil {
		return nil, err
	}
	if run, err := e.findRun(plan.ID); err != nil || run == nil {
		return plan, err
	}
	return e.LoadUnfinishedRun(plan.ID, decodeVerb)
}

func (e *Executor) getPlanPath(runID string) string {
	return filepath.Join(e.target.StateDir, "runs", runID+".plan")
}

// readPlanFile parses the plan file at path. If readState is non-nil, it is called before the steps are parsed.
func (e *Executor) readPlanFile(
	path string, decodeVerb DecodeVerbFunc, readState func(Traits) (resumeState, error),
) (*Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Rejectf("cannot read the plan: %v", err)
	}
	defer file.Close()
	reader := planReader{Scanner: bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))}
	reader.Buffer(nil, maxLineBytes)
	plan, err := reader.readHeader(decodeVerb)
	if err == nil && readState != nil {
		plan.resumeState, err = readState(plan.Verb.Traits(&e.target))
	}
	if err == nil {
		err = reader.readSteps(plan, plan.Verb.Traits(&e.target).RejectsDuplicates)
	}
	if errors.Is(reader.Err(), bufio.ErrTooLong) {
		err = limitio.SizeLimitError{Source: "the line", Limit: maxLineBytes}
	}
	if err != nil {
		return nil, Rejectf("%s, line %d: %v", path, reader.lineNumber, err)
	}
	return plan, e.applyTargetSettings(plan)
}

type planReader struct {
	*bufio.Scanner
	lineNumber int
	header     planHeader
}

// scanLine advances to the next line that is not blank.
func (r *planReader) scanLine() bool {
	for r.lineNumber++; r.Scan(); r.lineNumber++ {
		if len(bytes.TrimSpace(r.Bytes())) > 0 {
			return true
		}
	}
	return false
}

func (r *planReader) readHeader(decodeVerb DecodeVerbFunc) (*Plan, error) {
	header := &r.header
	r.scanLine()
	switch err := json.Unmarshal(r.Bytes(), header); {
	case header.Format == planFormat && header.Version != planVersion:
		return nil, fmt.Errorf("the plan has format version %d, expected version %d", header.Version, planVersion)
	case err != nil:
		return nil, fmt.Errorf("invalid plan header: %w", err)
	case header.Format != planFormat || !IsRunID(header.ID):
		return nil, fmt.Errorf("invalid plan header: format is %q and id is %q", header.Format, header.ID)
	}
	verb, err := decodeVerb(header.Action, header.Params)
	return &Plan{
		ID: header.ID, Verb: verb, Target: header.Target, CreatedAt: header.CreatedAt, Selection: header.Selection,
		Effects: header.Effects, Warnings: header.Warnings, address: header.Address, isFromFile: true,
	}, err
}

func (r *planReader) readSteps(plan *Plan, rejectsDuplicates bool) error {
	seenIDs := map[string]bool{}
	for stepIndex := 0; r.scanLine(); stepIndex++ {
		var step Step
		if json.Unmarshal(r.Bytes(), &step) != nil || step.ID == "" {
			return errors.New(`expected a step, such as {"id":"42"}`)
		}
		if rejectsDuplicates && step.SkipReason == "" {
			if seenIDs[step.ID] {
				return fmt.Errorf("duplicate step id %s in the plan: the item could be replayed twice", step.ID)
			}
			seenIDs[step.ID] = true
		}
		if stepIndex >= plan.resumeState.position {
			if err := plan.addResumedStep(step); err != nil {
				return err
			}
		}
	}
	if plan.Count == r.header.Count { // the row counts are invalid if the step list was edited
		plan.Tables = r.header.Tables
	}
	return r.Err()
}
