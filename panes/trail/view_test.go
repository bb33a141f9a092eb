package trail

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
)

func TestFormatStepDurationIsEmptyForInstantSteps(t *testing.T) {
	newTime := func(seconds int64) time.Time { return time.Unix(1_700_000_000+seconds, 0) }
	var actual []string
	steps := []datasource.Step{
		{},
		{Time: newTime(0)},
		{Time: newTime(0), Ended: newTime(30)},
		{Time: newTime(30), Ended: newTime(31)},
		{Time: newTime(50), Open: true},
	}
	for _, step := range steps {
		actual = append(actual, formatStepDuration(step, newTime(100)))
	}
	require.Equal(t, []string{"", "", "30s", "1,000ms", "50s"}, actual)
}
