package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"bpmtop/datasource"
	"bpmtop/internal/limitio"
)

// maxLineBytes is the maximum record length. It is sufficient for the ids of the largest call tree.
const maxLineBytes = 64 * limitio.MiB

// Read calls visitRecord for every record of runID, or of all runs if runID is empty. corruptCount is the number of
// truncated lines, which are skipped: AppendRecords failed for them, so the corresponding write was not executed.
func (j Journal) Read(runID string, visitRecord func(Record) error) (corruptCount int, err error) {
	file, err := os.Open(j.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	for scanner.Scan() {
		line := scanner.Bytes()
		if !bytes.Contains(line, []byte(runID)) || len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var record Record
		switch err := json.Unmarshal(line, &record); {
		case record.Version > Version:
			return corruptCount, fmt.Errorf("%s has format version %d, above the supported %d: upgrade bpmtop",
				j.Path, record.Version, Version)
		case err != nil || record.Version == 0:
			corruptCount++
		case runID == "" || record.Run == runID:
			if err := visitRecord(record); err != nil {
				return corruptCount, err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return corruptCount, limitio.SizeLimitError{Source: "a line of " + j.Path, Limit: maxLineBytes}
	}
	return corruptCount, scanner.Err()
}

// Run is the summary of one run's records.
type Run struct {
	BeginRecord Record // the run's first Begin record
	EndRecord   Record // zero if the run is in progress or was killed
	// Counts is the number of ids by their last outcome. UnansweredIDs count as unknown.
	Counts map[datasource.Outcome]int
	// PendingIDs lists the ids that have a Sending record and no Outcome record.
	PendingIDs []string
	// LastPosition is the last Sending or End record.
	LastPosition Record
	RecordCount  int

	pendingOutcomes map[string]datasource.Outcome // ids whose outcome may still be replaced
}

// SummarizeRuns summarizes runID, or all runs if runID is empty, oldest first. corruptCount is as in Read.
func (j Journal) SummarizeRuns(runID string) (runs []*Run, corruptCount int, err error) {
	runsByID := map[string]*Run{}
	corruptCount, err = j.Read(runID, func(record Record) error {
		run := runsByID[record.Run]
		if run == nil {
			run = &Run{BeginRecord: record, Counts: map[datasource.Outcome]int{}}
			run.pendingOutcomes = map[string]datasource.Outcome{}
			runsByID[record.Run] = run
			runs = append(runs, run)
		}
		run.addRecord(record)
		return nil
	})
	for _, run := range runs {
		for id, outcome := range run.pendingOutcomes {
			if outcome == "" {
				run.PendingIDs = append(run.PendingIDs, id)
				run.Counts[datasource.OutcomeUnknown]++
			}
		}
		slices.Sort(run.PendingIDs)
	}
	return runs, corruptCount, err
}

func (r *Run) addRecord(record Record) {
	r.RecordCount++
	switch record.Event {
	case Begin:
		r.EndRecord = Record{}
	case End:
		r.EndRecord, r.LastPosition = record, record
	case Sending:
		for _, id := range record.IDs {
			r.setOutcome(id, "")
		}
		r.LastPosition = record
		r.LastPosition.IDs = nil
	case Outcome:
		for _, id := range record.IDs {
			r.setOutcome(id, record.Outcome)
		}
	}
}

func (r *Run) setOutcome(id string, outcome datasource.Outcome) {
	previousOutcome := r.pendingOutcomes[id]
	if previousOutcome != "" {
		r.Counts[previousOutcome]--
	}
	if outcome != "" {
		r.Counts[outcome]++
	}
	r.pendingOutcomes[id] = outcome
	if outcome == datasource.OutcomeDone || outcome == datasource.OutcomeSkipped {
		delete(r.pendingOutcomes, id)
	}
}
