package ibmbpc

import (
	"strconv"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// These are the values of PROCESS_INSTANCE.STATE.
const (
	stateReady              = 1
	stateRunning            = 2
	stateFinished           = 3
	stateCompensating       = 4
	stateFailed             = 5
	stateTerminated         = 6
	stateCompensated        = 7
	stateTerminating        = 8
	stateFailing            = 9
	stateInDoubt            = 10
	stateSuspended          = 11
	stateCompensationFailed = 12
)

var states = []sqlsource.StateCode{
	newState(stateReady, "ready", datasource.Running),
	newState(stateRunning, "running", datasource.Running),
	newState(stateCompensating, "compensating", datasource.Running),
	newState(stateTerminating, "terminating", datasource.Running),
	newState(stateFailing, "failing", datasource.Running),
	newState(stateSuspended, "suspended", datasource.Suspended),
	newState(stateInDoubt, "indoubt", datasource.Troubled),
	newState(stateFinished, "finished", datasource.Completed),
	newState(stateFailed, "failed", datasource.Failed),
	newState(stateCompensationFailed, "compensation_failed", datasource.Failed),
	newState(stateCompensated, "compensated", datasource.Failed), // reached only after a fault
	newState(stateTerminated, "terminated", datasource.Cancelled),
}

func newState(stateCode int, name string, class datasource.Class) sqlsource.StateCode {
	return sqlsource.NewStateCode(strconv.Itoa(stateCode), name, class)
}

// These are the values of AUDIT_EVENT that the queries depend on.
const (
	processStarted            = 21000
	processSuspended          = 21001
	processResumed            = 21002
	processRestarted          = 21019
	processDeleted            = 21020
	processInDoubt            = 42030
	processCompleted          = 21004
	processTerminating        = 42009
	processTerminated         = 21005
	processFailing            = 42010
	processFailed             = 42001
	processCompensating       = 42003
	processCompensated        = 42004
	processCompensationFailed = 42046
	correlationSetInitialized = 42027

	activityReady      = 21006
	activityStarted    = 21007
	activityCompleted  = 21011
	activityFailed     = 21080
	activityFailing    = 42011
	activityTerminated = 21027
	activityExpired    = 21081
	activitySkipped    = 42005
	skippedOnRequest   = 42065
	activityStopped    = 42015
	forceRetried       = 42031
	forceCompleted     = 42032
	messageReceived    = 42036 // ends a BPEL pick activity
	variableUpdated    = 21090

	scopeFailed             = 42022
	scopeFailing            = 42023
	scopeCompensationFailed = 42045
	scopeStopped            = 42066
)

// These are values of AUDIT_LOG_B.ACTIVITY_KIND and ACTIVITY.STATE.
const (
	kindHumanTask        = "43"
	activityStateStopped = "13"
)

// stateTransition maps an audit event to the instance state that it sets.
type stateTransition struct{ event, state int }

// transitions is ordered by precedence among events with the same timestamp. Terminal events are last.
var transitions = []stateTransition{
	{processStarted, stateRunning}, {processSuspended, stateSuspended}, {processResumed, stateRunning},
	{processRestarted, stateRunning}, {processFailing, stateFailing}, {processTerminating, stateTerminating},
	{processCompensating, stateCompensating}, {processInDoubt, stateInDoubt},
	{processCompleted, stateFinished}, {processTerminated, stateTerminated}, {processFailed, stateFailed},
	{processCompensated, stateCompensated}, {processCompensationFailed, stateCompensationFailed},
}

var (
	processEndEvents = []int{
		processCompleted, processTerminated, processFailed, processCompensated, processCompensationFailed,
	}
	// activityEndEvents are the events after which an activity needs no recovery.
	activityEndEvents = []int{
		activityCompleted, forceCompleted, messageReceived, activityFailed,
		activityTerminated, activityExpired, activitySkipped, skippedOnRequest,
	}
	failureEvents = []int{
		processFailing, processFailed, processInDoubt, processCompensationFailed, activityFailed, activityStopped,
		activityFailing, scopeFailed, scopeFailing, scopeCompensationFailed, scopeStopped,
	}
)

var eventNames = map[int]string{
	21000: "process started", 21001: "process suspended", 21002: "process resumed", 21004: "process completed",
	42009: "process terminating", 21005: "process terminated", 42010: "process failing", 42001: "process failed",
	42003: "process compensating", 42004: "process compensated", 42030: "compensation in doubt",
	42046: "compensation failed", 21019: "process restarted", 21020: "process deleted",
	42027: "correlation set initialised", 42041: "process work item deleted", 42042: "process work item created",
	42047: "process event received", 42049: "process event escalated", 42056: "process work item transferred",
	42058: "partner changed", 42059: "process property set", 42071: "owner transferred", 42079: "process migrated",
	42080: "migration triggered", 42006: "template installed", 42007: "template uninstalled",

	21006: "activity ready", 21007: "activity started", 21011: "activity completed", 21022: "activity claimed",
	21021: "claim cancelled", 21027: "activity terminated", 21080: "activity failed", 21081: "activity expired",
	42012: "output message set", 42013: "fault message set", 42015: "activity stopped",
	42031: "activity force retried", 42032: "activity force completed", 42033: "undo started", 42034: "undo skipped",
	42035: "undo completed", 42036: "message received", 42037: "loop condition true", 42038: "loop condition false",
	42039: "work item deleted", 42040: "work item created", 42005: "activity skipped", 42008: "activity terminating",
	42011: "activity failing", 42014: "user input set", 42050: "activity escalated", 42054: "work items refreshed",
	42055: "work item transferred", 42057: "parallel branches started", 42060: "activity property set",
	42061: "branch chosen", 42062: "no branch chosen", 42063: "activity jumped",
	42064: "skip requested", 42065: "skipped on request", 42070: "skipped on exit condition",

	21034: "link true", 42000: "link false", 21090: "variable updated",

	42020: "scope started", 42021: "scope skipped", 42022: "scope failed", 42023: "scope failing",
	42024: "scope terminated", 42026: "scope completed", 42043: "scope compensating", 42044: "scope compensated",
	42045: "scope compensation failed", 42048: "scope event received", 42051: "scope event escalated",
	42066: "scope stopped", 42067: "scope force completed", 42068: "scope force retried",
}

// matchEvents returns the SQL condition that the AUDIT_EVENT of the log row with alias a is one of events.
func matchEvents(events ...int) sqldb.SQL { return "a.audit_event IN (" + joinInts(events) + ")" }

func joinInts(numbers []int) sqldb.SQL {
	texts := make([]sqldb.SQL, len(numbers))
	for i, number := range numbers {
		texts[i] = sqldb.Int(number)
	}
	return sqldb.Join(texts, ", ")
}
