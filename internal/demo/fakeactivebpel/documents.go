package fakeactivebpel

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const (
	sequencePath = "/process/sequence"
	receivePath  = sequencePath + "/receive[@name='Start']"
	// faultName is the name that the engine assigns to a fault that the invoked service's WSDL does not declare.
	faultName = "stackTrace"
)

func (p *Process) getActivityKind(stepIndex int) string {
	return cmp.Or(p.Kinds[p.Steps[stepIndex]], "invoke")
}

func (p *Process) formatPath(stepIndex int) string {
	return sequencePath + "/" + p.getActivityKind(stepIndex) + "[@name='" + p.Steps[stepIndex] + "']"
}

var activityStateByProcessState = map[int]string{
	Running: "Executing", Suspended: "Executing", Completed: "Finished", Faulted: "Faulted",
}

func (i Instance) getActivityState(stepIndex int) string {
	switch {
	case stepIndex < i.Step || i.State == Completed:
		return "Finished"
	case stepIndex > i.Step:
		return "Inactive"
	case i.Ended.IsZero() && i.Fault != "":
		return "Faulting"
	}
	return activityStateByProcessState[i.State]
}

func (i Instance) formatStateDocument() string {
	var stepElements, faultingElements strings.Builder
	for stepIndex := range i.Process.Steps {
		faultElement, path := "", i.Process.formatPath(stepIndex)
		if i.getActivityState(stepIndex) == "Faulting" {
			faultElement = `<fault name="` + faultName + `" namespaceURI="http://xml.apache.org/axis/" id="1"/>`
			if !i.IsFaultUnrecorded {
				fmt.Fprintf(&faultingElements, `<faultingActivity locationPath="%s"/>`, path)
			}
		}
		fmt.Fprintf(&stepElements, `<bpelObject currentState="%s" locationPath="%s">%s</bpelObject>`,
			i.getActivityState(stepIndex), path, faultElement)
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>`+
		`<processState currentState="%[1]s" locationPath="/process" pid="%d">`+
		`<bpelObject currentState="%[1]s" locationPath="%[3]s">`+
		`<bpelObject currentState="Finished" locationPath="%s"/>%s</bpelObject>`+
		`<variable name="request" dataIncluded="no" hasData="true"/>`+
		`<variable name="reply" dataIncluded="no" hasData="false"/>%s</processState>`,
		activityStateByProcessState[i.State], i.ID, sequencePath, receivePath, &stepElements, &faultingElements)
}

func (i Instance) formatVariable() string {
	return fmt.Sprintf(`<variable name="request" dataIncluded="yes" hasData="true">`+
		`<part name="body"><order number="%d"/></part></variable>`, 100_000+i.ID)
}

// formatLog returns the process log with timestamps in zone. The steps of an ended instance divide its duration
// equally. Those of an open instance take 40 ms each.
func (i Instance) formatLog(zone *time.Location) string {
	var log strings.Builder
	currentTime, stepDuration := i.Started, 40*time.Millisecond
	if !i.Ended.IsZero() {
		stepDuration = i.Ended.Sub(i.Started) / time.Duration(len(i.Process.Steps))
	}
	writeEntry := func(message, path, marker string) {
		timestamp := currentTime.In(zone).Format("2006-01-02 15:04:05.000")
		fmt.Fprintf(&log, "[%d][%s] : %s [%s]%s\n", i.ID, timestamp, message, path, marker)
	}
	writeEntry("Executing", receivePath, "")
	writeEntry("Completed normally", receivePath, "")
	writeEntry("Will not execute ", sequencePath+"/if/else/empty[@name='Unused']", " [d]")
	writeEntry("Will not execute ", sequencePath+"/scope_ImplicitFaultHandler", " [d]")
	for stepIndex := range i.Process.Steps {
		state, path := i.getActivityState(stepIndex), i.Process.formatPath(stepIndex)
		if state == "Inactive" {
			break
		}
		writeEntry("Executing", path, "")
		currentTime = currentTime.Add(stepDuration)
		switch state {
		case "Finished":
			writeEntry("Completed normally", path, "")
		case "Faulted":
			faultText := cmp.Or(i.Fault, "the request was declined")
			writeEntry("Completed with fault: "+faultName+" ("+faultText+") : ", path, " [f]")
		case "Faulting":
			writeEntry("Faulting: "+faultName+" :  "+i.Fault+" ", path, "")
			if !i.IsFaultUnrecorded {
				writeEntry("Process Suspended", path, "")
			}
		}
	}
	return log.String()
}
