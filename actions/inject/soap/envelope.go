// Package soap builds request envelopes and parses faults in responses.
package soap

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bpmtop/actions/inject/payload"
	"bpmtop/actions/inject/template"
)

// V11 and V12 identify the SOAP versions 1.1 and 1.2.
const (
	V11 = "1.1"
	V12 = "1.2"
)

var namespaces = map[string]string{
	V11: "http://schemas.xmlsoap.org/soap/envelope/",
	V12: "http://www.w3.org/2003/05/soap-envelope",
}

const (
	securityNamespace = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"
	passwordTextURI   = "http://docs.oasis-open.org/wss/2004/01/" +
		"oasis-200401-wss-username-token-profile-1.0#PasswordText"
)

func lookupVersion(namespace string) string {
	for version, knownNamespace := range namespaces {
		if knownNamespace == namespace {
			return version
		}
	}
	return ""
}

// Options configures Prepare. To, Action, ReplyTo and User are XML-escaped templates.
type Options struct {
	Version    string // version of the envelope added to a body that has none
	Addressing string // WS-Addressing namespace; if non-empty, its headers are added
	To, Action string
	ReplyTo    string
	User       string // if non-empty, a UsernameToken header with {{password}} is added
}

// Message holds the body template that Prepare returns, and its SOAP version.
type Message struct {
	Body    string
	Version string // empty if Body is not a SOAP envelope
	// HasMessageID is true if Body contains {{message_id}}.
	HasMessageID bool
}

// Prepare adds the envelope and headers that options specifies to body. In any envelope it replaces a literal
// MessageID with {{message_id}} and removes Oracle's tracking headers, which would merge all requests into one flow.
func Prepare(body string, options Options) (Message, error) {
	isEnvelopeRequired := options.Version+options.Addressing+options.User != ""
	elements, err := payload.ParseElements(template.Mask(body))
	if !payload.IsXML(body) || err == nil && len(elements) == 0 {
		err = errors.New("SOAP requires an XML body")
	}
	if err != nil {
		if isEnvelopeRequired {
			return Message{}, err
		}
		return Message{Body: body}, nil // malformed bodies are valid test input
	}
	root := elements[0]
	version := lookupVersion(root.Name.Space)
	switch {
	case version == "" && !isEnvelopeRequired:
		return Message{Body: body}, nil
	case version == "":
		return Prepare(fmt.Sprintf(`<soap:Envelope xmlns:soap="%s"><soap:Body>%s</soap:Body></soap:Envelope>`,
			namespaces[cmp.Or(options.Version, V11)], body[root.Outer.Start:root.Outer.End]), options)
	case options.Version != "" && options.Version != version:
		return Message{}, fmt.Errorf("the body is a SOAP %s envelope, not %s", version, options.Version)
	}
	header, capturedHeaders := findHeader(elements)
	var edits []payload.Edit
	newHeaders := options.formatHeaders()
	if newHeaders != "" && header != nil {
		edits = append(edits, header.PrependMarkup(newHeaders))
	} else if newHeaders != "" {
		tag := strings.TrimSuffix(root.Tag, root.Name.Local) + "Header"
		edits = append(edits, root.PrependMarkup("<"+tag+">"+newHeaders+"</"+tag+">"))
	}
	body = payload.ApplyEdits(body, append(edits, options.rewriteCapturedHeaders(body, capturedHeaders)...))
	return Message{body, version, strings.Contains(body, messageIDPlaceholder)}, nil
}

// findHeader returns an envelope's Header element and its descendants, or nil.
func findHeader(elements []payload.Element) (*payload.Element, []payload.Element) {
	if len(elements) < 2 || elements[1].Name.Local != "Header" {
		return nil, nil
	}
	descendants := elements[2:]
	endIndex := slices.IndexFunc(descendants, func(e payload.Element) bool { return e.Depth < 2 })
	if endIndex >= 0 {
		descendants = descendants[:endIndex]
	}
	return &elements[1], descendants
}

const messageIDPlaceholder = "{{message_id}}"

func (o Options) rewriteCapturedHeaders(body string, capturedHeaders []payload.Element) (edits []payload.Edit) {
	for _, element := range capturedHeaders {
		name := element.Name.Local
		isAddressingHeader := element.Depth == 2 && strings.HasSuffix(element.Name.Space, "/addressing")
		elementText := body[element.Outer.Start:element.Outer.End]
		hasPlaceholder := template.Mask(elementText) != elementText
		switch {
		case isAddressingHeader && o.generatesHeader(name),
			element.Name.Space == securityNamespace && name == "Security" && o.User != "",
			strings.HasPrefix(name, "tracking.") && !hasPlaceholder:
			edits = append(edits, payload.Edit{Span: element.Outer})
		case isAddressingHeader && name == "MessageID" && !hasPlaceholder:
			content := element.Content()
			edits = append(edits,
				payload.Edit{Span: content.Span, Text: content.Prefix + messageIDPlaceholder + content.Suffix})
		}
	}
	return edits
}

// generatesHeader reports whether formatHeaders writes the WS-Addressing header with this name.
func (o Options) generatesHeader(name string) bool {
	return o.Addressing != "" &&
		(name == "MessageID" || name == "To" ||
			name == "Action" && o.Action != "" || name == "ReplyTo" && o.ReplyTo != "")
}

func (o Options) formatHeaders() string {
	var headers strings.Builder
	writeHeader := func(name, innerXML string) {
		if o.generatesHeader(name) {
			fmt.Fprintf(&headers, `<wsa:%[1]s xmlns:wsa="%s">%s</wsa:%[1]s>`, name, o.Addressing, innerXML)
		}
	}
	writeHeader("MessageID", messageIDPlaceholder)
	writeHeader("To", o.To)
	writeHeader("Action", o.Action)
	writeHeader("ReplyTo", "<wsa:Address>"+o.ReplyTo+"</wsa:Address>")
	if o.User != "" {
		fmt.Fprintf(&headers, `<wsse:Security xmlns:wsse="%s"><wsse:UsernameToken><wsse:Username>%s</wsse:Username>`+
			`<wsse:Password Type="%s">{{password}}</wsse:Password></wsse:UsernameToken></wsse:Security>`,
			securityNamespace, o.User, passwordTextURI)
	}
	return headers.String()
}

// BuildHTTPHeaders returns the HTTP headers for a SOAP version and action.
func BuildHTTPHeaders(version, action string) map[string]string {
	quotedAction := `"` + action + `"`
	switch {
	case version != V12:
		return map[string]string{"Content-Type": "text/xml; charset=utf-8", "SOAPAction": quotedAction}
	case action == "":
		return map[string]string{"Content-Type": "application/soap+xml; charset=utf-8"}
	}
	return map[string]string{"Content-Type": "application/soap+xml; charset=utf-8; action=" + quotedAction}
}
