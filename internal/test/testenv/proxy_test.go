package testenv

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProxyDropsConnectionAfterMessageCount(t *testing.T) {
	var requestCount atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }))
	defer server.Close()
	proxy := StartProxy(t, server.Listener.Addr().String())
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	sendRequest := func(path string) error {
		response, err := client.Get("http://" + proxy.Address + path)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	// The request and the response are one message each.
	for messageCount, expectedErr := range []error{io.EOF, io.EOF, nil} {
		proxy.DropAfter("/trigger", messageCount)
		require.NoError(t, sendRequest("/other"))
		requestCount.Store(0)
		require.ErrorIs(t, sendRequest("/trigger"), expectedErr)
		require.EqualValues(t, min(messageCount, 1), requestCount.Load())
	}
	require.Error(t, sendRequest("/other"))
	proxy.Resume()
	require.NoError(t, sendRequest("/trigger"))
}
