package inject

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/scenario"
)

var authorizedStep = scenario.Step{Headers: map[string]string{"Authorization": "Bearer fixed"}}

func TestSlowFirstResponseDoesNotDistortOtherRequests(t *testing.T) {
	const firstLatency = 2 * time.Second
	fixedRate := pace.Load{Duration: 200 * time.Millisecond}
	require.NoError(t, fixedRate.Rate.Set("100"))
	for name, load := range map[string]pace.Load{"threads": {Threads: 20, Loops: 1}, "rate": fixedRate} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var once sync.Once
			server := startServer(t, func(http.ResponseWriter, *http.Request, string) {
				once.Do(func() { time.Sleep(firstLatency) }) // simulated server latency
			})
			spec := server.newSpec(0, authorizedStep)
			spec.Load = load
			runResult := runToCompletion(t, spec)
			assert.Equal(t, []int64{20, 20, 0, 0}, getCounts(runResult))
			assert.Greater(t, runResult.Latency.Max.Duration(), firstLatency*9/10)
			assert.Less(t, runResult.Latency.P90.Duration(), firstLatency*3/4)
			assert.Less(t, runResult.Seconds, (firstLatency * 3 / 4).Seconds())
			assert.Empty(t, runResult.Bottleneck)
		})
	}
}

func TestRequestsBlockedByUnresponsiveServerTimeOut(t *testing.T) {
	server := startServer(t, func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() })
	spec := server.newSpec(1, authorizedStep)
	spec.Load.Threads, spec.Timeout = 50, 200*time.Millisecond
	runResult := runToCompletion(t, spec)
	assert.Equal(t, []int64{50, 0, 50, 0}, getCounts(runResult))
	assert.Equal(t, result.Finished, runResult.StopReason)
	assert.Equal(t, "credential not verified", runResult.Failures[0].Code)
}
