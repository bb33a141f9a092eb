package ibmbpc

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// idConversion converts between an ID column's type and hexadecimal text.
type idConversion struct {
	toHexFormat, fromHexFormat sqldb.SQL // fmt formats that take one SQL expression
}

// getIDConversion returns the conversion for the type of column. Copy tools store an ID as UUID, text or binary.
func (s schema) getIDConversion(column string) idConversion {
	columnInfo, _ := s.logTable.Column(column)
	switch {
	case columnInfo.Type == "uuid":
		return idConversion{"replace(CAST(%s AS text), '-', '')", "CAST(%s AS uuid)"}
	case columnInfo.Type == "text" || strings.Contains(columnInfo.Type, "char"):
		return idConversion{toHexFormat: "LOWER(%s)"}
	default:
		return idConversion{s.EncodeHex("%s"), s.DecodeHex("%s")}
	}
}

// convertToHex converts expr, which has the type of the log's column, to lower-case hexadecimal.
func (s schema) convertToHex(column string, expr sqldb.SQL) sqldb.SQL {
	return sqldb.Format(s.getIDConversion(column).toHexFormat, expr)
}

// getHexColumn returns column of log row a in hexadecimal, or NULL if the log lacks it.
func (s schema) getHexColumn(column sqldb.SQL) sqldb.SQL {
	if !s.logTable.HasColumns(column) {
		return s.CastText("NULL")
	}
	return s.convertToHex(string(column), "a."+column)
}

// formatID returns the SQL that formats hexExpr with prefix in the same way as ID.Text.
func (s schema) formatID(prefix string, hexExpr sqldb.SQL) sqldb.SQL {
	getGroup := func(startPosition int) sqldb.SQL {
		return sqldb.Format("SUBSTR(%s, %s, 8)", hexExpr, sqldb.Int(startPosition))
	}
	id := s.Concat(s.Literal(prefix+":"), getGroup(1), "'.'", getGroup(9), "'.'", getGroup(17), "'.'", getGroup(25))
	return buildCaseWhen(hexExpr+" IS NOT NULL", id)
}

// maxInListLength is the number of IN list items that every supported database accepts.
const maxInListLength = 1000

// newIDKey returns a Key that selects an ID as text and matches it in the column's own type, so that an index applies.
func (s schema) newIDKey(prefix, column string, hexExpr, rawExpr sqldb.SQL) sqlsource.Key {
	conversion := s.getIDConversion(column)
	if conversion.fromHexFormat == "" {
		rawExpr = hexExpr
	}
	return sqlsource.Key{Expr: s.formatID(prefix, hexExpr), Match: func(values []string) sqldb.SQL {
		var ids, conditions []sqldb.SQL
		for _, value := range values {
			if id, ok := ParseID(value); ok {
				ids = append(ids,
					sqldb.Format(cmp.Or(conversion.fromHexFormat, "%s"), sqldb.Bind(hex.EncodeToString(id[:]))))
			}
		}
		for chunk := range slices.Chunk(ids, maxInListLength) {
			conditions = append(conditions, rawExpr+" IN ("+sqldb.Join(chunk, ", ")+")")
		}
		return sqlsource.Or(conditions...)
	}}
}

// newInstanceKey returns the Key for the expression piid, which has the type of the PIID column.
func (s schema) newInstanceKey(piid sqldb.SQL) sqlsource.Key {
	return s.newIDKey("_PI", "piid", s.convertToHex("piid", piid), piid)
}
