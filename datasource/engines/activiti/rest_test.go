package activiti

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"bpmtop/datasource"
)

func TestResponseSizeLimit(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, maxResponseSize+1))
	}))
	defer server.Close()
	client, err := NewClient(datasource.API{URL: server.URL})
	require.NoError(t, err)
	_, err = client.Get(t.Context(), "/job", new([]string))
	require.EqualError(t, err, "the response to /job is larger than 4 MiB, which is the limit")
	require.NoError(t, client.Send(t.Context(), http.MethodPost, "/job", nil),
		"a write succeeds regardless of the response size")
}
