package ibmbpc

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
)

// serializeString encodes text as java.io.ObjectOutputStream does.
func serializeString(text string) string {
	var payload []byte
	for _, codeUnit := range utf16.Encode([]rune(text)) {
		switch {
		case codeUnit > 0 && codeUnit < 0x80:
			payload = append(payload, byte(codeUnit))
		case codeUnit < 0x800:
			payload = append(payload, 0xc0|byte(codeUnit>>6), 0x80|byte(codeUnit&0x3f))
		default:
			payload = append(payload, 0xe0|byte(codeUnit>>12), 0x80|byte(codeUnit>>6&0x3f), 0x80|byte(codeUnit&0x3f))
		}
	}
	if len(payload) > 0xffff {
		return string(binary.BigEndian.AppendUint64([]byte(javaStreamHeader+"\x7c"), uint64(len(payload)))) +
			string(payload)
	}
	return string(binary.BigEndian.AppendUint16([]byte(javaStreamHeader+"\x74"), uint16(len(payload)))) +
		string(payload)
}

func TestDescribeValue(t *testing.T) {
	longText := strings.Repeat("é", 40_000)
	message := "[0] key = 'a' \nvalue = 'Part';--\n[partName = a, type = java.lang.String, value    = x=1]]\n" +
		"[partName = b, type = int, value    = ];"
	for serializedValue, expected := range map[string]string{
		"\xac\xed\x00\x05\x74\x00\x03abc":                              "abc",
		"\xac\xed\x00\x05\x74\x00\x08\xc0\x80\xed\xa0\xbd\xed\xb8\x80": "\x00😀",
		"\xac\xed\x00\x05\x70":                                         "null",
		"\xac\xed\x00\x05\x73\x72":                                     "6 bytes, starting aced00057372",
		"\xac\xed\x00\x05\x74\x00\x09cut":                              "10 bytes, starting aced0005740009637574",
		serializeString(longText):                                      longText,
		serializeString(message):                                       "a=x=1], b=",
	} {
		require.Equal(t, expected, describeValue(serializedValue))
	}
}

func TestMessageRoundTrip(t *testing.T) {
	valueGenerator := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("[]=;,- \na"))))
	property.Check(t, 300, func(t *rapid.T) {
		var expected []messagePart
		messageText := "QName = urn:a--b/M;--"
		for partIndex, partValue := range rapid.SliceOfN(valueGenerator, 1, 4).Draw(t, "values") {
			expected = append(expected, messagePart{fmt.Sprint("p", partIndex), partValue})
			messageText += fmt.Sprintf("\n[partName = p%d, type = java.lang.String, value    = %s];", partIndex,
				partValue)
		}
		decodedText, ok := readJavaString(serializeString(messageText))
		require.True(t, ok)
		require.Equal(t, expected, splitMessage(decodedText))
	})
}

func TestParseIDFormats(t *testing.T) {
	property.Check(t, 200, func(t *rapid.T) {
		id := ID(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "id"))
		getWord := func(wordIndex int) uint32 { return binary.BigEndian.Uint32(id[4*wordIndex:]) }
		for _, idText := range []string{
			id.Text("_AI"), fmt.Sprintf("_PI:%x.%x.%x.%x", getWord(0), getWord(1), getWord(2), getWord(3)),
			fmt.Sprintf(" %X", id[:]), fmt.Sprintf("x'%X'", id[:]), fmt.Sprintf(`\x%x`, id[:]),
			fmt.Sprintf("0x%x", id[:]), fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]),
		} {
			actual, ok := ParseID(idText)
			require.True(t, ok && actual == id, idText)
		}
	})
	for _, idText := range []string{
		"", "9.00302E+31", "_PI:1.2.3", "_PI:1..3.4", "_PI:123456789.1.1.1", strings.Repeat("g", 32),
	} {
		_, ok := ParseID(idText)
		require.False(t, ok, idText)
	}
}

func TestParseTimeFormats(t *testing.T) {
	property.Check(t, 200, func(t *rapid.T) {
		expected := time.UnixMicro(rapid.Int64Range(1e15, 4e15).Draw(t, "time")).UTC()
		zone := time.FixedZone("", 3600*rapid.IntRange(-11, 12).Draw(t, "offset"))
		for timeText, isAbsolute := range map[string]bool{
			expected.Format("2006-01-02-15.04.05.000000"):                false,
			expected.Format("2006-01-02 15:04:05,999999"):                false,
			expected.Format("2006-01-02T15:04:05.000000") + "000000":     false,
			expected.In(zone).Format(time.RFC3339Nano):                   true,
			expected.In(zone).Format("2006-01-02 15:04:05.999999-07"):    true,
			expected.In(zone).Format("2006-01-02 15:04:05.999999 -0700"): true,
		} {
			actual, actualIsAbsolute, err := parseTime(timeText)
			require.NoError(t, err, timeText)
			require.True(t, actual.Equal(expected) && actualIsAbsolute == isAbsolute, timeText)
		}
	})
}

func FuzzValue(f *testing.F) {
	f.Add(serializeString("--[partName = a, type = b, value = c];"))
	f.Fuzz(func(t *testing.T, data string) {
		require.True(t, utf8.ValidString(describeValue(data)))
		if utf8.ValidString(data) {
			decodedText, ok := readJavaString(serializeString(data))
			require.True(t, ok && decodedText == data)
		}
	})
}

func FuzzID(f *testing.F) {
	f.Add("_PI:9003018c.a2b3c4d.fe01ab53.7c0e0042")
	f.Fuzz(func(t *testing.T, idText string) {
		if id, ok := ParseID(idText); ok {
			require.Equal(t, id.Text("_PI"), normalizeInstanceID(normalizeInstanceID(idText)))
		}
	})
}

func FuzzExport(f *testing.F) {
	f.Add("Title\nALID;EVENT_TIME;AUDIT_EVENT;PIID;PROCESS_TEMPL_NAME;CORR_SET_INFO\n" +
		";2005-03-01-09.15.02.25;42027;_PI:1.2.3.4;P;<a><property value='1'/></a>\n")
	f.Fuzz(func(t *testing.T, csvText string) {
		reader, err := openExport(strings.NewReader(csvText), time.UTC)
		if err != nil {
			return
		}
		err = reader.forEachRow(func(row ...any) error {
			require.True(t, row[eventIndex] != nil && row[alidIndex] != nil && row[utcTimeIndex] != nil)
			lastField, _ := row[len(row)-1].(string)
			require.True(t, utf8.ValidString(describeCorrelation(lastField)))
			return nil
		})
		if err != nil {
			require.Regexp(t, `^line \d+`, err.Error())
		}
	})
}
