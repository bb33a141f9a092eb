package ibmbpc_test

import (
	"encoding/csv"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/internal/config"
	"bpmtop/internal/demo/ibmdemo"
	"bpmtop/internal/demo/sample"
	"bpmtop/internal/target"
)

// BenchmarkLoad imports an export of about a million rows, and compares the time with that of encoding/csv alone.
func BenchmarkLoad(b *testing.B) {
	params := sample.Params{Dir: b.TempDir(), Now: baseTime, Instances: 200_000, Days: 30}
	require.NoError(b, ibmdemo.Serve(b.Context(), params, func(demoTarget config.Target) error {
		file, err := os.Open(demoTarget.File)
		require.NoError(b, err)
		startTime, rowCount := time.Now(), 0
		reader := csv.NewReader(file)
		reader.ReuseRecord = true
		for ; err == nil; rowCount++ {
			_, err = reader.Read()
		}
		csvDuration := time.Since(startTime)
		for b.Loop() {
			connection, err := target.Open(b.Context(), demoTarget, target.Options{})
			require.NoError(b, err)
			require.NoError(b, connection.Close())
		}
		b.ReportMetric(float64(rowCount*b.N)/b.Elapsed().Seconds(), "rows/s")
		b.ReportMetric(b.Elapsed().Seconds()/float64(b.N)/csvDuration.Seconds(), "x-encoding/csv")
		return file.Close()
	}))
}
