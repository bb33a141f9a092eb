package watch_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
	"bpmtop/internal/test/fixture/camundafixture"
	"bpmtop/internal/test/testenv"
)

// unsafeName, if unescaped, injects a mail header, ends an SMTP message, breaks a metric label and starts Nagios
// performance data.
const unsafeName = "Zahlung \"ü\" \\ | a=1\r\nBcc: x@example.com\r\n.\r\n<b>"

func TestShutdownSendsOneEmail(t *testing.T) {
	for _, tlsMode := range []string{"starttls", "tls", "none"} {
		t.Run(tlsMode, func(t *testing.T) {
			env := newTestEnv(t)
			server := env.startSMTPServer(tlsMode)
			watchProcess := env.startWatch(server.formatSettings(), "--interval", "1h")
			env.startInstance(101)
			env.addInstance(102, unsafeName, datasource.Failed, 0)
			require.Zero(t, watchProcess.stopWithSignal(syscall.SIGTERM))

			require.Len(t, server.getMessages(), 1)
			message := server.getMessages()[0]
			assert.Equal(t, "[bpmtop] shop: 1 failed, 2 started", message.subject)
			assert.Equal(t, []string{"oncall@example.com"}, message.recipients)
			assert.Equal(t, "monitor", message.user)
			assert.Equal(t, tlsMode != "none", message.isEncrypted)
			assert.Empty(t, message.header.Get("Bcc"))
			assert.Contains(t, message.header.Get("Content-Type"), "text/plain")
			assert.Contains(t, message.body,
				"FAILED: 1\n  1 x default/Zahlung \"ü\" \\ | a=1� Bcc: x@example.com� .� <b>")
			assert.Contains(t, message.body, "1 x default/Order\n      101\n")
			assert.Contains(t, watchProcess.stderr.String(), "gone@example.com")
			assert.Empty(t, watchProcess.stdout.String())
		})
	}
}

func TestDigestRemainsPendingAfterTLSOrLoginFailure(t *testing.T) {
	testenv.SkipIfShort(t)
	for name, testCase := range map[string]struct{ server, setting, replacement, expectedError string }{
		"no STARTTLS":       {"none", `tls = "none"`, "", "STARTTLS"},
		"unknown authority": {"starttls", `ca_file = "ca.pem"`, "", "certificate"},
		"wrong password":    {"starttls", `"SECRET"`, `"TERM"`, "535"},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			server := env.startSMTPServer(testCase.server)
			p := env.startWatch(strings.Replace(server.formatSettings(), testCase.setting, testCase.replacement, 1))
			env.startInstance(1)
			p.waitForLog("not delivered.*" + testCase.expectedError)
			require.Zero(t, p.stopWithSignal(syscall.SIGTERM))
			assert.Empty(t, server.getMessages())
			assert.Len(t, env.listPendingDigests("email"), 1)
		})
	}
}

func TestPendingDigestPersistsAfterSIGKILL(t *testing.T) {
	testenv.SkipIfShort(t)
	env := newTestEnv(t)
	server := env.startSMTPServer("starttls")
	server.isUnavailable.Store(true)
	watchProcess := env.startWatch(server.formatSettings(), "--jsonl", "-")
	env.startInstance(101)
	watchProcess.requireReported("started 101") // the e-mail failure must not block the JSONL channel
	watchProcess.waitForLog("try later.*\n(.*\n)*.*try later")
	watchProcess.stopWithSignal(syscall.SIGKILL)
	require.Len(t, env.listPendingDigests("email"), 1)
	savedDigest, err := os.ReadFile(env.listPendingDigests("email")[0])
	require.NoError(t, err)
	require.Contains(t, string(savedDigest), `"version":1`)

	env.startInstance(102) // the instance starts while no watch is running
	watchProcess = env.startWatch(server.formatSettings(), "--jsonl", "-")
	watchProcess.requireReported("started 102")
	server.isUnavailable.Store(false)
	server.waitForMessages(2)
	require.Zero(t, watchProcess.stopWithSignal(syscall.SIGTERM))
	messages := server.getMessages()
	require.Len(t, messages, 2)
	assert.Contains(t, messages[0].body, "      101\n")
	assert.Contains(t, messages[1].body, "      102\n")
	assert.Contains(t, messages[1].body, "No watch ran for")
	assert.Empty(t, env.listPendingDigests("email"))
}

func TestWebhookRetriesAndFollowsNoRedirect(t *testing.T) {
	testenv.SkipIfShort(t)
	env := newTestEnv(t)
	var requestCount atomic.Int32
	var bodies syncBuffer
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "POST /"+password, r.Method+" "+r.URL.Path)
		assert.Equal(t, "Bearer "+password, r.Header.Get("Authorization"))
		switch requestCount.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			http.Redirect(w, r, "/login", http.StatusFound)
		default:
			_, _ = io.Copy(&bodies, r.Body)
		}
	}))
	defer server.Close()
	require.NoError(t, os.WriteFile(env.resolvePath("url"), []byte(server.URL+"/"+password+"\n"), 0o600))
	p := env.startWatch("[targets.shop.watch.webhook]\nurl_file = 'url'\ntoken_env = 'SECRET'\n")
	env.startInstance(1)
	p.waitForLog("HTTP status 302(.*\n)*.*msg=delivered")
	require.Zero(t, p.stopWithSignal(syscall.SIGINT))
	assert.Equal(t, []string{"started 1"}, parseDigests(t, bodies.String()))
}

// limitFileSize makes cmd's writes beyond blockCount blocks of 512 bytes fail, which simulates a full disk.
func limitFileSize(t *testing.T, blockCount int, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path = testenv.RequireProgram(t, "sh")
	cmd.Args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, blockCount), "sh"}, cmd.Args...)
	return cmd
}

func TestFullDiskLosesNoEvent(t *testing.T) {
	testenv.SkipIfShort(t)
	env := newTestEnv(t)
	server := env.startSMTPServer("starttls")
	require.Zero(t, env.startWatch(server.formatSettings()).stopWithSignal(syscall.SIGTERM))
	p := env.startProcess(limitFileSize(t, 0, env.newCommand(server.formatSettings(), "watch", "--interval", "1s")))
	env.startInstance(101)
	assert.Contains(t, server.waitForMessages(1)[0].body, "cannot write to its state directory")

	server.isUnavailable.Store(true)
	env.startInstance(102)
	p.waitForLog("try later")
	require.Equal(t, 1, p.stopWithSignal(syscall.SIGTERM))
	assert.Contains(t, p.stderr.String(), "1 digest for channel email could be neither delivered nor saved")

	server.isUnavailable.Store(false)
	require.Zero(t, env.startWatch(server.formatSettings()).stopWithSignal(syscall.SIGTERM))
	assert.Contains(t, server.waitForMessages(2)[1].body, "102", "the next run must read the event again")
}

func TestFullDiskLeavesNoPartialLine(t *testing.T) {
	env := newTestEnv(t)
	initialContent := strings.Repeat(" ", 1000) + "\n"
	require.NoError(t, os.WriteFile(env.resolvePath("out.jsonl"), []byte(initialContent), 0o600))
	const settings = "watch.jsonl = 'out.jsonl'\n"
	p := env.startProcess(limitFileSize(t, 2, env.newCommand(settings, "watch", "--interval", "1s")))
	p.waitForLog("msg=watching")
	env.startInstance(1)
	p.waitForLog("not delivered")
	require.Zero(t, p.stopWithSignal(syscall.SIGTERM))
	require.Zero(t, env.startWatch(settings).stopWithSignal(syscall.SIGTERM))
	lines, err := os.ReadFile(env.resolvePath("out.jsonl"))
	require.NoError(t, err)
	assert.Equal(t, []string{"started 1"}, parseDigests(t, strings.TrimPrefix(string(lines), initialContent)))
}

func TestMillionEventsInOneInterval(t *testing.T) {
	env := newTestEnvWithFixture(t, camundafixture.Fixture, testenv.NewPostgresDatabase(t))
	server := env.startSMTPServer("starttls")
	watchProcess := env.startWatch(server.formatSettings(), "--interval", "1h", "--metrics", "0")
	env.execSQL(`INSERT INTO act_hi_procinst (id_, proc_inst_id_, proc_def_key_, state_, start_time_, end_time_)
		SELECT n, n, 'P' || n % 40, 'COMPLETED', at, at FROM generate_series(1, 500000) n,
			LATERAL (SELECT now() AT TIME ZONE 'UTC' + n / 100 * interval '1 millisecond' AS at) stamp`,
		"ANALYZE act_hi_procinst")
	testenv.WaitUntil(t, "every end event", func() bool {
		return watchProcess.scrapeMetrics()[`bpmtop_events_total{kind="ended", target="shop"}`] >= 500_000
	})
	require.Zero(t, watchProcess.stopWithSignal(syscall.SIGTERM))

	require.Len(t, server.getMessages(), 1)
	message := server.getMessages()[0]
	assert.Equal(t, "[bpmtop] shop: 500,000 ended, 500,000 started", message.subject)
	assert.Contains(t, message.body, "12,500 x P1: COMPLETED")
	assert.Contains(t, message.body, "312,500 more in 25 other groups")
	assert.Less(t, strings.Count(message.body, "\n"), 100)
}
