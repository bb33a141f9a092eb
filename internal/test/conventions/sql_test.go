package conventions

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// conversionAllowlist matches the paths of the files that may convert a variable to sqldb.SQL.
var conversionAllowlist = regexp.MustCompile(`^datasource/sqldb/|^internal/test/|_test\.go$`)

// findSQLConversions returns the position of each conversion to sqldb.SQL whose operand is not a literal.
func findSQLConversions(t *testing.T, path string, source []byte) (positions []string) {
	fileSet := token.NewFileSet()
	file, err := parser.ParseFile(fileSet, path, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok || types.ExprString(ast.Unparen(call.Fun)) != "sqldb.SQL" {
			continue
		}
		if _, ok := call.Args[0].(*ast.BasicLit); !ok {
			positions = append(positions, fileSet.Position(call.Pos()).String())
		}
	}
	return positions
}

func TestSQLConversions(t *testing.T) {
	const example = "package p\nvar a = sqldb.SQL(`1`)\nvar b = sqldb.SQL(`id = ` + input)"
	require.Equal(t, []string{"example.go:3:9"}, findSQLConversions(t, "example.go", []byte(example)))

	for _, path := range listGoFiles(t) {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		relativePath := strings.TrimPrefix(path, moduleDir+"/")
		if conversionAllowlist.MatchString(relativePath) {
			continue
		}
		for _, position := range findSQLConversions(t, relativePath, source) {
			t.Errorf("%s: conversion to sqldb.SQL: use sqldb.Bind, or the dialect's Quote or Literal", position)
		}
	}
}
