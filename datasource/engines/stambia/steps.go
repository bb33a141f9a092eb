package stambia

import (
	"cmp"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// selectSteps selects the started actions (alias a), joined to their sessions (alias s).
func (s schema) selectSteps(conditions ...sqldb.SQL) sqlsource.Relation {
	return sqlsource.Relation{
		From:  s.actions.FromClause() + " a JOIN " + s.sessions.FromClause() + " s ON " + joinIteration("a"),
		Where: sqlsource.And(append(conditions, "LENGTH(a.act_begin_date) > 0")...),
	}
}

// buildStepTime converts dateColumn, a local time stored as text, to epoch milliseconds. The session stores its start
// in both formats, so no time zone is needed, and runtimes in different time zones may share a database.
func (s schema) buildStepTime(dateColumn sqldb.SQL) sqlsource.Time {
	toMillis := func(timeExpr sqldb.SQL) sqldb.SQL {
		return s.db.EpochMillis(s.db.CastTimestamp("REPLACE(NULLIF("+timeExpr+", ''), '/', '-')"), sqldb.Timestamp)
	}
	return newEpochTime("(s.sess_begin_tstamp + " + toMillis(dateColumn) + " - " + toMillis("s.sess_begin_date") + ")")
}

func (s schema) buildStepID(alias, actionColumn, iterationColumn sqldb.SQL) sqldb.SQL {
	return s.db.Concat(alias+".sess_id", "'/'", alias+"."+actionColumn, "'/'",
		s.db.CastText("COALESCE("+alias+"."+iterationColumn+", 0)"))
}

func (s schema) buildStepState() sqldb.SQL {
	return "CASE WHEN " + matchOpenCode("a.act_ret_code") + " THEN 'running' ELSE " + s.db.CastText("a.act_ret_code") +
		" END"
}

func (s schema) mapTreeSteps() *sqlsource.TreeSteps {
	realName := cmp.Or(sqlsource.OptionalColumn(s.actions, "a", "act_real_name"), "NULL")
	steps := &sqlsource.TreeSteps{Instances: sqlsource.Instances{
		Relation: s.selectSteps(s.filterLatestIteration()),
		Process:  sqlsource.NewProcess("COALESCE(" + realName + ", a.act_name)"),
		ID:       sqlsource.Key{Expr: s.buildStepID("a", "act_id", "act_iter")},
		Parent:   s.buildStepID("a", "act_father_engine_id", "act_parent_iter"),
		Flow:     sqlsource.Key{Expr: "a.sess_id"}, State: sqlsource.Key{Expr: s.buildStepState()},
		Title:   "a.act_ret_msg",
		Started: s.buildStepTime("a.act_begin_date"), Ended: s.buildStepTime("a.act_end_date"),
	}}
	if s.children != nil {
		steps.Calls = &sqlsource.Calls{
			Relation: sqlsource.Relation{From: s.children.FromClause() + " c"},
			Caller:   sqlsource.Key{Expr: "c.sess_id"},
			Step:     s.buildStepID("c", "act_id", "act_iter"), Called: "c.cses_id",
		}
	}
	return steps
}

func (s schema) mapTrailSteps() sqlsource.Steps {
	return sqlsource.Steps{
		Relation: s.selectSteps(), Kind: datasource.StepActivity, Instance: sqlsource.Key{Expr: "a.sess_id"},
		ID: s.db.Concat(
			s.buildStepID("a", "act_id", "act_iter"), "'/'", s.db.CastText("COALESCE(a.sess_iter, 0)")),
		Timestamp: s.buildStepTime("a.act_begin_date"), Order: sqlsource.OptionalColumn(s.actions, "a", "act_num"),
		Ended: s.buildStepTime("a.act_end_date"),
		Open: sqlsource.And(matchOpenCode("a.act_ret_code"), matchOpenCode("s.sess_ret_code"),
			s.filterLatestIteration()),
		Event: "a.act_type", Activity: "a.act_name", Detail: "a.act_ret_msg",
		Data: s.buildStepState(), Decode: func(step *datasource.Step, stateCode string) {
			for _, state := range states {
				if state.Code == stateCode &&
					(state.Class == datasource.Failed || state.Class == datasource.Cancelled) {
					step.Kind, step.Event = datasource.StepFailure, state.Name
				}
			}
		},
	}
}

// mapStepTimings maps the successful actions, except type Process, whose duration includes its nested steps.
func (s schema) mapStepTimings() sqlsource.ActivityExecutions {
	return sqlsource.ActivityExecutions{
		Relation: s.selectSteps("a.act_ret_code = 1", sqlsource.Not("a.act_type = 'Process'")),
		Process:  s.mapRuns(datasource.MinAge{}).Process,
		Activity: "a.act_name", Started: s.buildStepTime("a.act_begin_date"), Ended: s.buildStepTime("a.act_end_date"),
	}
}

// maxMessageLength is a length that every supported database can return as plain text.
const maxMessageLength = 1000

func (s schema) mapUserMessages() sqlsource.Steps {
	return sqlsource.Steps{
		Relation: sqlsource.Relation{From: s.messages.FromClause() + " u"}, Kind: datasource.StepMessage,
		Instance:  sqlsource.Key{Expr: "u.sess_id"},
		ID:        s.db.Concat(s.db.CastText("COALESCE(u.sess_iter, 0)"), "'/'", s.db.CastText("u.ual_num")),
		Timestamp: newEpochTime("u.ual_tstamp"), Order: "u.ual_num",
		Event: "'userLog'", Activity: "u.ual_path",
		Detail: "COALESCE(NULLIF(" + s.db.TruncateText("u.ual_clo", maxMessageLength) + ", ''), " +
			s.db.CastText("u.ual_var") + ")",
	}
}
