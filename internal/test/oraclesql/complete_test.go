//go:build !race

package oraclesql

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// fragment is an SQL substring from the source code or a mapping. Each must occur in a collected statement.
type fragment struct {
	origin, sqlText string
}

// listMappingSQL returns every expression in the relations of source.
func listMappingSQL(name string, source *sqlsource.Source) (fragments []fragment) {
	var collectFragments func(origin string, v reflect.Value)
	collectFragments = func(origin string, v reflect.Value) {
		v = reflect.Indirect(v)
		switch {
		case !v.IsValid(), v.Type() == reflect.TypeFor[sqldb.Table]():
		case v.Type() == reflect.TypeFor[sqlsource.Key]() && !v.FieldByName("Match").IsNil(): // its Expr may be unused
		case v.Type() == reflect.TypeFor[sqldb.SQL]():
			sqlText, _, _ := sqldb.Render(source.Schema.Dialect, sqldb.SQL(v.String()))
			fragments = append(fragments, fragment{origin: origin, sqlText: sqlText})
		case v.Kind() == reflect.Slice:
			for _, element := range v.Seq2() {
				collectFragments(origin, element)
			}
		case v.Kind() == reflect.Struct:
			for field, fieldValue := range v.Fields() {
				if field.Name != "Name" || fieldValue.Kind() != reflect.String { // a name is not SQL
					collectFragments(origin+"."+field.Name, fieldValue)
				}
			}
		}
	}
	mapping := source.Mapping
	for _, relations := range []any{mapping.Instances, mapping.Queue, mapping.Tasks, mapping.Received, mapping.Trail} {
		collectFragments(name, reflect.ValueOf(relations))
	}
	return fragments
}

var (
	sqlPattern = regexp.MustCompile(`\b(SELECT|FROM|WHERE|JOIN|CASE|WHEN|AND|OR|NOT|NULL|IN|` +
		`LIKE|BY|UNION|INTO|VALUES|UPDATE|GRANT|CREATE|SET)\b|[A-Z_]{3,}\(`)
	formatVerbPattern = regexp.MustCompile(`%(\[\d\])?[sdqv]`)
)

// checkedPackages contain the SQL that is sent to Oracle. The other engines are covered through their mappings.
var checkedPackages = []string{
	"bpmtop/datasource/sqldb", "bpmtop/datasource/sqldb/oracle", "bpmtop/datasource/sqldb/literalrows",
	"bpmtop/datasource/sqlsource", "bpmtop/datasource/sqlsource/sqlpurge", "bpmtop/datasource/engines/oraclebpel",
}

// listSourceSQL returns the SQL in the string literals of checkedPackages and of the sqldb and sqlsource packages
// that they import. It fails t if one of checkedPackages contains no SQL.
func listSourceSQL(t *testing.T) (fragments []fragment) {
	fileSet := token.NewFileSet()
	importPaths := slices.Clone(checkedPackages)
	for i := 0; i < len(importPaths); i++ {
		pkg, err := build.ImportDir(filepath.Join("../../..", strings.TrimPrefix(importPaths[i], "bpmtop/")), 0)
		require.NoError(t, err)
		previousCount := len(fragments)
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(fileSet, filepath.Join(pkg.Dir, name), nil, 0)
			require.NoError(t, err)
			fragments = append(fragments, listFileSQL(fileSet, file)...)
		}
		t.Logf("%s has %d SQL fragments", importPaths[i], len(fragments)-previousCount)
		if i < len(checkedPackages) {
			require.Greater(t, len(fragments), previousCount, "%s has no SQL: update checkedPackages", importPaths[i])
		}
		for _, path := range pkg.Imports {
			if strings.HasPrefix(path, "bpmtop/datasource/sql") && !slices.Contains(importPaths, path) {
				importPaths = append(importPaths, path)
			}
		}
	}
	return fragments
}

func listFileSQL(fileSet *token.FileSet, file *ast.File) (fragments []fragment) {
	file.Decls = slices.DeleteFunc(file.Decls, isStandardSQL)
	for node := range ast.Preorder(file) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			literalText, _ := strconv.Unquote(literal.Value)
			if sqlPattern.MatchString(literalText) {
				for _, sqlFragment := range formatVerbPattern.Split(literalText, -1) {
					fragments = append(fragments,
						fragment{origin: fileSet.Position(literal.Pos()).String(), sqlText: sqlFragment})
				}
			}
		}
	}
	return fragments
}

// isStandardSQL reports whether declaration is a method of sqldb.StandardSQL, most of which Oracle overrides.
func isStandardSQL(declaration ast.Decl) bool {
	method, ok := declaration.(*ast.FuncDecl)
	return ok && method.Recv != nil && types.ExprString(method.Recv.List[0].Type) == "StandardSQL"
}
