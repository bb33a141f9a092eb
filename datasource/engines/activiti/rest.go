package activiti

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"bpmtop/datasource"
	"bpmtop/datasource/webapi"
	"bpmtop/internal/limitio"
)

const maxResponseSize = 4 * limitio.MiB

// Client calls an engine's REST API.
type Client struct{ transport *webapi.Client }

// NewClient returns a client for api. It makes no request.
func NewClient(api datasource.API) (*Client, error) {
	transport, err := webapi.NewClient(api)
	return &Client{transport}, err
}

// JoinPath returns the path of resource id in collection, with id escaped.
func JoinPath(collection, id string) string { return collection + "/" + url.PathEscape(id) }

// Get decodes the resource at path into result, unless result is nil. For HTTP 404 it returns false and no error.
func (c *Client) Get(ctx context.Context, path string, result any) (found bool, err error) {
	responseBody, err := c.doRequest(ctx, http.MethodGet, path, nil)
	if responseErr, ok := errors.AsType[*httpError](err); ok && responseErr.statusCode == http.StatusNotFound {
		return false, nil
	}
	if err == nil && result != nil {
		if err := json.Unmarshal(responseBody, result); err != nil {
			return false, fmt.Errorf("the response to GET %s is not the expected JSON: %w", path, err)
		}
	}
	return err == nil, err
}

// Send sends one write request with method to path. It encodes body as JSON unless body is nil.
func (c *Client) Send(ctx context.Context, method, path string, body any) (err error) {
	var requestBody []byte
	if body != nil {
		requestBody, err = json.Marshal(body)
		if err != nil {
			return err
		}
	}
	_, err = c.doRequest(ctx, method, path, requestBody)
	return err
}

func (c *Client) doRequest(ctx context.Context, method, path string, requestBody []byte) ([]byte, error) {
	response, err := c.transport.Do(ctx, method, path,
		http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}}, requestBody)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	responseBody, err := limitio.ReadAll(response.Body, "the response to "+path, maxResponseSize)
	if method != http.MethodGet {
		err = nil // the status code alone determines whether a write succeeded
	}
	return responseBody, cmp.Or(parseHTTPError(response.StatusCode, responseBody), err)
}

// httpError is a response with a status code of 300 or above.
type httpError struct {
	statusCode int
	reason     string
}

func (e *httpError) Error() string {
	return fmt.Sprintf("the API returned HTTP %d: %s", e.statusCode, cmp.Or(e.reason, http.StatusText(e.statusCode)))
}

func parseHTTPError(status int, responseBody []byte) error {
	if status < http.StatusMultipleChoices {
		return nil
	}
	// Camunda returns the error text in the field message. Flowable returns it in exception, and a category in message.
	var body struct{ Message, Exception string }
	_ = json.Unmarshal(responseBody, &body) // a proxy's error page is HTML
	responseErr := &httpError{statusCode: status, reason: cmp.Or(body.Exception, body.Message)}
	if status > http.StatusInternalServerError || status == http.StatusInternalServerError && responseErr.reason == "" {
		return fmt.Errorf("%w: %w", webapi.ErrNoResponse, responseErr) // a proxy failed; the engine may have succeeded
	}
	return responseErr
}
