package activebpel

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"bpmtop/datasource"
)

func buildEnvelope(body string) []byte {
	return []byte(`<soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"` +
		` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">` +
		"<soap:Body>" + body + "</soap:Body></soap:Envelope>")
}

const soapContentType = "text/xml; charset=utf-8"

func formatElement(name, textContent string) string {
	var escapedText strings.Builder
	_ = xml.EscapeText(&escapedText, []byte(textContent)) // writing to a strings.Builder cannot fail
	return "<" + name + ">" + escapedText.String() + "</" + name + ">"
}

// soapMessage is a SOAP envelope whose body contains a fault, a T, or nothing.
type soapMessage[T any] struct {
	XMLName xml.Name `xml:"Envelope"`
	Body    struct {
		Fault   *soapFault
		Content T `xml:",any"`
	}
}

// soapFault is an error response of the engine.
type soapFault struct {
	Reason string `xml:"faultstring"`
	Info   string `xml:"detail>adminFaultElement>info"`
}

func (f *soapFault) Error() string {
	return "SOAP fault: " + collapseWhitespace(f.Reason+" "+f.Info)
}

func collapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

func decodeMessage[T any](reader io.Reader) (message soapMessage[T], err error) {
	err = xml.NewTokenDecoder(&nameResolver{decoder: xml.NewDecoder(reader)}).Decode(&message)
	return message, err
}

// qname is a process name as resolved by nameResolver: the namespace, a space and the local part.
type qname string

func (q qname) toProcess() datasource.Process {
	separatorIndex := strings.LastIndexByte(string(q), ' ')
	return datasource.Process{Domain: string(q[:max(separatorIndex, 0)]), Name: string(q[separatorIndex+1:])}
}

// nameResolver resolves the namespace prefix of a process name, which encoding/xml does not do for character data.
type nameResolver struct {
	decoder      *xml.Decoder
	elementStack []xml.StartElement
}

func (r *nameResolver) Token() (xml.Token, error) {
	token, err := r.decoder.RawToken()
	lastIndex := len(r.elementStack) - 1
	switch typedToken := token.(type) {
	case xml.StartElement:
		r.elementStack = append(r.elementStack, typedToken)
	case xml.EndElement:
		r.elementStack = r.elementStack[:max(lastIndex, 0)]
	case xml.CharData:
		if lastIndex >= 0 && slices.Contains([]string{"name", "processName"}, r.elementStack[lastIndex].Name.Local) {
			token = xml.CharData(r.resolveName(strings.TrimSpace(string(typedToken))))
		}
	}
	return token, err
}

func (r *nameResolver) resolveName(name string) string {
	prefix, localName, hasPrefix := strings.Cut(name, ":")
	declaration := xml.Name{Space: "xmlns", Local: prefix}
	if !hasPrefix {
		declaration, localName = xml.Name{Local: "xmlns"}, name
	}
	for _, scope := range slices.Backward(r.elementStack) {
		for _, attribute := range scope.Attr {
			if attribute.Name == declaration {
				return attribute.Value + " " + localName
			}
		}
	}
	return localName
}
