package archive

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
)

func TestOversizedBatchIsNotWritten(t *testing.T) {
	dir := t.TempDir()
	w, err := Create(dir, Origin{Target: "test"})
	require.NoError(t, err)
	tables := slices.Repeat([]datasource.TableRows{{Data: make([]byte, 1<<20)}}, 1025)
	require.ErrorContains(t, w.WritePart(datasource.ArchiveBatch{Tables: tables}),
		"the batch is not deleted: a task with its sub-tasks is larger than 1024 MiB")
	partNames, err := ListParts(dir)
	require.NoError(t, err)
	require.Empty(t, partNames)
}
