// Package datafile reads the CSV file that supplies the values of {{csv.COLUMN}}.
package datafile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"bpmtop/internal/csvreader"
	"bpmtop/internal/limitio"
)

const maxFileBytes = 256 * limitio.MiB

// Read returns every row of the file at path, with one cell per element of columnNames.
func Read(path string, columnNames []string) ([][]string, error) {
	fileContent, err := limitio.ReadTextFile(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	rows, err := parseRows(string(fileContent), columnNames)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, nil
}

func parseRows(csvText string, columnNames []string) ([][]string, error) {
	if !utf8.ValidString(csvText) || strings.ContainsRune(csvText, 0) {
		return nil, errors.New("data file is not UTF-8 text: save it as CSV UTF-8")
	}
	reader, err := csvreader.Open(strings.NewReader(csvText), columnNames, len(columnNames))
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for {
		switch cells, err := reader.Read(); {
		case errors.Is(err, io.EOF) && len(rows) == 0:
			return nil, errors.New("data file has no rows after the header")
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, err
		default:
			rows = append(rows, slices.Clone(cells))
		}
	}
}
