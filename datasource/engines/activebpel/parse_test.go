package activebpel

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
)

func TestQNamePrefixIsResolvedInScope(t *testing.T) {
	message, err := decodeMessage[listPage](strings.NewReader(`<Envelope xmlns:p="urn:outer"><Body><list><rowDetails>
		<item xmlns:p="urn:inner"><name>p:A</name></item><item><name> p:B </name></item>
		<item><name xmlns="urn:plain">C</name></item>
	</rowDetails></list></Body></Envelope>`))
	require.NoError(t, err)
	var names []string
	for _, instance := range message.Body.Content.Rows {
		names = append(names, instance.Name.toProcess().String())
	}
	require.Equal(t, []string{"urn:inner/A", "urn:outer/B", "urn:plain/C"}, names)
}

func TestParseTruncatedLogWithMultilineEntries(t *testing.T) {
	const path = "/process/forEach/scope[@name='Line'][instance()=2]"
	entries, isTruncated := parseLog("[7][2026-05-06 09:00:00.000] : Flow : Executing [/process/flow]\r\n" +
		"\r\n********************\r\n* omitted *\r\n********************\r\n" +
		"[7][2026-05-06 09:00:01.000] : Scope Line: Executing [" + path + "]\r\n" +
		"[7][2026-05-06 09:00:03.000] : Scope Line: Completed with fault: bad (item [3]\r\n\tis odd) :  [" +
		path + "] [f]\r\n" +
		"[7][2026-05-06 09:00:04.000] : Wait Pause: Executing [/process/wait[@name='Pause']]\r\n")
	require.True(t, isTruncated)
	steps := buildSteps(entries, datasource.Zone{Location: time.UTC}, true)
	require.Len(t, steps, 4)
	require.Equal(t, []bool{false, false, true}, []bool{steps[0].Open, steps[1].Open, steps[3].Open})
	require.Equal(t, 2*time.Second, steps[1].Duration(time.Time{}))
	require.Equal(t, []string{"scope", "Line[instance()=2]", "Completed with fault: bad (item [3] is odd)"},
		[]string{steps[2].Event, steps[2].Activity, steps[2].Detail})
}
