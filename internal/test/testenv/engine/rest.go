package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// REST is a client for the JSON API at URL.
type REST struct{ URL string }

// Body is the JSON object that is sent as a request body.
type Body map[string]any

// Do sends a method request to path with body, if non-nil, and decodes the JSON response into responseBody, if non-nil.
func (r REST) Do(ctx context.Context, method, path string, body Body, responseBody any) error {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	return r.sendRequest(ctx, method, path, "application/json", &content, responseBody)
}

// MustDo calls Do with method, path, body and responseBody, and fails t on an error.
func (r REST) MustDo(t testing.TB, method, path string, body Body, responseBody any) {
	t.Helper()
	require.NoError(t, r.Do(t.Context(), method, path, body, responseBody))
}

// MustGet returns the decoded response to a GET of path, and fails t on an error.
func MustGet[T any](t testing.TB, r REST, path string) (responseBody T) {
	t.Helper()
	r.MustDo(t, http.MethodGet, path, nil, &responseBody)
	return responseBody
}

func (r REST) uploadModels(ctx context.Context, path, tenantField, tenant, bpmn string) error {
	var content bytes.Buffer
	form := multipart.NewWriter(&content) // writes to memory, which cannot fail
	if tenant != "" {
		_ = form.WriteField(tenantField, tenant)
	}
	file, _ := form.CreateFormFile("file", "models.bpmn")
	_, _ = io.WriteString(file, bpmn)
	_ = form.Close()
	return r.sendRequest(ctx, http.MethodPost, path, form.FormDataContentType(), &content, nil)
}

func (r REST) sendRequest(ctx context.Context, method, path, contentType string, content io.Reader, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, r.URL+path, content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, responseBody)
	case result == nil:
		return nil
	}
	return json.Unmarshal(responseBody, result)
}

// timestamp decodes RFC 3339, and Operaton's format, whose offset has no colon.
type timestamp struct{ time.Time }

func (s *timestamp) UnmarshalJSON(jsonText []byte) (err error) {
	s.Time, err = time.Parse(`"2006-01-02T15:04:05.000-0700"`, string(jsonText))
	if err == nil {
		return nil
	}
	return s.Time.UnmarshalJSON(jsonText)
}
