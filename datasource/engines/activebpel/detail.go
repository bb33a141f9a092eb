package activebpel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bpmtop/datasource"
)

const (
	maxActivities = 2000
	// maxVariables is low because each variable requires one getVariableData call.
	maxVariables  = 50
	maxValueBytes = 16 << 10
)

// inspector reads the activities, variables and log of one instance. It implements sqlsource.Service.
type inspector struct {
	admin *adminClient
	zone  *time.Location // nil if engine_zone is not set
}

func (s inspector) ReadInstanceDetail(ctx context.Context, id string) ([]datasource.Section, error) {
	pid, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("instance %s: %w", id, datasource.ErrNotFound)
	}
	doc, err := s.admin.getStateWithFaultText(ctx, pid)
	if err != nil {
		return nil, err
	}
	sections := []datasource.Section{
		buildFaultSection(doc), buildActivitySection(doc), s.readVariableSection(ctx, pid, doc),
	}
	isEmpty := func(section datasource.Section) bool { return len(section.Rows) == 0 && section.Err == nil }
	return slices.DeleteFunc(sections, isEmpty), nil
}

func (s inspector) ReadRecoveryItemDetail(
	ctx context.Context, item datasource.RecoveryItem,
) ([]datasource.Section, error) {
	return s.ReadInstanceDetail(ctx, item.InstanceID)
}

func buildRow(texts ...string) (row []datasource.Cell) {
	for _, cellText := range texts {
		cellText = strings.TrimSpace(cellText)
		if len(cellText) > maxValueBytes {
			cellText = strings.ToValidUTF8(cellText[:maxValueBytes], "") + "…"
		}
		row = append(row, datasource.Cell{Text: cellText})
	}
	return row
}

func buildFaultSection(doc stateDocument) datasource.Section {
	section := datasource.Section{Title: "Faulting", Columns: []string{"path", "fault", "data"}}
	for _, path := range doc.listFaultingPaths() {
		activityFault := doc.resolveFault(doc.findActivity(path))
		faultData := cmp.Or(doc.faultText[path], activityFault.Data)
		section.Rows = append(section.Rows,
			buildRow(path, "{"+activityFault.Namespace+"}"+activityFault.Name, faultData))
	}
	return section
}

func buildActivitySection(doc stateDocument) datasource.Section {
	section := datasource.Section{Title: "Activities", Columns: []string{"activity", "kind", "state"}}
	for depth, activity := range doc.listDescendants() {
		if len(section.Rows) == maxActivities {
			section.Truncated = true
			break
		}
		activityType, name := parseActivityPath(activity.Path)
		section.Rows = append(section.Rows, buildRow(strings.Repeat("· ", depth)+name, activityType, activity.State))
	}
	return section
}

// readVariableSection reads the values of up to maxVariables variables of instance pid. doc contains only their names.
func (s inspector) readVariableSection(ctx context.Context, pid int64, doc stateDocument) datasource.Section {
	section := datasource.Section{Title: "Variables", Columns: []string{"variable", "scope", "value"}}
	for _, scope := range doc.listDescendants() {
		_, name := parseActivityPath(scope.Path)
		for _, declaration := range scope.Variables {
			if len(section.Rows) == maxVariables {
				section.Truncated = true
				return section
			}
			variableValue := variable{Data: "not set"}
			if declaration.HasData {
				var err error
				path := formatElement("variablePath", scope.Path+"/variables/variable[@name='"+declaration.Name+"']")
				variableValue, err = callForXML[variable](ctx, s.admin, "getVariableData", formatPIDElement(pid), path)
				if err != nil {
					variableValue.Data, section.Err = "cannot be read", err
				}
			}
			section.Rows = append(section.Rows, buildRow(declaration.Name, name, variableValue.Data))
		}
	}
	return section
}
