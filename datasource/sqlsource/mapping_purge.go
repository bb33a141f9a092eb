package sqlsource

import "bpmtop/datasource/sqldb"

// Purge describes how package sqlpurge deletes the rows of Mapping.Tasks[0]. That relation must read only Table.
type Purge struct {
	Table, Key string
	// GroupColumns lists the expressions of that relation that may refer to a task's parent or root.
	GroupColumns []sqldb.SQL
	// DependentTables lists the engine's tables that reference a task through a column named Key, with or without a
	// foreign key. Tables that do not exist in the schema are ignored.
	DependentTables []string
	// ProtectedPrefixes lists the name prefixes of configuration tables.
	ProtectedPrefixes []string
	// NewKey, if non-nil, returns the Key expression for a task id column whose type is not text.
	NewKey func(column sqldb.SQL) Key
}

// AuditLog describes how package sqlpurge deletes the rows of an audit log. Each row is a separate task group.
type AuditLog struct {
	Purge
	Relation  // must read only Purge.Table
	Process   Process
	ID        Key
	Timestamp Time
	// Instance is the row's instance, in the format of Instances.ID. Restart is the condition that the row reopens it.
	Instance Key
	Restart  sqldb.SQL
}
