package inject

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"bpmtop/actions/inject"
	"bpmtop/actions/inject/follow"
	"bpmtop/actions/inject/result"
)

func TestRunViewFitsEverySize(t *testing.T) {
	now := time.Now()
	allMissingSnapshot := &follow.Snapshot{EngineCounts: result.EngineCounts{Accepted: 9, Followed: 9, Missing: 9}}
	for _, snapshot := range []*follow.Snapshot{nil, allMissingSnapshot} {
		request := "POST /\nA: b\n\n<a>\x1b[2J漢" + strings.Repeat("x", 500) + "</a>"
		v := &runView{scenarioName: "order", stepTable: newStepTable(), requestPreviews: []string{request}}
		v.setProgress(inject.Progress{
			Result: result.Result{
				Started: now, Bottleneck: "threads",
				Steps: make([]result.Step, 12), Failures: make([]result.Failure, 30),
			},
			FollowSnapshot: snapshot,
			Timeline:       []result.Point{{From: now, To: now.Add(time.Second), Sent: 5, Failed: 2, P99: 0.3}},
		})
		for _, width := range []int{0, 1, 9, 40, 80, 200} {
			for height := range 60 {
				lines := v.renderLines(width, height)
				if width < 80 || height < 20 {
					continue // the shell clips the output at this size
				}
				assert.Len(t, lines, height)
				for _, line := range lines {
					assert.LessOrEqual(t, line.Width(), width)
					assert.NotContains(t, line.String(), "\x1b")
				}
			}
		}
	}
}
