package soap

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"

	"bpmtop/actions/inject/payload"
)

// Fault is a SOAP 1.1 or 1.2 fault.
type Fault struct {
	// Code omits namespace prefixes, which may differ between responses.
	Code   string
	Reason string
}

type faultCode struct {
	Value   string
	Subcode *faultCode
}

var faultElementName = []byte("Fault")

// FindFault returns the fault in response, or nil. It matches only a Fault element that is in the envelope's
// namespace and is a direct child of Body.
func FindFault(response []byte) *Fault {
	if !bytes.Contains(response, faultElementName) {
		return nil
	}
	decoder := payload.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(response, []byte("?"))))
	envelope, ok := readNextChild(decoder)
	if !ok || envelope.Name.Local != "Envelope" {
		return nil
	}
	for _, name := range []string{"Body", "Fault"} {
		if !seekChild(decoder, xml.Name{Space: envelope.Name.Space, Local: name}) {
			return nil
		}
	}
	return readFault(decoder)
}

func readNextChild(decoder *xml.Decoder) (xml.StartElement, bool) {
	for {
		token, err := decoder.Token()
		if _, isEndElement := token.(xml.EndElement); isEndElement || err != nil {
			return xml.StartElement{}, false
		}
		if child, ok := token.(xml.StartElement); ok {
			return child, true
		}
	}
}

// seekChild advances decoder into the current element's child called name, and reports whether it exists.
func seekChild(decoder *xml.Decoder, name xml.Name) bool {
	for {
		child, ok := readNextChild(decoder)
		if !ok || child.Name == name {
			return ok
		}
		if decoder.Skip() != nil {
			return false
		}
	}
}

// readFault parses a Fault element from decoder. It ignores decoding errors, so a truncated fault is still reported.
func readFault(decoder *xml.Decoder) *Fault {
	var (
		code   faultCode
		reason struct{ Text string }
	)
	for child, ok := readNextChild(decoder); ok; child, ok = readNextChild(decoder) {
		switch child.Name.Local {
		case "faultcode":
			_ = decoder.DecodeElement(&code.Value, &child)
		case "Code":
			_ = decoder.DecodeElement(&code, &child)
		case "faultstring":
			_ = decoder.DecodeElement(&reason.Text, &child)
		case "Reason":
			_ = decoder.DecodeElement(&reason, &child)
		default:
			_ = decoder.Skip()
		}
	}
	var codeNames []string
	for c := &code; c != nil; c = c.Subcode {
		codeNames = append(codeNames, strings.TrimSpace(c.Value[strings.LastIndexByte(c.Value, ':')+1:]))
	}
	return &Fault{cmp.Or(strings.Join(codeNames, "/"), "no code"), reason.Text}
}
