package watch_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"bpmtop/internal/test/testenv"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// requireChannelDisabled runs a watch through two digests and a shutdown, during which channel rejects its login.
// Both digests must remain in the outbox, although the run includes two retry times: one interval later and shutdown.
func (env *testEnv) requireChannelDisabled(channel, settings, expectedCause string) {
	p := env.startWatch(settings, "--jsonl", "-")
	env.startInstance(101)
	p.waitForLog("not delivered.*channel=" + channel)
	env.startInstance(102)
	p.requireReported("started 101", "started 102")
	require.Zero(env.t, p.stopWithSignal(syscall.SIGTERM))
	require.Regexp(env.t, "level=ERROR .*authentication failed.*"+expectedCause+".*watch."+channel, p.stderr.String())
	require.Contains(env.t, p.stdout.String(), "The "+channel+" channel is disabled")
	require.Len(env.t, env.listPendingDigests(channel), 2)
}

func TestRejectedSMTPLoginIsNotRetried(t *testing.T) {
	testenv.SkipIfShort(t)
	for _, smtpReplyCode := range []int{535, 550} {
		t.Run(strconv.Itoa(smtpReplyCode), func(t *testing.T) {
			env := newTestEnv(t)
			server := env.startSMTPServer("starttls")
			server.authError.Store(&smtp.SMTPError{Code: smtpReplyCode, Message: "invalid credentials"})
			env.requireChannelDisabled("email", server.formatSettings(), strconv.Itoa(smtpReplyCode))
			require.EqualValues(t, 1, server.authCount.Load())

			server.authError.Store(nil)
			require.Zero(t, env.startWatch(server.formatSettings()).stopWithSignal(syscall.SIGTERM))
			require.Len(t, server.getMessages(), 2)
			require.Contains(t, server.getMessages()[0].body, "      101\n")
			require.Contains(t, server.getMessages()[1].body, "      102\n")
		})
	}
}

func TestTemporarySMTPLoginFailureIsRetried(t *testing.T) {
	env := newTestEnv(t)
	server := env.startSMTPServer("starttls")
	server.authError.Store(&smtp.SMTPError{Code: 454, Message: "directory unavailable"})
	p := env.startWatch(server.formatSettings())
	env.startInstance(101)
	p.waitForLog("not delivered.*454")
	server.authError.Store(nil)
	require.Contains(t, server.waitForMessages(1)[0].body, "      101\n")
}

func TestRejectedWebhookTokenIsNotRetried(t *testing.T) {
	testenv.SkipIfShort(t)
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			env := newTestEnv(t)
			var isAccepting atomic.Bool
			var rejectedCount atomic.Int32
			var bodies syncBuffer
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !isAccepting.Load() {
					rejectedCount.Add(1)
					w.WriteHeader(status)
					return
				}
				_, _ = io.Copy(&bodies, r.Body)
			}))
			defer server.Close()
			settings := fmt.Sprintf("[targets.shop.watch.webhook]\nurl = %q\ntoken_env = 'SECRET'\n", server.URL)
			env.requireChannelDisabled("webhook", settings, strconv.Itoa(status))
			require.EqualValues(t, 1, rejectedCount.Load())

			isAccepting.Store(true)
			require.Zero(t, env.startWatch(settings).stopWithSignal(syscall.SIGTERM))
			require.Equal(t, []string{"started 101", "started 102"}, parseDigests(t, bodies.String()))
		})
	}
}
