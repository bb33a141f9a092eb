package actions

import (
	"cmp"
	"encoding/json"

	"bpmtop/actions/journal"
)

// Inject and listenAction are journalled without a Plan, and therefore have no Verb.
const (
	Inject       Action = "inject"
	listenAction Action = "listen"
)

// Load describes a load run for the journal. Its fields must not contain a password.
type Load struct {
	Run          string // the run's id; generated if empty
	Description  string // for example, the scenario name and the URL
	RequestCount int    // 0 if the count is not known in advance
}

// LoadRun is the journal handle of a load run that BeginLoad authorised.
type LoadRun struct {
	journal     journal.Journal
	beginRecord journal.Record
}

// BeginLoad checks confirmation and journals load. The caller may send requests only on success, and must call EndLoad.
func (e *Executor) BeginLoad(load Load, confirmation Confirmation) (*LoadRun, error) {
	beginRecord := e.newBeginRecord(cmp.Or(load.Run, newRunID()), Inject, confirmation)
	beginRecord.Selection, beginRecord.Count = load.Description, load.RequestCount
	if err := e.beginUnplannedRun(beginRecord, confirmation); err != nil {
		return nil, err
	}
	return &LoadRun{journal: e.journal, beginRecord: beginRecord}, nil
}

func (e *Executor) beginUnplannedRun(beginRecord journal.Record, confirmation Confirmation) error {
	if err := e.CheckWriteAccess(confirmation); err != nil {
		return err
	}
	if err := e.journal.AppendRecords(beginRecord); err != nil {
		return RejectedError(err.Error())
	}
	return nil
}

// LoadSummary holds the request counts that the End record of a load run stores.
type LoadSummary struct {
	Sent    int `json:"sent"`
	OK      int `json:"ok"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
}

// EndLoad writes the End record with summary. stopErr is nil unless the run ended early.
func (r *LoadRun) EndLoad(summary LoadSummary, stopErr error) error {
	endRecord := newEndRecord(r.beginRecord, stopErr)
	endRecord.Summary, _ = json.Marshal(summary) // marshalling integer fields cannot fail
	return r.journal.AppendRecords(endRecord)
}

// BeginListening journals the registration of address as an event listener. The config enables it, so no Confirmation
// is required. The caller may register only on success, and must call endListening afterwards.
func (e *Executor) BeginListening(address string) (endListening func(stopErr error) error, err error) {
	beginRecord := e.newBeginRecord(newRunID(), listenAction, Confirmation{})
	beginRecord.Selection = "the engine's events, at " + address
	if err := e.beginUnplannedRun(beginRecord, Confirmation{TypedName: e.target.Name}); err != nil {
		return nil, err
	}
	return func(stopErr error) error { return e.journal.AppendRecords(newEndRecord(beginRecord, stopErr)) }, nil
}
