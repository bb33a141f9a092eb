package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"bpmtop/actions/inject/payload"
	"bpmtop/actions/inject/scenario"
	"bpmtop/actions/inject/send"
	"bpmtop/actions/inject/soap"
	"bpmtop/actions/inject/template"
	"bpmtop/internal/limitio"
)

const (
	maxBodyBytes      = 16 * limitio.MiB
	defaultRetries    = 10
	defaultRetryDelay = 50 * time.Millisecond
)

// Step holds the compiled templates and the retry settings of one HTTP request.
type Step struct {
	Name     string
	Origin   Origin
	Endpoint send.Endpoint

	Wait       time.Duration
	FanOut     int
	Extractors []Extractor
	NoMatch    []byte
	Retries    int
	RetryDelay time.Duration

	method        string
	requestTarget *template.Template // path and query
	headers       []headerTemplate
	body          *template.Template
	hasMessageID  bool
}

// Extractor selects a value to extract from the response.
type Extractor struct {
	Name, Path string
	Index      int // index into template.Values.Extracted
}

type headerTemplate struct {
	name  string
	value *template.Template
}

func (c *compiler) compileStep(s scenario.Step) (*Step, error) {
	step := &Step{
		Name: s.Name, Wait: time.Duration(s.Wait), FanOut: s.FanOut, NoMatch: []byte(s.NoMatch),
		Retries:    *cmp.Or(s.Retries, new(defaultRetries)),
		RetryDelay: cmp.Or(time.Duration(s.RetryDelay), defaultRetryDelay),
	}
	c.scope.FanOut = s.FanOut
	defaultHeaders, err := c.compileBody(step, s)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.compileURL(step, s.URL), c.compileHeaders(step, s, defaultHeaders)); err != nil {
		return nil, err
	}
	step.method = strings.ToUpper(s.Method)
	if step.method == "" && s.Body+s.BodyFile == "" {
		step.method = http.MethodGet
	}
	step.method = cmp.Or(step.method, http.MethodPost)
	if !httpguts.ValidHeaderFieldName(step.method) {
		return nil, fmt.Errorf("method %q is not a valid HTTP method", s.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Extract)) {
		if err := payload.CheckPath(s.Extract[name]); err != nil {
			return nil, fmt.Errorf("take %s: %w", name, err)
		}
		step.Extractors = append(step.Extractors, Extractor{name, s.Extract[name], c.scope.DeclareExtracted(name)})
	}
	return step, nil
}

// compileBody sets step.body and returns the default headers for its format.
func (c *compiler) compileBody(step *Step, s scenario.Step) (map[string]string, error) {
	bodyText, sourceName, err := readBody(s)
	if err != nil {
		return nil, err
	}
	// Parse the unedited text first, so that error positions refer to the user's input.
	if _, err := template.Parse(sourceName, bodyText, template.Plain, c.scope); err != nil {
		return nil, err
	}
	if bodyText, err = c.substituter.SubstituteFields(bodyText, s.Vary); err != nil {
		return nil, err
	}
	message, err := soap.Prepare(bodyText, c.buildSOAPOptions(s))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sourceName, err)
	}
	format, defaultHeaders := detectFormat(message.Body, lookupHeader(s.Headers, "Content-Type"))
	if message.Version != "" || s.SOAPAction != "" {
		defaultHeaders = soap.BuildHTTPHeaders(message.Version, strings.Trim(s.SOAPAction, `"`))
	}
	c.hasXML = c.hasXML || format == template.XML
	step.hasMessageID = message.HasMessageID
	step.body, err = template.Parse(sourceName, message.Body, format, c.scope)
	return defaultHeaders, err
}

func readBody(s scenario.Step) (bodyText, sourceName string, err error) {
	if s.BodyFile == "" {
		return s.Body, "body", nil
	}
	fileContent, err := limitio.ReadTextFile(s.BodyFile, maxBodyBytes)
	if err != nil {
		return "", "", err
	}
	if bodyText, err = payload.Decode(string(fileContent)); err != nil {
		err = fmt.Errorf("%s: %w", s.BodyFile, err)
	}
	return bodyText, s.BodyFile, err
}

func (c *compiler) buildSOAPOptions(s scenario.Step) soap.Options {
	options := soap.Options{
		Version: s.SOAP, Addressing: scenario.AddressingVersions[s.Addressing],
		To: template.EscapeXML(s.URL), ReplyTo: template.EscapeXML(s.ReplyTo),
		Action: template.EscapeXML(strings.Trim(s.SOAPAction, `"`)),
	}
	auth := c.scenario.Auth
	if auth.Type == scenario.UsernameToken && s.Preset == "" {
		options.User = template.Quote(template.EscapeXML(auth.User))
	}
	return options
}

// detectFormat returns the template format and default headers, based on contentType or the prefix of body.
func detectFormat(body, contentType string) (template.Format, map[string]string) {
	newContentTypeHeader := func(mediaType string) map[string]string {
		return map[string]string{"Content-Type": mediaType}
	}
	contentType = strings.ToLower(contentType)
	switch {
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return template.URL, nil
	case strings.Contains(contentType, "json") || payload.IsJSON(body):
		return template.JSON, newContentTypeHeader("application/json")
	case strings.Contains(contentType, "xml") || payload.IsXML(body):
		return template.XML, newContentTypeHeader("application/xml; charset=utf-8")
	case body == "":
		return template.Plain, nil
	}
	return template.Plain, newContentTypeHeader("text/plain; charset=utf-8")
}

func lookupHeader(headers map[string]string, name string) string {
	for key, headerValue := range headers {
		if strings.EqualFold(key, name) {
			return headerValue
		}
	}
	return ""
}

// buildBaseHeaders returns the headers sent with every request. Previews omit them.
func (s *Step) buildBaseHeaders() map[string]string {
	return map[string]string{"User-Agent": "bpmtop", "Host": s.Origin.Host}
}

var errFramingHeader = errors.New("value is computed from the body: remove the header")

func (c *compiler) compileHeaders(step *Step, s scenario.Step, defaultHeaders map[string]string) error {
	mergedHeaders := step.buildBaseHeaders()
	maps.Copy(mergedHeaders, defaultHeaders)
	authorization := c.buildAuthorization(step.Origin)
	if authorization != "" {
		mergedHeaders["Authorization"] = authorization
	}
	maps.DeleteFunc(mergedHeaders, func(name, _ string) bool { return lookupHeader(s.Headers, name) != "" })
	maps.Copy(mergedHeaders, s.Headers)
	for _, name := range slices.Sorted(maps.Keys(mergedHeaders)) {
		if err := checkHeader(name, mergedHeaders[name]); err != nil {
			return fmt.Errorf("header %.40q: %w", name, err)
		}
		valueTemplate, err := template.Parse("header "+name, mergedHeaders[name], template.Header, c.scope)
		if err != nil {
			return err
		}
		words := strings.Fields(mergedHeaders[name])
		if scenario.IsSecretHeader(name) && valueTemplate.IsConstant() && len(words) > 0 {
			c.scope.Secrets = append(c.scope.Secrets, words[len(words)-1])
		}
		step.headers = append(step.headers, headerTemplate{name, valueTemplate})
	}
	return nil
}

func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("invalid header name")
	case !httpguts.ValidHeaderFieldValue(value):
		return errors.New("value contains a line break or a control character")
	case strings.EqualFold(name, "Content-Length"), strings.EqualFold(name, "Transfer-Encoding"):
		return errFramingHeader
	}
	return nil
}
