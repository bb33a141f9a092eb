// Package webapi sends HTTP requests to an engine's API.
package webapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/tlsconfig"
)

const requestTimeout = time.Minute

// ErrNoResponse reports a request without a response. It is unknown whether the engine executed the request.
var ErrNoResponse = errors.New("no response from the engine")

// ErrUnreachable reports a request that was not sent because no connection was established.
var ErrUnreachable = errors.New("cannot reach the API")

// ErrLogin reports HTTP status 401. Sending the same credentials again could lock the account.
var ErrLogin = errors.New(
	"API authentication failed (HTTP 401): check api_user and its password; there is no retry")

// Client sends requests to one API. It follows no redirects, and net/http retries only GET requests.
type Client struct {
	api           datasource.API
	httpClient    *http.Client
	loginRejected atomic.Bool
}

// NewClient returns a client for api. It reads api.CAFile, and sends no request.
func NewClient(api datasource.API) (*Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	tlsConfig, err := tlsconfig.Load(api.CAFile)
	if err != nil {
		return nil, fmt.Errorf("read api_ca_file: %w", err)
	}
	transport.TLSClientConfig = tlsConfig
	api.URL = strings.TrimRight(api.URL, "/")
	return &Client{api: api, httpClient: &http.Client{
		Transport: transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Do sends one request to path, which is relative to the API's URL. The caller closes the response body.
// It returns ErrLogin for status 401, and every later call returns ErrLogin without sending a request.
func (c *Client) Do(
	ctx context.Context, method, path string, header http.Header, body []byte,
) (*http.Response, error) {
	if c.loginRejected.Load() {
		return nil, ErrLogin
	}
	var isConnected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { isConnected.Store(true) }}
	ctx = httptrace.WithClientTrace(ctx, trace)
	request, err := http.NewRequestWithContext(ctx, method, c.api.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if c.api.User != "" {
		request.SetBasicAuth(c.api.User, c.api.Password)
	}
	response, err := c.httpClient.Do(request)
	switch {
	case err != nil && isConnected.Load():
		return nil, fmt.Errorf("%w: %w", ErrNoResponse, err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	case response.StatusCode == http.StatusUnauthorized:
		c.loginRejected.Store(true)
		_ = response.Body.Close() // the body is not used
		return nil, ErrLogin
	}
	return response, nil
}
