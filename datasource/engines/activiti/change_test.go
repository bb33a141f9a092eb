package activiti

import (
	"context"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
)

func newStatusHandler(statusCode int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/login")
		w.WriteHeader(statusCode)
		_, _ = io.WriteString(w, body)
	}
}

func abortConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func cancelInstance(ctx context.Context, t *testing.T, api datasource.API) datasource.Result {
	client, err := NewClient(api)
	require.NoError(t, err)
	return InstanceAPI{Client: client, RuntimePath: "/running"}.NewCancelFunc("")(ctx,
		[]datasource.Instance{{ID: "a/b?c"}})[0]
}

// The real engines cannot be made to drop a response, so this test uses a fake server.
func TestChangeIsSentOnceAndVerifiedAfterError(t *testing.T) {
	for name, testCase := range map[string]struct {
		handler         http.HandlerFunc
		isApplied       bool
		expectedOutcome datasource.Outcome
		expectedReason  string
	}{
		"accepted":                 {newStatusHandler(204, ""), true, datasource.OutcomeDone, ""},
		"no response, applied":     {abortConnection, true, datasource.OutcomeDone, "response was lost"},
		"no response, not applied": {abortConnection, false, datasource.OutcomeUnknown, "no response"},
		"proxy timeout":            {newStatusHandler(504, "<html>"), false, datasource.OutcomeUnknown, "504"},
		"500 for a deleted instance": {newStatusHandler(500, `{"message":"No job found"}`), true,
			datasource.OutcomeSkipped, "it has ended"},
		"404 for an existing instance": {newStatusHandler(404, `{"message":"does not exist"}`), false,
			datasource.OutcomeFailed, "does not exist"},
		"Flowable's error": {newStatusHandler(500,
			`{"message":"Internal server error","exception":"boom"}`), false, datasource.OutcomeFailed, "boom"},
		"redirected to a login page": {newStatusHandler(307, ""), false, datasource.OutcomeFailed, "307"},
	} {
		t.Run(name, func(t *testing.T) {
			var requestCount atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method == http.MethodDelete:
					requestCount.Add(1)
					testCase.handler(w, r)
				case r.URL.EscapedPath() != "/running/a%2Fb%3Fc", requestCount.Load() > 0 && testCase.isApplied:
					http.NotFound(w, r)
				default:
					newStatusHandler(200, "{}")(w, r)
				}
			}))
			defer server.Close()
			result := cancelInstance(t.Context(), t, datasource.API{URL: server.URL})
			require.Equal(t, testCase.expectedOutcome, result.Outcome)
			require.Contains(t, result.Reason, testCase.expectedReason)
			require.EqualValues(t, 1, requestCount.Load())
		})
	}
}

func TestLoginAndCertificate(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if password != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	api := datasource.API{URL: server.URL, User: "ops", Password: "s3cret"}
	require.Contains(t, cancelInstance(t.Context(), t, api).Reason, "certificate")

	api.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(api.CAFile,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.Contains(t, cancelInstance(t.Context(), t, api).Reason, "authentication failed (HTTP 401)")
	api.Password = "right"
	require.Equal(t, datasource.OutcomeDone, cancelInstance(t.Context(), t, api).Outcome)

	cancelledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	require.Equal(t, datasource.OutcomeSkipped, cancelInstance(cancelledCtx, t, api).Outcome)
}

func TestWriterIsUnavailableWithoutAPI(t *testing.T) {
	for api, expectedReason := range map[datasource.API]string{
		{}: "set the target's api", {URL: "https://engine", CAFile: "absent.pem"}: "api_ca_file",
	} {
		writer := NewWriter(api, "/engine-rest", nil)
		require.Nil(t, writer.Cancel.Apply)
		require.Contains(t, writer.DescribeUnsupported(datasource.OperationRecover), expectedReason)
	}
}
