// Package tables defines a minimal version of Stambia's log database for the demo and tests. It has only the columns
// that bpmtop reads.
package tables

import (
	"time"

	"bpmtop/datasource/sqldb"
)

// TableDDL creates the tables in any dialect.
var TableDDL = []sqldb.SQL{
	`CREATE TABLE stb_log_session_sess (sess_id varchar(50), sess_iter numeric(10), sess_name varchar(1000),
		dlv_id varchar(100), sess_parent_id varchar(50), sess_begin_date varchar(25), sess_begin_tstamp numeric(20),
		sess_last_tstamp numeric(20), sess_duration numeric(12), sess_ret_code numeric(10), sess_ret_msg varchar(1000),
		sess_launch_user varchar(255), sess_engine_host varchar(255))`,
	`CREATE TABLE stb_log_action_act (sess_id varchar(50), sess_iter numeric(10), act_id varchar(50),
		act_iter numeric(10), act_father_engine_id varchar(50), act_parent_iter numeric(10), act_name varchar(1000),
		act_real_name varchar(255), act_type varchar(10), act_begin_date varchar(25), act_end_date varchar(25),
		act_ret_code numeric(10), act_ret_msg varchar(1000))`,
	`CREATE TABLE stb_log_user_action_log_ual (sess_id varchar(50), sess_iter numeric(10), ual_num numeric(10),
		ual_tstamp numeric(20), ual_path varchar(1000), ual_var varchar(1000), ual_clo varchar(4000))`,
	`CREATE TABLE stb_log_session_childs_cses (sess_id varchar(50), cses_id varchar(50), act_id varchar(50),
		act_iter numeric(10))`,
	"CREATE TABLE stb_log_delivery_dlv (dlv_id varchar(100) PRIMARY KEY, dlv_name varchar(255))",
}

// IndexDDL creates the indexes on the tables' keys in any dialect.
var IndexDDL = []sqldb.SQL{
	"CREATE UNIQUE INDEX sess_key ON stb_log_session_sess (sess_id, sess_iter)",
	"CREATE UNIQUE INDEX act_key ON stb_log_action_act (sess_id, sess_iter, act_id, act_iter)",
	"CREATE INDEX ual_key ON stb_log_user_action_log_ual (sess_id)",
	"CREATE INDEX cses_key ON stb_log_session_childs_cses (sess_id)",
}

// FormatDate formats t for a date column, as a runtime in the zone UTC+2 does. It returns "" for the zero time.
func FormatDate(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Add(2 * time.Hour).Format("2006/01/02 15:04:05.000")
}
