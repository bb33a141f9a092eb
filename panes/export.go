package panes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"bpmtop/internal/format"
	"bpmtop/internal/view"
	"bpmtop/keymap"
	"bpmtop/tui"
)

// RowSource returns an iterator over the rows of an export. It is called on a background goroutine.
type RowSource[T any] func(context.Context) iter.Seq2[T, error]

// NewSliceSource returns a RowSource that yields rows.
func NewSliceSource[T any](rows []T) RowSource[T] {
	return func(context.Context) iter.Seq2[T, error] { return view.IterateRows(rows) }
}

// ReportRowCount wraps rows, and calls reportProgress with the row count every 1,000 rows and after the last row.
func ReportRowCount[T any](rows iter.Seq2[T, error], reportProgress func(int)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rowCount := 0
		for row, err := range rows {
			if !yield(row, err) {
				return
			}
			rowCount++
			if rowCount%1000 == 0 {
				reportProgress(rowCount)
			}
		}
		reportProgress(rowCount)
	}
}

var formatsByExtension = map[string]view.Format{".csv": view.CSV, ".json": view.JSON, ".txt": view.Table}

// NewExportKey returns the key that writes rows to a file. The file extension selects the format, and name is part
// of the suggested file name.
func NewExportKey[T any](e *Env, name string, columns []view.Column[T], rows RowSource[T]) tui.Key {
	saveFile := func(path string) {
		fileFormat, ok := formatsByExtension[strings.ToLower(filepath.Ext(path))]
		if !ok {
			e.ShowWarning(fmt.Sprintf("Nothing was saved: the extension of %q must be .csv, .json or .txt", path))
			return
		}
		e.SaveFile(path,
			func(ctx context.Context, writer io.Writer, reportProgress func(tui.Progress)) (string, error) {
				rowCount := 0
				countedRows := ReportRowCount(rows(ctx), func(exportedCount int) {
					rowCount = exportedCount
					reportProgress(tui.Progress{Step: "Writing rows", Done: exportedCount})
				})
				err := view.Write(view.Output{Writer: writer, Format: fileFormat, Zone: e.Zone}, columns, countedRows)
				return format.Plural(rowCount, "row"), cmp.Or(err, ctx.Err())
			})
	}
	return tui.Key{Action: keymap.Export, ArgHandler: saveFile, Handler: func() {
		e.ShowPrompt("Export to (.csv, .json or .txt):", e.SuggestFileName(name, ".csv"), nil, saveFile)
	}}
}

var unsafeNameChars = regexp.MustCompile(`[^\w.-]+`)

// SuggestFileName returns the relative file name TARGET-name-TIMESTAMP, followed by extension.
func (e *Env) SuggestFileName(name, extension string) string {
	timestamp := e.Now().In(e.Zone).Format("-20060102-150405")
	return unsafeNameChars.ReplaceAllString(e.Target+"-"+name, "_") + timestamp + extension
}

// SaveFile creates path and calls writeContent on a background goroutine. writeContent returns a description of
// the content, such as "5 rows", for the status message.
func (e *Env) SaveFile(path string, writeContent func(context.Context, io.Writer, func(tui.Progress)) (string, error)) {
	const title = "Saving a file"
	e.RunJob(tui.Job{Title: title, Mutates: true,
		Run: func(ctx context.Context, reportProgress func(tui.Progress)) func() {
			var description string
			path, err := createFile(path, func(writer io.Writer) (err error) {
				description, err = writeContent(ctx, writer, reportProgress)
				return err
			})
			if err != nil {
				return func() { e.ShowError(fmt.Errorf("nothing was saved: %w", err)) }
			}
			return func() { e.ShowStatus("Saved %s to %s", description, path) }
		}})
}

// createFile creates path, calls writeContent and returns the absolute path. It expands a leading "~/", returns an
// error if path exists, and removes the file if writeContent fails.
func createFile(path string, writeContent func(io.Writer) error) (string, error) {
	homeRelativePath, found := strings.CutPrefix(path, "~/")
	if found {
		homeDirectory, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(homeDirectory, homeRelativePath)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if err := errors.Join(writeContent(file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}

// NewCopyKey returns the key that copies text to the clipboard. It is disabled if text is empty.
func (e *Env) NewCopyKey(text string) tui.Key {
	return tui.Key{Action: keymap.Copy, Handler: func() { e.CopyToClipboard(text) }}.
		DisabledIf(text == "", "There is nothing to copy")
}
