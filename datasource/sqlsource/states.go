package sqlsource

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// stateTable translates between an engine's codes and states, in Go and in SQL.
type stateTable struct {
	dialect      sqldb.Dialect
	codes        []StateCode
	statesByCode map[string]datasource.State
	runningCode  string
}

func newStateTable(sqlDialect sqldb.Dialect, mapping Mapping) stateTable {
	t := stateTable{dialect: sqlDialect, codes: mapping.States, statesByCode: map[string]datasource.State{},
		runningCode: mapping.Running}
	for _, stateCode := range mapping.States {
		t.statesByCode[stateCode.Code] = stateCode.State
	}
	return t
}

func (t stateTable) listStates() []datasource.State {
	var states []datasource.State
	for _, stateCode := range t.codes {
		if !slices.Contains(states, stateCode.State) {
			states = append(states, stateCode.State)
		}
	}
	return states
}

func (t stateTable) getState(stateCode string) datasource.State {
	state, isKnown := t.statesByCode[stateCode]
	if isKnown {
		return state
	}
	return datasource.State{Name: "unknown(" + cmp.Or(stateCode, "null") + ")", Class: datasource.Unknown}
}

// buildLiteral returns stateCode as a literal of the type of state.
func (t stateTable) buildLiteral(state Key, stateCode string) sqldb.SQL {
	numericCode, err := strconv.Atoi(stateCode)
	if state.Numeric && err == nil {
		return sqldb.Int(numericCode)
	}
	return t.dialect.Literal(stateCode)
}

// matchCodes matches the known codes for which isIncluded is true. They are literals, not bound values, so that partial
// indexes and column statistics apply.
func (t stateTable) matchCodes(state Key, isIncluded func(StateCode) bool) sqldb.SQL {
	var literals []sqldb.SQL
	for _, stateCode := range t.codes {
		if isIncluded(stateCode) {
			literals = append(literals, t.buildLiteral(state, stateCode.Code))
		}
	}
	if len(literals) == 0 {
		return Never
	}
	return state.Expr + " IN (" + sqldb.Join(literals, ", ") + ")"
}

func (t stateTable) matchOpen(relation Instances) sqldb.SQL {
	return cmp.Or(relation.Open,
		t.matchCodes(relation.State, func(stateCode StateCode) bool { return stateCode.Class.IsOpen() }))
}

func (t stateTable) matchNonRunning(relation Instances) sqldb.SQL {
	isNonRunning := func(stateCode StateCode) bool {
		return stateCode.Class.IsOpen() && stateCode.Code != t.runningCode
	}
	return cmp.Or(relation.NonRunning, And(relation.Open, t.matchCodes(relation.State, isNonRunning)))
}

func (t stateTable) matchClass(relation Instances, class datasource.Class) sqldb.SQL {
	codeCondition := t.matchCodes(relation.State, func(stateCode StateCode) bool { return stateCode.Class == class })
	switch {
	case class == datasource.Unknown:
		return Or(codeCondition, Not(t.matchCodes(relation.State, func(StateCode) bool { return true })))
	case class.IsOpen():
		return And(relation.Open, codeCondition)
	default:
		return codeCondition
	}
}

func (t stateTable) matchName(relation Instances, name string) sqldb.SQL {
	stateCode, isUnknown := strings.CutPrefix(strings.TrimSuffix(name, ")"), "unknown(")
	switch {
	case !isUnknown:
		return t.matchCodes(relation.State,
			func(stateCode StateCode) bool { return strings.EqualFold(stateCode.Name, name) })
	case stateCode == "null":
		return NameExpr{Expr: relation.State.Expr}.matchName(t.dialect, "")
	default:
		return And(relation.State.MatchAny(t.dialect, stateCode), t.matchClass(relation, datasource.Unknown))
	}
}
