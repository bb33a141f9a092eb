package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bpmtop/internal/test/testenv"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
)

// infiniteFile has no EOF and no line break.
const infiniteFile = "/dev/zero"

// writeSparseFile writes prefix to path and extends the file to sizeBytes.
func writeSparseFile(t *testing.T, path, prefix string, sizeBytes int64) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(prefix), 0o600))
	require.NoError(t, os.Truncate(path, max(sizeBytes, int64(len(prefix)))))
	return path
}

func TestOversizedFilesAreRejected(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	resolvePath := func(name string) string { return filepath.Join(env.homeDir, name) }
	formatTarget := func(name, setting string) string {
		return strings.Replace(env.formatTarget(name), "password_env = 'DB_PASSWORD'", setting, 1)
	}
	env.writeConfig(t, "default_target = 'shop'\n"+env.formatTarget("shop")+writableSettings+
		formatTarget("file", "password_file = '"+infiniteFile+"'")+
		formatTarget("command", "password_command = ['/bin/cat', '"+infiniteFile+"']"))
	oversizedHeader, err := (&zstd.Header{HasFCS: true, FrameContentSize: 3 << 30, WindowSize: 1 << 20}).AppendTo(nil)
	require.NoError(t, err)
	writeSparseFile(t, resolvePath("large/000001.zst"), "", 3<<30)
	writeSparseFile(t, resolvePath("swelling/000001.zst"), string(oversizedHeader), 100)
	writeSparseFile(t, resolvePath("rows.csv"), "id\n", 300<<20)
	deepXML := strings.Repeat("<a>", 2000) + "<id>1</id>" + strings.Repeat("</a>", 2000)
	writeSparseFile(t, resolvePath("deep.xml"), deepXML, 0)

	const prefix = "inject --url https://127.0.0.1:1/ "
	for command, expectedError := range map[string]string{
		"states --config " + infiniteFile:                          "larger than 4 MiB",
		"states --target file":                                     "password_file: /dev/zero is larger than 1 MiB",
		"states --target command":                                  "password_command: its output is larger than 1 MiB",
		"apply " + infiniteFile:                                    "line 1: the line is larger than 1 MiB",
		"restore large":                                            "000001.zst is larger than 2048 MiB",
		"restore swelling":                                         "decompressed, is larger than 2048 MiB",
		"inject merge " + infiniteFile:                             "larger than 64 MiB",
		prefix + "--body " + infiniteFile:                          "larger than 16 MiB",
		prefix + "--body deep.xml --vary id":                       "1000",
		prefix + "--header Id:{{csv.id}} --data rows.csv":          "larger than 256 MiB",
		prefix + "--auth bearer --password-file " + infiniteFile:   "larger than 1 MiB",
		prefix + "--ca-file " + infiniteFile:                       "larger than 16 MiB",
		prefix + "--key-file deep.xml --cert-file " + infiniteFile: "larger than 16 MiB",
	} {
		stdout, stderr, exitCode := env.tryCommand(t, strings.Fields(command)...)
		require.Empty(t, stdout, command)
		require.Positive(t, exitCode, command)
		require.Len(t, splitLines(stderr), 1, command)
		require.Contains(t, stderr, expectedError, command)
	}

	writeSparseFile(t, filepath.Join(env.stateDir, "journal.jsonl"), "", 100<<20)
	_, stderr, exitCode := env.tryCommand(t, "journal")
	require.Equal(t, 1, exitCode)
	require.Contains(t, stderr, "journal.jsonl is larger than 64 MiB")
}

func TestOversizedResponsesAreRejected(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body><reply>`)
		for chunk := bytes.Repeat([]byte("x"), 1<<16); err == nil; {
			_, err = w.Write(chunk)
		}
	}))
	defer server.Close()
	testClient := newClient(t)
	stdout, _, _ := testClient.tryCommand(t, "inject", "--url", server.URL, "--timeout", "1m", "--yes")
	require.Contains(t, stdout, "reply over 16 MiB")
	testClient.writeConfig(t, fmt.Sprintf("[targets.bpel]\nengine = 'activebpel'\napi = %q\n", server.URL))
	testClient.requireErrorLine(t, []string{"states"}, 1, "is larger than 64 MiB")
}

func TestOversizedTreeIsRejected(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.execSQL(`ALTER TABLE cube_instance RENAME TO history; CREATE UNLOGGED TABLE cube_instance (LIKE history);
		INSERT INTO cube_instance (cikey, state, parent_id, root_id, creation_date, modify_date)
		SELECT n, 5, CASE WHEN n > 1 THEN '1' END, '1', '2020-01-01', '2020-01-01' FROM generate_series(1, 500001) n`)
	env.grantAllPrivileges()
	env.writeConfig(t, env.formatTarget("shop"))
	env.requireErrorLine(t, []string{"tree", "1"}, 1, "limit of 500000 members")
}
