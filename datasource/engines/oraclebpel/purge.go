package oraclebpel

import (
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// taskGroupColumns reference a subtask's parent or root. PARENTTASKID and ROOTTASKID exist in 11g and later.
const taskGroupColumns = "taskgroupid parenttaskid roottaskid"

// dependentTableNames are purged with a task even without a foreign key, which WFNOTIFICATIONMESSAGES never has.
const dependentTableNames = `wfnotificationmessages wftaskhistory wfassignee wfattachment wfcomments wfmessageattribute
	wfnotification wfroutingslip wftasktimer wftask_tl wftaskhistory_tl wfreviewer wfcollectiontarget wftaskerror
	wfheaderprops wfevidence wftaskaggregation wftaskassignmentstatistic`

func (s *schema) mapPurge() *sqlsource.Purge {
	if !s.tasks.exists() {
		return nil
	}
	purge := &sqlsource.Purge{
		Table: "wftask", Key: "taskid", DependentTables: strings.Fields(dependentTableNames),
		ProtectedPrefixes: []string{
			"wftaskmetadata", "wftaskdisplay", "wfuser", "wfattributelabel", "wfnotificationstatus",
		},
	}
	for _, column := range sqldb.Fields(taskGroupColumns) {
		if s.tasks.HasColumns(column) {
			purge.GroupColumns = append(purge.GroupColumns, s.tasks.getColumn(column))
		}
	}
	return purge
}

func (s *schema) recommendPurgeIndexes() (recommendations []sqlsource.IndexRecommendation) {
	const reason = "finds sub-tasks, which a purge does in every transaction"
	for _, column := range sqldb.Fields(taskGroupColumns) {
		recommendations = append(recommendations, recommendIndex(s.tasks, "task_"+column, column, reason)...)
	}
	return recommendations
}
