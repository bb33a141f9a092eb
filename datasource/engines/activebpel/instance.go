package activebpel

import (
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// processInstance is a row of getProcessList, or the response to getProcessDetail.
type processInstance struct {
	PID     int64        `xml:"processId"`
	Name    qname        `xml:"name"`
	Started nillableTime `xml:"started"`
	Ended   nillableTime `xml:"ended"`
	State   string       `xml:"state"`
	Reason  string       `xml:"stateReason"`
}

// getStateCode returns i.State, or codeFaulting if a fault has suspended i. It ignores i.Reason in other states,
// because resumeProcess does not reset it.
func (i processInstance) getStateCode() string {
	if i.State+"/"+i.Reason == codeFaulting {
		return codeFaulting
	}
	return i.State
}

func (i processInstance) getState() datasource.State {
	for _, stateCode := range stateCodes {
		if stateCode.Code == i.getStateCode() {
			return stateCode.State
		}
	}
	return datasource.State{Name: "unknown(" + i.State + ")", Class: datasource.Unknown}
}

func (i processInstance) isOpen() bool { return i.getState().Class.IsOpen() }

func (i processInstance) isSuspended() bool { return i.State == codeSuspended }

// wasSuspended reports whether i has ever been suspended. Only such an instance can be stranded, that is, in the state
// running with a faulting activity.
func (i processInstance) wasSuspended() bool { return i.Reason != reasonNone }

// getInspectionRank returns 0 if i.Reason is reasonFault, the most likely case of a stranded instance, and otherwise 1.
func (i processInstance) getInspectionRank() int {
	if i.Reason == reasonFault {
		return 0
	}
	return 1
}

// nillableTime is an xsd:dateTime that may be nil.
type nillableTime struct{ time.Time }

func (t *nillableTime) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return t.Time.UnmarshalText(text)
}

// toTimeColumn returns t as the value of a timestamp column: UTC text, or nil for the zero time.
func toTimeColumn(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(sqldb.TimestampLayout)
}
