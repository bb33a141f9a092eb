package datafile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func readRows(t *testing.T, csvText string, columns ...string) ([][]string, error) {
	path := filepath.Join(t.TempDir(), "data.csv")
	require.NoError(t, os.WriteFile(path, []byte(csvText), 0o600))
	return Read(path, columns)
}

func TestReadSpreadsheetExportFormats(t *testing.T) {
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	utf16Content, err := encoder.String("order_id\tname\r\n007\tMüller, A\r\n8\tB\r\n")
	require.NoError(t, err)
	for name, csvText := range map[string]string{
		"clean":         "order_id,name\n007,\"Müller, A\"\n8,B\n",
		"BOM and CRLF":  "\ufefforder_id,name\r\n007,\"Müller, A\"\r\n8,B",
		"Macintosh":     "order_id,name\r007,\"Müller, A\"\r8,B\r",
		"semicolons":    "sep=;\nname;amount;order_id\nMüller, A;1,5;007\nB;2,5;8\n",
		"Unicode text":  utf16Content,
		"title":         "Orders, by \"name\",\n,\nOrder ID,NAME\n007,\"Müller, A\"\n8,B\n",
		"empty cells":   ",order_id,name,,\n,007,\"Müller, A\",,\n,,,,\n\n,8,B,,\n,,,,\n",
		"padded cells":  "order_id, name\n007, \"Müller, A\"\n8, B\n",
		"second header": "order_id|name\n007|Müller, A\norder_id|name\n8|B\n",
	} {
		rows, err := readRows(t, csvText, "order_id", "name")
		require.NoError(t, err, name)
		assert.Equal(t, [][]string{{"007", "Müller, A"}, {"8", "B"}}, rows, name)
	}
}

func TestSingleColumnPreservesCommas(t *testing.T) {
	rows, err := readRows(t, "amount\n1,5\n\"a\nb\"\n", "amount")
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"1,5"}, {"a\nb"}}, rows)
}

func TestUnitsRowIsRejected(t *testing.T) {
	for _, units := range []string{
		",kg,", "text,kg,date", ",$,-", " , m2 ,", "-,EUR/h,YYYY-MM-DD", ",,UTC", "\n,,\n,in Stück,",
	} {
		_, err := readRows(t, "id,weight,placed\n"+units+"\nA-1,-2.5,2026-03-14\nA-2,,14.03.2026\nA-3,n/a,\n", "id")
		assert.ErrorContains(t, err, "is classified as a row of units", units)
		assert.ErrorContains(t, err, "if it is data, move it after another data row", units)
	}
}

func TestNonNumericFirstRowIsAccepted(t *testing.T) {
	for _, rowsText := range []string{
		"ann,Oslo\nbob,Lima", "ann,n/a\nbob,2", "ann,\nbob,2", "A-1,unknown\nA-2,2",
		"ann,x\nbob,2\ncy,y", "bob,2\nann,kg", "ann,kg",
	} {
		actualRows, err := readRows(t, "id,b\n"+rowsText, "id")
		require.NoError(t, err, rowsText)
		assert.Len(t, actualRows, 1+strings.Count(rowsText, "\n"))
	}
}

func TestInvalidFileErrors(t *testing.T) {
	for csvText, expectedError := range map[string]string{
		"":                            `no column "id": the file is empty`,
		"a;b\n1;2\n":                  `no column "id"; the header has a, b`,
		"id,b,c\n1,2,x\nTotal,2,\n":   "line 3 is classified as a row of totals",
		"id,b\n,(kg)\n1,2\n":          "line 2 is classified as a row of units",
		"id,b,c\n,€,%\n1,2,3\n":       "line 2 is classified as a row of units",
		"id,b\n":                      "no rows",
		"id,ID\n1,2\n":                "duplicate column name",
		"Title\nid,b\n1,2\n1,2,5\n":   "line 4 has 3 values where the header has 2",
		"id,b\n1,2\nExported today\n": "line 3 has 1 values",
		"id,b\n1,\"2\n3,4\n":          "line 2: extraneous or missing",
		"id,b\n1,M\xfcller\n":         "save it as CSV UTF-8",
	} {
		_, err := readRows(t, csvText, "id")
		assert.ErrorContains(t, err, expectedError)
	}
}
