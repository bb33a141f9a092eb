package sqlsource

import (
	"context"
	"fmt"
	"unicode/utf8"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// maxSectionRows is the row limit of one detail section.
const maxSectionRows = 200

// ReadInstanceDetail implements datasource.InstanceReader.
func (s *Source) ReadInstanceDetail(ctx context.Context, id string) ([]datasource.Section, error) {
	if s.Mapping.Service != nil {
		return s.Mapping.Service.ReadInstanceDetail(ctx, id)
	}
	if s.Mapping.InstanceDetail == nil {
		return nil, nil
	}
	return s.readSections(ctx, s.Mapping.InstanceDetail(id))
}

// ReadRecoveryItemDetail implements datasource.QueueReader.
func (s *Source) ReadRecoveryItemDetail(
	ctx context.Context, item datasource.RecoveryItem,
) ([]datasource.Section, error) {
	if s.Mapping.Service != nil {
		return s.Mapping.Service.ReadRecoveryItemDetail(ctx, item)
	}
	if s.Mapping.ItemDetail == nil {
		return nil, nil
	}
	return s.readSections(ctx, s.Mapping.ItemDetail(item))
}

// readSections runs queries and omits empty sections. A privilege or statement error is stored in Section.Err.
func (s *Source) readSections(ctx context.Context, queries []Section) ([]datasource.Section, error) {
	var sections []datasource.Section
	for _, query := range queries {
		if query.From == "" { // its table is missing
			continue
		}
		section := s.readSection(ctx, query)
		errorKind := sqldb.GetErrorKind(section.Err)
		if section.Err != nil && errorKind != sqldb.KindPrivilege && errorKind != sqldb.KindStatement {
			return nil, section.Err
		}
		if len(section.Rows) > 0 || section.Err != nil {
			sections = append(sections, section)
		}
	}
	return sections, nil
}

func (s *Source) readSection(ctx context.Context, definition Section) datasource.Section {
	section := datasource.Section{Title: definition.Title}
	var exprs []sqldb.SQL
	for _, field := range definition.Fields {
		section.Columns = append(section.Columns, field.Name)
		exprs = append(exprs, field.Expr)
	}
	query := definition.BuildSelect(exprs)
	if definition.OrderBy != "" {
		query += " ORDER BY " + definition.OrderBy
	}
	query = s.db.LimitRows(query, maxSectionRows+1)
	section.Rows, section.Err = readRows(ctx, s.db, query, func(row sqldb.Row) ([]datasource.Cell, error) {
		cells, timestamps := make([]datasource.Cell, len(exprs)), make([]sqldb.LocalTimestamp, len(exprs))
		dests := make([]any, len(exprs))
		for i, field := range definition.Fields {
			dests[i] = sqldb.ScanText(&cells[i].Text)
			if field.isTime {
				dests[i] = &timestamps[i]
			}
		}
		err := row.Scan(dests...)
		for i := range cells {
			cells[i].Time = s.ToInstant(timestamps[i])
			decodeText := definition.Fields[i].Decode
			if decodeText != nil {
				cells[i].Text = decodeText(cells[i].Text)
			}
			cellText := cells[i].Text
			if !utf8.ValidString(cellText) { // a payload in the engine's binary form
				cells[i].Text = fmt.Sprintf("%d bytes that are not text", len(cellText))
			}
		}
		return cells, err
	})
	section.Truncated = len(section.Rows) > maxSectionRows
	section.Rows = section.Rows[:min(len(section.Rows), maxSectionRows)]
	return section
}
