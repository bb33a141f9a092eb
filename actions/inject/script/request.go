package script

import (
	"fmt"
	"strings"

	"github.com/valyala/fasthttp"

	"bpmtop/actions/inject/scenario"
	"bpmtop/actions/inject/template"
)

// Request is a per-goroutine copy of a step's HTTP request. FillRequest reuses its buffers.
type Request struct {
	step                   *Step
	httpRequest            fasthttp.Request
	textBuffer, bodyBuffer []byte
}

// NewRequest returns a Request with the method and the constant headers set.
func (s *Step) NewRequest() *Request {
	r := &Request{step: s}
	r.httpRequest.Header.DisableNormalizing() // some servers match SOAPAction case-sensitively
	r.httpRequest.Header.SetNoDefaultContentType(true)
	r.httpRequest.Header.SetMethod(s.method)
	for _, header := range s.headers {
		if header.value.IsConstant() {
			r.httpRequest.Header.Set(header.name, header.value.Render(nil))
		}
	}
	return r
}

// FillRequest renders the URL, headers and body with values. The result is valid until the next call.
func (r *Request) FillRequest(values *template.Values) *fasthttp.Request {
	r.textBuffer = r.step.requestTarget.Append(r.textBuffer[:0], values)
	r.httpRequest.Header.SetRequestURIBytes(r.textBuffer)
	for _, header := range r.step.headers {
		if header.value.IsConstant() {
			continue
		}
		if strings.EqualFold(header.name, fasthttp.HeaderCookie) { // SetBytesV would append to the previous cookies
			r.httpRequest.Header.DelAllCookies()
		}
		r.textBuffer = header.value.Append(r.textBuffer[:0], values)
		r.httpRequest.Header.SetBytesV(header.name, r.textBuffer)
	}
	r.bodyBuffer = r.step.body.Append(r.bodyBuffer[:0], values)
	r.httpRequest.SetBodyRaw(r.bodyBuffer)
	return &r.httpRequest
}

// FormatPreview formats the request for display. values must be set by Script.FillRedactedValues, to redact secrets.
func (s *Step) FormatPreview(values *template.Values) string {
	var preview strings.Builder
	fmt.Fprintf(&preview, "%s %s%s\n", s.method, s.Origin, redactPasswords(s.requestTarget.Render(values)))
	for _, header := range s.headers {
		switch headerValue := header.value.Render(values); {
		case scenario.IsSecretHeader(header.name):
			fmt.Fprintf(&preview, "%s: %s\n", header.name, template.Redacted)
		case s.buildBaseHeaders()[header.name] != headerValue || headerValue == "":
			fmt.Fprintf(&preview, "%s: %s\n", header.name, headerValue)
		}
	}
	return strings.TrimSpace(preview.String() + "\n" + redactPasswords(s.body.Render(values)))
}
