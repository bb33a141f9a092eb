package stambia

import (
	"maps"
	"slices"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// schema holds the tables of a log database. Every table except sessions may be nil.
type schema struct {
	db                                                *sqldb.DB
	sessions, actions, messages, children, deliveries *sqldb.Table
	usedTables                                        []*sqldb.Table
	inaccessibleTables, notes                         []string
}

func (s *schema) findOptionalTables(dbSchema sqlsource.Schema) {
	s.usedTables = []*sqldb.Table{s.sessions}
	findTable := func(name, columns, consequence string) *sqldb.Table {
		table := dbSchema.Table(name)
		if !table.HasColumns(strings.Fields(columns)...) {
			s.inaccessibleTables = append(s.inaccessibleTables, name)
			s.notes = append(s.notes, "without "+name+", "+consequence)
			return nil
		}
		s.usedTables = append(s.usedTables, table)
		return table
	}
	s.actions = findTable("stb_log_action_act", `sess_id sess_iter act_id act_iter act_name act_type
		act_begin_date act_end_date
		act_ret_code act_ret_msg act_father_engine_id act_parent_iter`,
		"no step is shown, and a run with failed steps shows as done")
	s.messages = findTable("stb_log_user_action_log_ual",
		"sess_id sess_iter ual_num ual_tstamp ual_path ual_var ual_clo",
		"no userLog message is shown")
	s.children = findTable("stb_log_session_childs_cses", "sess_id cses_id act_id act_iter",
		"a child run is nested under its parent run instead of its step")
	if s.sessions.HasColumns("dlv_id") {
		s.deliveries = findTable("stb_log_delivery_dlv", "dlv_id dlv_name", "runs are grouped by session name")
	}
}

// The numeric codes are values of SESS_RET_CODE.
var states = []sqlsource.StateCode{
	sqlsource.NewStateCode("running", "running", datasource.Running),
	sqlsource.NewStateCode("dead", "dead", datasource.Troubled),
	sqlsource.NewStateCode("1", "done", datasource.Completed),
	sqlsource.NewStateCode("flawed", "done with failed steps", datasource.Completed),
	sqlsource.NewStateCode("-1", "error", datasource.Failed),
	sqlsource.NewStateCode("-3", "killed", datasource.Failed),
	sqlsource.NewStateCode("-2", "stopped", datasource.Cancelled),
}

func (s schema) buildMapping(minAge datasource.MinAge) sqlsource.Mapping {
	mapping := newBaseMapping("Stambia")
	mapping.UTC = true
	mapping.States = states
	mapping.Instances = []sqlsource.Instances{s.mapRuns(minAge)}
	mapping.InstanceDetail = s.mapDetail
	mapping.NormalizeID = func(id string) string { runID, _, _ := strings.Cut(id, "/"); return runID }
	mapping.Tables, mapping.InaccessibleTables = s.usedTables, s.inaccessibleTables
	mapping.Notes = s.notes
	mapping.IndexRecommendations = s.recommendIndexes()
	mapping.AuditTrailLimitation = "below log level 300, the runtime deletes the steps of a successful run"
	if s.actions != nil {
		mapping.TreeSteps = s.mapTreeSteps()
		mapping.Trail = []sqlsource.Steps{s.mapTrailSteps()}
		mapping.ActivityExecutions = []sqlsource.ActivityExecutions{s.mapStepTimings()}
	}
	if s.messages != nil {
		mapping.Trail = append(mapping.Trail, s.mapUserMessages())
	}
	return mapping
}

func matchOpenCode(codeColumn sqldb.SQL) sqldb.SQL {
	return "(" + codeColumn + " IS NULL OR " + codeColumn + " = 0)"
}

// joinIteration returns the condition that joins alias to the session s by id and iteration.
func joinIteration(alias sqldb.SQL) sqldb.SQL {
	return sqldb.Format("%[1]s.sess_id = s.sess_id AND COALESCE(%[1]s.sess_iter, 0) = COALESCE(s.sess_iter, 0)", alias)
}

// filterLatestIteration returns the SQL condition that session s has no row with a higher SESS_ITER.
func (s schema) filterLatestIteration() sqldb.SQL {
	return "NOT EXISTS (SELECT 1 FROM " + s.sessions.FromClause() +
		" n WHERE n.sess_id = s.sess_id AND n.sess_iter > s.sess_iter)"
}

func (s schema) mapRuns(minAge datasource.MinAge) sqlsource.Instances {
	openCondition := matchOpenCode("s.sess_ret_code")
	process := sqlsource.NewProcess("s.sess_name")
	hasFailedSteps := sqlsource.Never
	if s.deliveries != nil {
		process.Name = sqlsource.NameExpr{
			Expr:   "COALESCE(s.dlv_id, s.sess_name)",
			Lookup: &sqlsource.Lookup{Table: s.deliveries, Code: "dlv_id", Name: "dlv_name"},
		}
	}
	if s.actions != nil {
		hasFailedSteps = "s.sess_ret_code = 1 AND EXISTS (SELECT 1 FROM " + s.actions.FromClause() +
			" f WHERE " + joinIteration("f") + " AND f.act_ret_code = -1)"
	}
	isDead := openCondition + " AND s.sess_last_tstamp + " + s.buildHeartbeatTimeout(minAge, process.Name) +
		" < " + sqldb.BindNow
	startTime := newEpochTime("s.sess_begin_tstamp")
	startTime.Indexed = s.sessions.IsIndexed("sess_begin_tstamp")
	return sqlsource.Instances{
		Relation: sqlsource.Relation{From: s.sessions.FromClause() + " s", Where: s.filterLatestIteration()},
		Process:  process, ID: sqlsource.Key{Expr: "s.sess_id"},
		State: sqlsource.Key{
			Expr: sqldb.Format("CASE WHEN %s THEN 'dead' WHEN %s THEN 'running' WHEN %s THEN 'flawed' ELSE %s END",
				isDead, openCondition, hasFailedSteps, s.db.CastText("s.sess_ret_code")),
		},
		Open: openCondition, NonRunning: isDead, Started: startTime,
		Ended: newEpochTime("COALESCE(s.sess_begin_tstamp + s.sess_duration, s.sess_last_tstamp)"),
		Title: "s.sess_name", StartUser: sqlsource.OptionalColumn(s.sessions, "s", "sess_launch_user"),
		Parent: "s.sess_parent_id",
		Root:   "COALESCE(LENGTH(s.sess_parent_id), 0) = 0",
		Keys:   []sqlsource.BusinessKey{{Name: "name", Values: []sqlsource.Key{{Expr: "s.sess_name"}}}},
	}
}

// buildHeartbeatTimeout returns the SQL for the milliseconds without a heartbeat after which a run is dead.
func (s schema) buildHeartbeatTimeout(minAge datasource.MinAge, process sqlsource.NameExpr) sqldb.SQL {
	defaultMillis, whenClauses := sqldb.Int(minAge.Default.Milliseconds()), sqldb.SQL("")
	for _, name := range slices.Sorted(maps.Keys(minAge.ByProcess)) {
		whenClauses += " WHEN " + process.MatchAny(s.db, name) + " THEN " +
			sqldb.Int(minAge.ByProcess[name].Milliseconds())
	}
	if whenClauses == "" {
		return defaultMillis
	}
	return "CASE" + whenClauses + " ELSE " + defaultMillis + " END"
}

func (s schema) mapDetail(id string) []sqlsource.Section {
	fields := []sqlsource.Field{
		sqlsource.TextField("iteration", "s.sess_iter"), sqlsource.TimeField("started", "s.sess_begin_tstamp"),
		sqlsource.TimeField("heartbeat", "s.sess_last_tstamp"), sqlsource.TextField("code", "s.sess_ret_code"),
	}
	addOptionalField := func(name string, column sqldb.SQL) {
		if s.sessions.HasColumns(column) {
			fields = append(fields, sqlsource.TextField(name, "s."+column))
		}
	}
	addOptionalField("runtime", "sess_engine_host")
	addOptionalField("port", "sess_engine_port")
	addOptionalField("launch", "sess_launch_mode")
	addOptionalField("configuration", "sess_conf")
	addOptionalField("message", "sess_ret_msg")
	runCondition := sqlsource.Key{Expr: "s.sess_id"}.MatchAny(s.db, id)
	sections := []sqlsource.Section{
		{
			Title:    "Iterations",
			Relation: sqlsource.Relation{From: s.sessions.FromClause() + " s", Where: runCondition},
			OrderBy:  "1 DESC", Fields: fields,
		},
	}
	if s.actions != nil {
		sections = append(sections, sqlsource.Section{Title: "Failed steps",
			Relation: s.selectSteps(runCondition, "a.act_ret_code = -1"), OrderBy: "1", Fields: []sqlsource.Field{
				sqlsource.TimeField("time", s.buildStepTime("a.act_begin_date").Expr),
				sqlsource.TextField("step", "a.act_name"), sqlsource.TextField("message", "a.act_ret_msg"),
			}})
	}
	return sections
}

func (s schema) recommendIndexes() (recommendations []sqlsource.IndexRecommendation) {
	recommendIndex := func(column, reason string) {
		if !s.sessions.IsIndexed(column) {
			index := sqldb.Index{Name: "bpmtop_" + column, Columns: []string{column}}
			recommendations = append(recommendations,
				sqlsource.IndexRecommendation{Table: s.sessions, Index: index, Reason: reason})
		}
	}
	recommendIndex("sess_begin_tstamp", "counts and lists read only their window")
	recommendIndex("sess_parent_id", "a tree finds child runs without a scan")
	return recommendations
}
