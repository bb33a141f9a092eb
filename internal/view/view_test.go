package view

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/datasource"
	"bpmtop/internal/test/property"
)

var berlinZone, _ = time.LoadLocation("Europe/Berlin")

func encodeInstances(t require.TestingT, format Format, instances ...datasource.Instance) string {
	var output strings.Builder
	require.NoError(t, Write(Output{Writer: &output, Format: format, Zone: berlinZone},
		SelectColumns(Instances, "id", "title", "started", "domain"), IterateRows(instances)))
	return output.String()
}

func TestWriteEncodesEachFormat(t *testing.T) {
	rows := []datasource.Instance{
		{ID: "1", Title: "注文 \x1b[8m\r\u202e", Started: time.Date(2027, 1, 2, 8, 0, 0, 0, time.UTC)},
		{ID: "22", Title: "=1+1"},
	}
	require.Equal(t, `ID  TITLE        STARTED
1   注文 �[8m��  2027-01-02 09:00:00
22  =1+1         -
`, encodeInstances(t, Table, rows...))
	require.Equal(t, `id,title,started,domain
1,注文 �[8m��,2027-01-02T09:00:00+01:00,
22,'=1+1,,
`, encodeInstances(t, CSV, rows...))
	require.JSONEq(t, `[
		{"id": "1", "title": "注文 \u001b[8m\r\u202e", "started": "2027-01-02T09:00:00+01:00", "domain": null},
		{"id": "22", "title": "=1+1", "started": null, "domain": null}]`, encodeInstances(t, JSON, rows...))
	require.Equal(t, "[]\n", encodeInstances(t, JSON))
}

func TestAnyTextIsEscapedInEveryFormat(t *testing.T) {
	property.Check(t, 1000, func(t *rapid.T) {
		title := rapid.StringOfN(rapid.OneOf(rapid.Rune(),
			rapid.RuneFrom([]rune("=+-@\t\r\n\x1b\u009b\u202e\"\\, a"))), 1, 8, -1).Draw(t, "title")
		row := datasource.Instance{ID: "1", Title: title}

		var objects []struct{ Title string }
		require.NoError(t, json.Unmarshal([]byte(encodeInstances(t, JSON, row)), &objects))
		require.Equal(t, title, objects[0].Title)

		records, err := csv.NewReader(strings.NewReader(encodeInstances(t, CSV, row))).ReadAll()
		require.NoError(t, err)
		require.Len(t, records, 2)
		require.NotRegexp(t, `^\s*[=+\-@]`, records[1][1])

		require.Regexp(t, `^([^\p{Cc}\x{202a}-\x{202e}]+\n){2}$`, encodeInstances(t, Table, row))
	})
}

func TestAFailedReadWritesNothing(t *testing.T) {
	for _, format := range []Format{Table, JSON, CSV} {
		var output strings.Builder
		err := Write(Output{Writer: &output, Format: format}, Tasks,
			func(yield func(datasource.Task, error) bool) { yield(datasource.Task{}, errors.New("down")) })
		require.EqualError(t, err, "down")
		require.Empty(t, output.String())
	}
}

func joinColumnNames[T any](columns []Column[T]) (joinedNames string) {
	for _, c := range columns {
		joinedNames += c.Name + " "
	}
	return joinedNames
}

func TestReleasedColumnNamesAreStable(t *testing.T) {
	for actual, expected := range map[string]string{
		joinColumnNames(States):    "process state class count older ",
		joinColumnNames(Arrivals):  "start count ",
		joinColumnNames(Instances): "id process state class title parent_id started ",
		joinColumnNames(Tree):      "id parent_id depth process state class ",
		joinColumnNames(Recovery):  "id kind process instance_id since verdict cause ",
		joinColumnNames(Tasks):     "id title state instance_id created ",
	} {
		require.True(t, strings.HasPrefix(actual, expected), actual)
	}
}

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	for timeText, expected := range map[string]string{
		"2h": "2027-01-02T10:00:00Z", "7d": "2026-12-26T12:00:00Z", "1h 30m": "2027-01-02T10:30:00Z",
		"now":        "2027-01-02T12:00:00Z",
		"2027-01-01": "2026-12-31T23:00:00Z", "2027-01-01 09:15": "2027-01-01T08:15:00Z",
		"2027-01-01T09:15:00+05:30": "2027-01-01T03:45:00Z", "2026-10-25 02:30": "2026-10-25T00:30:00Z",
		"2027-01-01T09:15:00.165+0100": "2027-01-01T08:15:00Z", "2027-01-01 09:15:00+02": "2027-01-01T07:15:00Z",
	} {
		actual, err := ParseTime(timeText, now, berlinZone)
		require.NoError(t, err, timeText)
		require.Equal(t, expected, actual.UTC().Format(time.RFC3339), timeText)
	}
	for _, timeText := range []string{"", "01/02/2027", "24", "-2h", "2027-02-30"} {
		_, err := ParseTime(timeText, now, berlinZone)
		require.ErrorContains(t, err, "is not a time", timeText)
	}
}

func TestCustomColumnNameIsEscapedInJSON(t *testing.T) {
	var output strings.Builder
	columns := []Column[int]{{Name: `size "kb"`, Value: Int[int]}}
	require.NoError(t, Write(Output{Writer: &output, Format: JSON}, columns, IterateRows([]int{7})))
	require.JSONEq(t, `[{"size \"kb\"": 7}]`, output.String())
}
