package activiti

import (
	"context"
	"slices"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// Execution is a row of ACT_RU_EXECUTION, linked into its instance's execution tree.
type Execution struct {
	InstanceID, ActivityID string
	IsActive, IsSuspended  bool
	// Parent is nil for an instance's root execution.
	Parent *Execution
	// Children excludes event scopes, which only hold the data of a compensation.
	Children []*Execution
	// Super is the execution in the parent instance that called this root execution, or nil.
	Super *Execution
	// IterationCount and CompletedCount are the variables nrOfInstances and nrOfCompletedInstances of a
	// multi-instance body. They are 0 for any other execution, and if ACT_RU_VARIABLE is not granted.
	IterationCount, CompletedCount int

	parentID, superID string
	isEventScope      bool
}

// ReadCallExecutions returns the calling execution of each instance in children, in the same order, omitting root
// instances. The executions of all ancestor instances are reachable from the result.
func (r Runtime) ReadCallExecutions(ctx context.Context, children []datasource.Instance) ([]*Execution, error) {
	executions := map[string]*Execution{}
	for ids := listIDs(children); len(ids) > 0; {
		superIDs, err := r.readExecutionTrees(ctx, ids, executions)
		if err != nil {
			return nil, err
		}
		ids = slices.DeleteFunc(superIDs, func(id string) bool { return executions[id] != nil })
	}
	if err := r.readLoopCounters(ctx, executions); err != nil {
		return nil, err
	}
	for _, execution := range executions {
		execution.Super = executions[execution.superID]
		execution.Parent = executions[execution.parentID]
		if execution.Parent != nil && !execution.isEventScope {
			execution.Parent.Children = append(execution.Parent.Children, execution)
		}
	}
	var callExecutions []*Execution
	for _, child := range children {
		if root, ok := executions[child.ID]; ok && root.Super != nil {
			callExecutions = append(callExecutions, root.Super)
		}
	}
	return callExecutions, nil
}

// readExecutionTrees adds to executions, by id, every execution of the instances that contain executionIDs.
// It returns the ids of the executions that called those instances.
func (r Runtime) readExecutionTrees(
	ctx context.Context, executionIDs []string, executions map[string]*Execution,
) (superIDs []string, err error) {
	table := r.Table("act_ru_execution")
	columns := []sqldb.SQL{"e.ID_", "e.PROC_INST_ID_", "e.ACT_ID_", "e.PARENT_ID_", "e.SUPER_EXEC_",
		r.CastText("e.SUSPENSION_STATE_"), r.CastText("e.IS_ACTIVE_"), r.CastText("e.IS_EVENT_SCOPE_")}
	scanRow := func(row sqldb.Row) error {
		var execution Execution
		var id, suspensionState, isActive, isEventScope string
		err := row.Scan(&id, sqldb.ScanText(&execution.InstanceID), sqldb.ScanText(&execution.ActivityID),
			sqldb.ScanText(&execution.parentID), sqldb.ScanText(&execution.superID),
			sqldb.ScanText(&suspensionState), sqldb.ScanText(&isActive), sqldb.ScanText(&isEventScope))
		execution.IsSuspended = suspensionState == Suspended
		execution.IsActive = parseBool(isActive)
		execution.isEventScope = parseBool(isEventScope)
		executions[id] = &execution
		if execution.superID != "" {
			superIDs = append(superIDs, execution.superID)
		}
		return err
	}
	for chunk := range slices.Chunk(executionIDs, sqldb.MaxIn) {
		memberRelation := NewRelation(table, "m", sqlsource.Key{Expr: "m.ID_"}.MatchAny(r.DB, chunk...))
		query := NewRelation(table, "e").BuildSelect(columns,
			"e.PROC_INST_ID_ IN ("+memberRelation.BuildSelect([]sqldb.SQL{"m.PROC_INST_ID_"})+")")
		if err := r.Read(ctx, query, scanRow); err != nil {
			return nil, err
		}
	}
	return superIDs, nil
}

// readLoopCounters sets IterationCount and CompletedCount of the multi-instance bodies among executions.
func (r Runtime) readLoopCounters(ctx context.Context, executions map[string]*Execution) error {
	table := r.Table("act_ru_variable")
	if table == nil {
		return nil
	}
	var instanceIDs []string
	for id, execution := range executions {
		if execution.parentID == "" {
			instanceIDs = append(instanceIDs, id)
		}
	}
	counterRelation := NewRelation(table, "v", "v.NAME_ IN ('nrOfInstances', 'nrOfCompletedInstances')",
		"v.LONG_ IS NOT NULL",
		"v.EXECUTION_ID_ <> v.PROC_INST_ID_") // a called instance may inherit copies, at its root execution
	columns := []sqldb.SQL{"v.EXECUTION_ID_", "v.NAME_", "v.LONG_"}
	return r.ReadByID(ctx, counterRelation, columns, "v.PROC_INST_ID_", instanceIDs, func(row sqldb.Row) error {
		var executionID, name string
		var counterValue int
		err := row.Scan(&executionID, &name, &counterValue)
		execution, ok := executions[executionID]
		if ok && name == "nrOfInstances" {
			execution.IterationCount = counterValue
		} else if ok {
			execution.CompletedCount = counterValue
		}
		return err
	})
}

// parseBool parses text, the value of a flag column: a boolean on PostgreSQL and a number on Oracle.
func parseBool(text string) bool { return text == "true" || text == "1" }
