package spool

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpilledListPreservesOrder(t *testing.T) {
	const valueCount = 250_000
	var list List[string]
	for i := range valueCount {
		require.NoError(t, list.Add(strconv.Itoa(i)))
	}
	require.NotZero(t, list.fileSize)
	require.Less(t, list.buffer.Len(), maxBufferBytes)
	nextIndex := 0
	require.NoError(t, ForEachChunk(list.All(), 7001, func(chunk []string) error {
		require.Equal(t, strconv.Itoa(nextIndex), chunk[0])
		nextIndex += len(chunk)
		return nil
	}))
	require.Equal(t, valueCount, nextIndex)
}
