package sqlsource

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/sqldb"
)

// unionBranch is one relation's part of a list query. Its select list is time, id, then columns.
type unionBranch struct {
	Relation
	where      sqldb.SQL
	timeColumn Time
	id         Key
	columns    []sqldb.SQL
	// mayOverlap is true if other branches may return the same rows.
	mayOverlap bool
}

// pageSegment is a set of branches that are sorted together. A list is the concatenation of its segments.
type pageSegment []unionBranch

// buildSegments puts the rows with a null time in a second segment, since index order for nulls differs between
// databases. If isSelective, another index limits the rows, and one query sorts them all.
func (s *Source) buildSegments(branches []unionBranch, isSelective bool) []pageSegment {
	var datedBranches, undatedBranches pageSegment
	for _, queryBranch := range branches {
		placeholder := s.db.BindTime(nullTime, queryBranch.timeColumn.Kind)
		switch {
		case queryBranch.where == Never:
		case queryBranch.timeColumn.Expr == "":
			queryBranch.timeColumn.Expr = placeholder
			undatedBranches = append(undatedBranches, queryBranch)
		case queryBranch.timeColumn.NotNull:
			datedBranches = append(datedBranches, queryBranch)
		case isSelective || !queryBranch.timeColumn.Indexed:
			queryBranch.timeColumn.Expr = "COALESCE(" + queryBranch.timeColumn.Expr + ", " + placeholder + ")"
			datedBranches = append(datedBranches, queryBranch)
		default:
			nullBranch := queryBranch
			queryBranch.where = And(queryBranch.where, queryBranch.timeColumn.Expr+" IS NOT NULL")
			nullBranch.where = And(nullBranch.where, queryBranch.timeColumn.Expr+" IS NULL")
			nullBranch.timeColumn.Expr = placeholder
			datedBranches, undatedBranches = append(datedBranches, queryBranch), append(undatedBranches, nullBranch)
		}
	}
	return slices.DeleteFunc([]pageSegment{datedBranches, undatedBranches},
		func(s pageSegment) bool { return len(s) == 0 })
}

// cursorPosition is the sort key of a row. A page starts after that row or, if Before is true, at it.
type cursorPosition struct {
	Segment int
	Wall    sqldb.LocalTimestamp
	ID      string
	Before  bool
}

func (p cursorPosition) encodeCursor() (datasource.Cursor, error) {
	cursorJSON, err := json.Marshal(p)
	return datasource.Cursor(cursorJSON), err
}

// pager implements keyset pagination, so that every page has the same cost.
type pager[T any] struct {
	*Source
	newestFirst bool
	// scanRow reads a row. It must scan the first two columns into sortKey.
	scanRow func(row sqldb.Row, sortKey *cursorPosition) (T, error)
}

func (p pager[T]) readPage(
	ctx context.Context, segments []pageSegment, page datasource.Page,
) (datasource.List[T], error) {
	var resultPage datasource.List[T]
	var cursor, lastPosition cursorPosition
	if page.Limit <= 0 {
		return resultPage, fmt.Errorf("Page.Limit must be positive, not %d", page.Limit)
	}
	if page.Reverse {
		slices.Reverse(segments)
		p.newestFirst = !p.newestFirst
	}
	if page.After != "" {
		if err := json.Unmarshal([]byte(page.After), &cursor); err != nil {
			return resultPage, fmt.Errorf("invalid cursor in Page.After: %w", err)
		}
	}
	for segmentIndex := cursor.Segment; segmentIndex < len(segments) && resultPage.Next == ""; segmentIndex++ {
		// One extra row shows whether a next page exists.
		query := p.buildQuery(segments[segmentIndex], cursor, page.Limit-len(resultPage.Rows)+1)
		cursor = cursorPosition{}
		err := p.db.Read(ctx, query, func(row sqldb.Row) (err error) {
			if len(resultPage.Rows) == page.Limit {
				resultPage.Next, err = lastPosition.encodeCursor()
				return err
			}
			lastPosition.Segment = segmentIndex
			scannedRow, err := p.scanRow(row, &lastPosition)
			resultPage.Rows = appendDoubling(resultPage.Rows, scannedRow)
			if len(resultPage.Rows) == 1 && err == nil {
				rowPosition := cursorPosition{segmentIndex, lastPosition.Wall, lastPosition.ID, true}
				resultPage.Current, err = rowPosition.encodeCursor()
			}
			return err
		})
		if err != nil {
			return datasource.List[T]{}, err
		}
	}
	return resultPage, nil
}

func (p pager[T]) buildQuery(branches pageSegment, cursor cursorPosition, maxRows int) sqldb.SQL {
	orderClause := sqldb.SQL(" ORDER BY 1, 2")
	if p.newestFirst {
		orderClause = " ORDER BY 1 DESC, 2 DESC"
	}
	var queries []sqldb.SQL
	for _, queryBranch := range branches {
		columns := append([]sqldb.SQL{queryBranch.timeColumn.Expr, queryBranch.id.Expr}, queryBranch.columns...)
		query := p.db.LimitRows(queryBranch.BuildSelect(columns, queryBranch.where,
			p.matchAfter(queryBranch, cursor))+orderClause, maxRows)
		if len(branches) == 1 {
			return query
		}
		queries = append(queries, "SELECT * FROM ("+query+") bp_b")
	}
	union := buildUnionAll(queries)
	if branches[0].mayOverlap {
		union = sqldb.Join(queries, " UNION ")
	}
	return p.db.LimitRows("SELECT * FROM ("+union+") bp_u"+orderClause, maxRows)
}

// matchAfter returns the condition that a row sorts after cursor. It avoids "=" on times: SQLite compares them as text.
func (p pager[T]) matchAfter(queryBranch unionBranch, cursor cursorPosition) sqldb.SQL {
	if cursor.Wall.IsZero() {
		return Always
	}
	resolution := queryBranch.timeColumn.getResolution()
	cursorTime := p.db.BindTime(roundUp(cursor.Wall.Time, resolution), queryBranch.timeColumn.Kind)
	nextTime := p.db.BindTime(roundUp(cursor.Wall.Add(time.Nanosecond), resolution), queryBranch.timeColumn.Kind)
	id := sqldb.Bind(cursor.ID)
	if queryBranch.id.Numeric {
		id = p.db.CastInteger(p.db.CastText(id))
	}
	lessThan, greaterThan := sqldb.SQL(" < "), sqldb.SQL(" > ")
	if cursor.Before {
		lessThan, greaterThan = " <= ", " >= "
	}
	if p.newestFirst {
		return And(queryBranch.timeColumn.Expr+" < "+nextTime,
			Or(queryBranch.timeColumn.Expr+" < "+cursorTime, queryBranch.id.Expr+lessThan+id))
	}
	return And(queryBranch.timeColumn.Expr+" >= "+cursorTime,
		Or(queryBranch.timeColumn.Expr+" >= "+nextTime, queryBranch.id.Expr+greaterThan+id))
}
