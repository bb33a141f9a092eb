package oraclebpel

import (
	"fmt"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

type schemaVersion int

const (
	v10g schemaVersion = iota
	v11g
	v12c // and later
)

func (v schemaVersion) getProductName() string {
	return [...]string{"Oracle BPEL 10g", "Oracle SOA 11g", "Oracle SOA 12c"}[v]
}

// schema holds the tables of one installation. A table that is missing or lacks a required column is the zero value.
type schema struct {
	sqldb.Dialect
	dbSchema      sqlsource.Schema
	schemaVersion schemaVersion

	instances, businessIndexes, domains table
	flows, references                   table // flows stores the flow titles; on 11g it is COMPOSITE_INSTANCE
	invokes, messages, subscriptions    table // from 11g on, invokes are rows of messages
	workItems, exceptions, faults       table
	documents, documentRefs, tasks      table

	usedTables         []*sqldb.Table
	inaccessibleTables []string
	notes              []string
	// queueLimitations is the subset of notes that make the recovery queue incomplete.
	queueLimitations []string
}

// limitation describes what is unavailable without a table.
type limitation struct {
	description  string
	affectsQueue bool
}

func newLimitation(description string) limitation { return limitation{description: description} }

func newQueueLimitation(missingItems string) limitation {
	return limitation{description: "the recovery queue lacks " + missingItems, affectsQueue: true}
}

const workItemKey = "cikey node_id scope_id count_id"

func readSchema(dbSchema sqlsource.Schema) (*schema, bool) {
	s := &schema{Dialect: dbSchema.Dialect, dbSchema: dbSchema}
	s.instances = s.findTable("cube_instance ci", "cikey state creation_date", limitation{})
	switch {
	case s.instances.HasColumns("component_name", "flow_id"):
		s.schemaVersion = v12c
	case s.instances.HasColumns("component_name"):
		s.schemaVersion = v11g
	case !s.instances.HasColumns("process_id"):
		return nil, false
	}
	const messageColumns = "message_guid state receive_date conv_id"
	s.businessIndexes = s.findTable("ci_indexes ix", "cikey index_1",
		newLimitation("business indexes are not searched"))
	s.subscriptions = s.findTable("dlv_subscription s", "cikey conv_id operation_name state",
		newLimitation("subscriptions are not shown"))
	s.workItems = s.findTable("work_item w", workItemKey+" state modify_date", newQueueLimitation("activities"))
	s.tasks = s.findTable("wftask t", "taskid state", newLimitation("there are no tasks"))
	payloadLimitation := newLimitation("payloads are not shown")
	s.documents = s.findTable("xml_document d", s.getDocumentKey()+" "+s.getDocumentBody(), payloadLimitation)
	s.documentRefs = s.findTable("document_dlv_msg_ref dr", "message_guid "+s.getDocumentKey(), payloadLimitation)
	switch s.schemaVersion {
	case v10g:
		s.domains = s.findTable("domain dom", "domain_ref domain_id", newLimitation("domains are shown by number"))
		s.invokes = s.findTable("invoke_message m", messageColumns, newQueueLimitation("invokes"))
		s.messages = s.findTable("dlv_message m", messageColumns, newQueueLimitation("callbacks"))
		s.exceptions = s.findTable("wi_exception x", workItemKey+" retry_count message",
			newLimitation("activities have no cause"))
		return s, true
	case v11g:
		s.flows = s.findTable("composite_instance fl", "id ecid title",
			newLimitation("composites' titles are not shown"))
		s.references = s.findTable("reference_instance ri", "id parent_id",
			newLimitation("calls between composites are not linked"))
	case v12c:
		s.flows = s.findTable("sca_flow_instance fl", "flow_id recoverable_faults",
			newQueueLimitation("faults, and flows have no titles"))
		s.faults = s.findTable("sca_common_fault f", "id flow_id creation_date", newQueueLimitation("faults"))
	}
	s.messages = s.findTable("dlv_message m", messageColumns+" dlv_type", newQueueLimitation("invokes and callbacks"))
	return s, true
}

// findTable looks up the table in nameAndAlias. If it is missing or lacks one of requiredColumns, findTable adds a note
// with the cause and impact, and returns the zero table.
func (s *schema) findTable(nameAndAlias, requiredColumns sqldb.SQL, impact limitation) table {
	fields := sqldb.Fields(nameAndAlias)
	name, alias := string(fields[0]), fields[1]
	catalogTable := s.dbSchema.Table(name)
	missingColumns := slices.DeleteFunc(strings.Fields(string(requiredColumns)),
		func(column string) bool { return catalogTable.HasColumns(column) })
	switch {
	case catalogTable == nil:
		s.inaccessibleTables = append(s.inaccessibleTables, name)
		s.addNote(name, "is missing or not granted", impact)
	case len(missingColumns) > 0:
		s.addNote(name, "has no "+strings.ToUpper(strings.Join(missingColumns, ", ")), impact)
	default:
		s.usedTables = append(s.usedTables, catalogTable)
		return table{Table: catalogTable, alias: alias}
	}
	return table{}
}

func (s *schema) addNote(name, problem string, impact limitation) {
	note := fmt.Sprintf("%s %s, so %s", strings.ToUpper(name), problem, impact.description)
	s.notes = append(s.notes, note)
	if impact.affectsQueue {
		s.queueLimitations = append(s.queueLimitations, note)
	}
}

// mapProcess maps the process columns of sourceTable, which may be any engine table.
func (s *schema) mapProcess(sourceTable table) sqlsource.Process {
	if s.schemaVersion > v10g {
		return sqlsource.Process{
			Domain: sourceTable.newNameExpr("domain_name"), Composite: sourceTable.newNameExpr("composite_name"),
			Name: sourceTable.newNameExpr("component_name"),
		}
	}
	domain := sourceTable.newNameExpr("domain_ref")
	if s.domains.exists() {
		domain.Lookup = &sqlsource.Lookup{Table: s.domains.Table, Code: "domain_ref", Name: "domain_id"}
	}
	return sqlsource.Process{Domain: domain, Name: sourceTable.newNameExpr("process_id")}
}

func (s *schema) getProcessColumns() sqldb.SQL {
	if s.schemaVersion == v10g {
		return "domain_ref process_id"
	}
	return "domain_name composite_name component_name"
}

func (s *schema) getRevision(sourceTable table) sqldb.SQL {
	return buildCoalesce(sourceTable.getColumn("revision_tag"), sourceTable.getColumn("composite_revision"))
}

// getFlowColumn returns the name of the column that has the same value in all instances of a call tree.
func (s *schema) getFlowColumn() sqldb.SQL {
	return [...]sqldb.SQL{"root_id", "ecid", "flow_id"}[s.schemaVersion]
}

func (s *schema) getDocumentKey() sqldb.SQL {
	return [...]sqldb.SQL{"dockey", "document_id", "document_id"}[s.schemaVersion]
}

func (s *schema) getDocumentBody() sqldb.SQL {
	return [...]sqldb.SQL{"bin", "document", "document"}[s.schemaVersion]
}
