package sqlsource

import (
	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// Mapping describes an engine's tables. Its expressions are in the dialect of the Schema. An empty expression means
// that the engine does not store the value; a condition that is always true is Always. The alias prefix "bp_" is
// reserved for this package.
type Mapping struct {
	Product string // such as "Oracle SOA 12c"
	// Capabilities may have a reason for Queue, Tasks or Received even if that relation is mapped. It is then ignored.
	datasource.Capabilities
	// UTC is true if every time column is in UTC, so that Settings.Zone is not required.
	UTC bool
	// WithSettings, if non-nil, returns a replacement mapping whose SQL depends on the zone or a minimum age.
	WithSettings func(Settings) Mapping
	// NormalizeID, if non-nil, converts any accepted format of an instance id to the format of Instances.ID.
	NormalizeID func(id string) string
	// States lists the known state codes. Running is the initial code of an open instance.
	States  []StateCode
	Running string
	// Instances is the main relation, followed by any without a start time, such as instances missing from history.
	Instances          []Instances
	Queue              []RecoveryItems
	Tasks              []Tasks
	Purge              *Purge // nil if tasks must not be deleted by SQL
	Received           *Received
	Events             *EventLog // nil unless the engine pushes events
	Trail              []Steps
	ActivityExecutions []ActivityExecutions
	Audit              *AuditLog
	TreeSteps          *TreeSteps
	Batches            *Batches

	InstanceDetail func(id string) []Section
	ItemDetail     func(item datasource.RecoveryItem) []Section
	// Service, if non-nil, replaces InstanceDetail, ItemDetail and Trail.
	Service Service

	// Tables lists every table that the mapping reads, for the grants that doctor prints.
	Tables []*sqldb.Table
	// InaccessibleTables names the optional tables that are missing or not granted to this login.
	InaccessibleTables   []string
	IndexRecommendations []IndexRecommendation
	// Notes are messages that doctor prints for this installation, such as a missing optional table.
	Notes []string
}

// StateCode maps a stored value of Instances.State to a datasource.State.
type StateCode struct {
	Code string
	datasource.State
}

// NewStateCode maps code to a state name and class.
func NewStateCode(code, name string, class datasource.Class) StateCode {
	return StateCode{Code: code, State: datasource.State{Name: name, Class: class}}
}

// Relation is a FROM clause with an optional row filter.
type Relation struct {
	From, Where sqldb.SQL
}

// Instances maps process instances. Counting reads only Relation, Process, State and the two times,
// so these fields should require no joins.
type Instances struct {
	Relation
	Process Process
	ID      Key
	State   Key
	Started Time
	// Ended is the end time. It is ignored while the instance is open, so a modification time is sufficient.
	Ended Time
	// Open, if set, is a cheaper condition for an open state than a comparison of State.
	Open sqldb.SQL
	// NonRunning, if set, is a cheaper condition for an open state other than Mapping.Running.
	NonRunning sqldb.SQL
	// MutableAfterEnd, if set, matches the states that the engine assigns to instances that have already ended.
	MutableAfterEnd sqldb.SQL
	// MergedState, if set, is a cheaper State that is Mapping.Running for every open instance. It is used by the
	// monitor's queries that do not distinguish open states.
	MergedState sqldb.SQL
	// DurationFilter, if set, selects the instances for duration statistics, for an engine that stores no outcome.
	DurationFilter sqldb.SQL

	Title, Revision sqldb.SQL
	// StartUser is the user who started the instance.
	StartUser sqldb.SQL
	// Parent is the caller's id as text, or null if there is no caller. It equals an ID only if the caller is an
	// instance of this relation.
	Parent sqldb.SQL
	// Root, if set, replaces the condition "Parent IS NULL".
	Root sqldb.SQL
	// Flow is an id common to all members of a tree. If it is null, the tree is traversed by Parent.
	Flow Key
	// FlowIsRootID is true if Flow holds the root's ID, so that a root with a null Flow is still found.
	FlowIsRootID bool
	// Keys are matched exactly by a search. The first is the default for a KeyMatch.
	Keys []BusinessKey
}

// BusinessKey is a searchable, application-defined identifier of an instance.
type BusinessKey struct {
	Name   string // such as "conversation"
	Values []Key  // alternative expressions; an instance matches if any of them matches
	// From and Owner are set where the values are in another table: its FROM clause, and its column
	// that equals Instances.ID.
	From, Owner sqldb.SQL
	// Split, if non-nil, splits one stored text into key values. Values must then have a Match.
	Split func(storedText string) []string
}

// RecoveryItems maps one kind of recovery item. Ids must be unique across kinds.
type RecoveryItems struct {
	Relation
	Process Process
	ID      sqldb.SQL // text
	Kind    sqldb.SQL
	Since   Time
	// Owner is the id of the instance that owns the item, with the type of Instances.ID, or null.
	Owner sqldb.SQL
	// StoredOwner, if set, is an indexed column of numbers that equals Owner wherever it is positive.
	StoredOwner sqldb.SQL
	// Caller is the id, as text, of the instance that sent the item. It is shown if Owner is null.
	Caller sqldb.SQL
	// Exhausted and Retrying are conditions. If neither is true, the item's age determines the verdict.
	Exhausted, Retrying sqldb.SQL
	// Deferred is a condition. It is required if a recovery grants more than one attempt.
	Deferred sqldb.SQL
	// IndexedPrefilter, if ID has no index, returns an indexed condition that matches at least the items with ids.
	IndexedPrefilter func(ids []string) sqldb.SQL

	Cause, Activity, Attempts, Revision, Conversation, Ref sqldb.SQL
}

// Tasks maps human tasks.
type Tasks struct {
	Relation
	Process  Process
	ID       sqldb.SQL // text
	Instance Key
	Created  Time
	Ended    Time // ignored unless Finished is true
	// Finished and InstanceMissing are conditions. InstanceMissing is true if Instance refers to no existing row.
	Finished, InstanceMissing sqldb.SQL

	// State is "completed", in any letter case, for a task that a user has completed.
	Title, State, Assignees sqldb.SQL
	// Name, if set, identifies the task definition, for an engine whose Title is specific to each task.
	Name sqldb.SQL
}

// ActivityExecutions maps the activity executions that completed normally.
type ActivityExecutions struct {
	Relation
	Process        Process
	Activity       sqldb.SQL
	Started, Ended Time
	// PrefilteredFrom, if non-nil, returns a cheaper From that contains at least the runs that satisfy matchEnd.
	PrefilteredFrom func(matchEnd func(Time) sqldb.SQL) sqldb.SQL
}

// Received maps the inbound messages that start instances.
type Received struct {
	Relation
	Process   Process
	Timestamp Time
}

// Section is a query for a detail view.
type Section struct {
	Title string
	Relation
	OrderBy sqldb.SQL
	Fields  []Field
}

// Field is one column of a Section.
type Field struct {
	Name string
	Expr sqldb.SQL
	// Decode, if non-nil, converts the stored text or bytes to display text.
	Decode func(storedText string) string
	isTime bool
}

// TextField returns a Field for any column that scans as text, including LOBs.
func TextField(name string, expr sqldb.SQL) Field { return Field{Name: name, Expr: expr} }

// TimeField returns a Field for a time column.
func TimeField(name string, expr sqldb.SQL) Field { return Field{Name: name, Expr: expr, isTime: true} }

// IndexRecommendation is an index that doctor recommends.
type IndexRecommendation struct {
	Table  *sqldb.Table
	Index  sqldb.Index
	Reason string
}
