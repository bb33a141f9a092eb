package soap

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const addressingNamespace = "http://www.w3.org/2005/08/addressing"

func buildEnvelope(version, content string) string {
	return `<x9:Envelope xmlns:x9="` + namespaces[version] + `">` + content + `</x9:Envelope>`
}

func TestFindFaultMatchesOnlyBodyFaults(t *testing.T) {
	soap11Fault := buildEnvelope(V11, `<x9:Header><x9:Body/></x9:Header><x9:Body><x9:Fault>`+
		`<faultcode> b:conflictingReceive </faultcode><faultstring>twice</faultstring></x9:Fault></x9:Body>`)
	soap12Fault := buildEnvelope(V12, `<x9:Body><x9:Fault><x9:Code><x9:Value>x9:Sender</x9:Value>`+
		`<x9:Subcode><x9:Value>a:Bad</x9:Value></x9:Subcode></x9:Code>`+
		`<x9:Reason><x9:Text>no</x9:Text></x9:Reason></x9:Fault></x9:Body>`)
	truncatedFault := "<?xml version='1.0' encoding='ISO-8859-1'?><Envelope xmlns='" + namespaces[V11] + "'>" +
		"<Body><Fault><faultstring>\xfc</faultstring>"
	for response, expected := range map[string]*Fault{
		soap11Fault:    {"conflictingReceive", "twice"},
		soap12Fault:    {"Sender/Bad", "no"},
		truncatedFault: {"no code", "?"},
		buildEnvelope(V11, `<x9:Body><r><x9:Fault/>Fault</r></x9:Body>`):   nil,
		buildEnvelope(V11, `<x9:Body><a:Fault xmlns:a="app"/></x9:Body>`):  nil,
		buildEnvelope(V11, `<x9:Header><x9:Fault/></x9:Header><x9:Body/>`): nil,
		buildEnvelope(V11, `<x9:Body><!-- <x9:Fault> --></x9:Body>`):       nil,
		`{"Fault":"<Fault>"}`: nil,
	} {
		assert.Equal(t, expected, FindFault([]byte(response)), response)
	}
}

func TestHeadersAreAddedToAnyEnvelope(t *testing.T) {
	options := Options{
		Addressing: addressingNamespace, To: "http://to", Action: "go", ReplyTo: "http://back", User: "ann",
	}
	for _, body := range []string{
		`<?xml version="1.0"?><order>{{key}}</order>`,
		buildEnvelope(V12, `<x9:Body><order>{{key}}</order></x9:Body>`),
		buildEnvelope(V11, `<x9:Header/><x9:Body><order>{{key}}</order></x9:Body>`),
		buildEnvelope(V11, `<x9:Header><MessageID xmlns="`+addressingNamespace+`">old</MessageID></x9:Header>`+
			`<x9:Body><order>{{key}}</order></x9:Body>`),
	} {
		message, err := Prepare(body, options)
		require.NoError(t, err)
		var decodedEnvelope struct {
			IDs      []string `xml:"Header>MessageID"`
			ReplyTo  string   `xml:"Header>ReplyTo>Address"`
			Password string   `xml:"Header>Security>UsernameToken>Password"`
			Order    string   `xml:"Body>order"`
		}
		require.NoError(t, xml.Unmarshal([]byte(message.Body), &decodedEnvelope), message.Body)
		assert.Equal(t, []string{"{{message_id}}"}, decodedEnvelope.IDs, message.Body)
		assert.Equal(t, "http://back {{password}} {{key}}",
			strings.Join([]string{decodedEnvelope.ReplyTo, decodedEnvelope.Password, decodedEnvelope.Order}, " "))
		assert.True(t, message.HasMessageID)
	}
}

func TestPrepareReplacesMessageIDAndRemovesTracking(t *testing.T) {
	buildCapturedEnvelope := func(id, trackingHeader string) string {
		return buildEnvelope(V11, `<x9:Header xmlns:w="`+addressingNamespace+`"><w:MessageID>`+id+`</w:MessageID>`+
			`<w:ReplyTo><w:Address>a</w:Address>`+trackingHeader+`</w:ReplyTo></x9:Header>`+
			`<x9:Body><MessageID>mine</MessageID></x9:Body>`)
	}
	capturedEnvelope := buildCapturedEnvelope("urn:1", `<i:tracking.ecid xmlns:i="i">e</i:tracking.ecid>`)
	message, err := Prepare(capturedEnvelope, Options{})
	require.NoError(t, err)
	assert.Equal(t, Message{buildCapturedEnvelope("{{message_id}}", ""), V11, true}, message)
}

func TestVersionMismatchIsRejected(t *testing.T) {
	_, err := Prepare(buildEnvelope(V11, "<x9:Body/>"), Options{Version: V12})
	assert.ErrorContains(t, err, "is a SOAP 1.1 envelope")
}
