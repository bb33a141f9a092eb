package actions

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"bpmtop/internal/atomicfile"
)

// Exporter is a Verb whose plan can be exported to a file, for manual execution in the engine's own console.
type Exporter interface {
	// Export writes the steps of plan that pass a recheck to writer, and returns their count.
	Export(ctx context.Context, target *Target, plan *Plan, writer io.Writer) (int, error)
}

// ExportPlan writes plan to path, or to a new file in the state directory if path is empty. It returns the file path.
func (e *Executor) ExportPlan(
	ctx context.Context, plan *Plan, path string,
) (writtenPath string, itemCount int, err error) {
	exporter, ok := plan.Verb.(Exporter)
	if !ok {
		return "", 0, Rejectf("a plan to %s cannot be exported", plan.Verb.Name())
	}
	if err := e.target.CheckHealth(ctx); err != nil {
		return "", 0, err
	}
	if path == "" {
		path = filepath.Join(e.target.StateDir, "exports", plan.ID+".jsonl")
		if err := atomicfile.MakeDir(filepath.Dir(path)); err != nil {
			return "", 0, err
		}
	}
	reader, writer := io.Pipe()
	exportedCount := make(chan int)
	go func() {
		itemCount, err := exporter.Export(ctx, &e.target, plan, writer)
		writer.CloseWithError(err)
		exportedCount <- itemCount
	}()
	err = atomicfile.WriteFile(path, reader)
	reader.Close()
	itemCount = <-exportedCount
	if err != nil {
		return "", 0, fmt.Errorf("cannot export to %s: %w", path, err)
	}
	return path, itemCount, nil
}
