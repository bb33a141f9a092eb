package tables

import "slices"

// defineTaskTables returns the human workflow tables of layout. The foreign keys of 11g and later are undocumented, so
// they are defined without ON DELETE CASCADE, which requires a purge to delete the child rows explicitly.
func defineTaskTables(layout Layout) []Table {
	defineChild := func(name, primaryKey string, columns ...[]Column) Table {
		return Table{
			Name: name, Key: primaryKey, Parent: "wftask (taskid)", Cascade: layout == V10g,
			Columns: slices.Concat(defineVarchars(64, "taskid"), slices.Concat(columns...)),
		}
	}
	versionColumn := defineColumns(Integer, "version")
	tables := []Table{
		defineTaskTable(layout),
		defineChild("wftaskhistory", "taskid, version", versionColumn, defineVarchars(100, "state updatedby"),
			defineColumns(Date, "updateddate")),
		defineChild("wfassignee", "taskid, version, assignee", versionColumn, defineVarchars(200, "assignee")),
		defineChild("wfattachment", "taskid, version, name", versionColumn, defineVarchars(128, "name"),
			defineColumns(BLOB, "content")),
		defineChild("wfcomments", "taskid, version", versionColumn, defineVarchars(64, "updatedby"),
			defineColumns(Date, "commentdate"),
			defineVarchars(2000, "wfcomment")),
		defineChild("wfmessageattribute", "taskid, name", defineVarchars(100, "name"),
			defineVarchars(2000, "stringvalue"), defineColumns(BLOB, "blobvalue")),
		defineChild("wfnotification", "taskid, action", defineVarchars(100, "action"), defineColumns(CLOB, "message")),
		defineChild("wfroutingslip", "taskid", defineColumns(BLOB, "routingslip")),
		defineChild("wftasktimer", "taskid, jobname", defineVarchars(100, "jobname"), defineColumns(Date, "jobdate")),
		{ // this table has no foreign key to WFTASK
			Name: "wfnotificationmessages", Key: "taskid, taskversion",
			Columns: slices.Concat(defineVarchars(64, "taskid"), defineColumns(Integer, "taskversion"),
				defineColumns(CLOB, "message")),
		},
		// The next two tables hold configuration, which a purge must not modify.
		{
			Name: "wftaskmetadata", Key: "id",
			Columns: slices.Concat(defineVarchars(200, "id name"), defineVarchars(2000, "description")),
		},
		{
			Name: "wfuservacation", Key: "userid",
			Columns: slices.Concat(defineVarchars(200, "userid"), defineColumns(Date, "startdate enddate")),
		},
	}
	if layout == V10g {
		return tables
	}
	return append(tables,
		defineChild("wftask_tl", "taskid, locale", defineVarchars(64, "locale"),
			defineSizedColumns(NationalText, 500, "title")),
		defineChild("wfreviewer", "taskid, reviewer", defineVarchars(200, "reviewer")))
}

func defineTaskTable(layout Layout) Table {
	processColumns := defineVarchars(100, "domainid processid processname")
	indexes := []string{"instanceid", "state", "tasknumber", "taskgroupid"}
	if layout == V10g {
		indexes = append(indexes, "domainid")
	} else {
		processColumns = slices.Concat(processColumns, defineVarchars(500, "compositename componentname"),
			defineVarchars(20, "componenttype"),
			defineVarchars(64, "roottaskid parenttaskid"))
	}
	return Table{
		Name: "wftask", Key: "taskid", Indexes: indexes,
		Columns: slices.Concat(defineVarchars(64, "taskid"), defineColumns(Integer, "tasknumber version"),
			defineVarchars(100, "state outcome"), defineVarchars(500, "title"), defineVarchars(200, "instanceid"),
			defineVarchars(64, "taskgroupid"), defineVarchars(2000, "assigneeusers assigneegroups"),
			defineColumns(Date, "createddate updateddate enddate expirationdate"), processColumns,
			defineFlowColumns(layout)),
	}
}
