package demo

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"net/http"
	"strings"
	"unicode/utf8"

	"bpmtop/actions/inject/payload"
	"bpmtop/internal/demo/bpel"
)

const (
	maxBodyBytes    = 1 << 20
	maxKeyLength    = 100 // width of the business index column
	soap11Namespace = "http://schemas.xmlsoap.org/soap/envelope/"
	// initiateOperation starts an instance. A service's callback operation resumes one.
	initiateOperation = "initiate"
)

func buildServicePath(service string) string { return "/orabpel/shop/" + service + "/1.0" }

// requestEnvelope is an envelope whose Body contains <OPERATION><key>…</key></OPERATION>, in any namespace.
type requestEnvelope struct {
	XMLName xml.Name `xml:"Envelope"`
	Body    struct {
		Operation struct {
			XMLName xml.Name
			Key     string `xml:"key"`
		} `xml:",any"`
	}
}

// badRequestError is an invalid request, reported as a Client fault.
type badRequestError string

func (e badRequestError) Error() string { return string(e) }

func readRequest(w http.ResponseWriter, r *http.Request) (operation, key string, err error) {
	var envelope requestEnvelope
	err = payload.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&envelope)
	operation, key = envelope.Body.Operation.XMLName.Local, strings.TrimSpace(envelope.Body.Operation.Key)
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isTooLarge:
		return "", "", badRequestError(fmt.Sprintf("request body exceeds %d bytes", maxBodyBytes))
	case err != nil:
		return "", "", badRequestError("request is not a SOAP envelope: " + err.Error())
	case envelope.XMLName.Space != soap11Namespace:
		return "", "", badRequestError("BPEL 10g supports only SOAP 1.1")
	case key == "" || utf8.RuneCountInString(key) > maxKeyLength:
		message := fmt.Sprintf("the operation element requires a <key> of 1 to %d characters", maxKeyLength)
		return "", "", badRequestError(message)
	}
	return operation, key, nil
}

func (d *Demo) serveSOAP(w http.ResponseWriter, r *http.Request, service *bpel.Process) {
	var instanceID int64
	operation, key, err := readRequest(w, r)
	switch {
	case err != nil:
	case operation == initiateOperation:
		err = d.callEngine(func(e *bpel.Engine) (err error) { instanceID, err = e.Start(service, key); return err })
	case operation == service.Callback && operation != "":
		err = d.callEngine(func(e *bpel.Engine) (err error) {
			instanceID, err = e.Correlate(service.Name, key)
			return err
		})
	default:
		err = badRequestError(fmt.Sprintf("%s has no operation %.50q: start it with %s",
			service.Name, operation, initiateOperation))
	}
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	body := fmt.Sprintf(`<accepted xmlns="urn:bpmtop:demo"><instance>%d</instance></accepted>`, instanceID)
	if err != nil {
		w.WriteHeader(http.StatusInternalServerError)
		body = fmt.Sprintf(`<env:Fault xmlns:bpws="http://schemas.xmlsoap.org/ws/2003/03/business-process/" `+
			`xmlns:demo="urn:bpmtop:demo"><faultcode>%s</faultcode><faultstring>%s</faultstring></env:Fault>`,
			getFaultCode(err), html.EscapeString(err.Error()))
	}
	fmt.Fprintf(w, `<env:Envelope xmlns:env=%q><env:Body>%s</env:Body></env:Envelope>`, soap11Namespace, body)
}

const noReceiverFault = "noMatchingReceive"

func getFaultCode(err error) string {
	_, isBadRequest := errors.AsType[badRequestError](err)
	switch {
	case isBadRequest:
		return "env:Client"
	case errors.Is(err, bpel.ErrConflict):
		return "bpws:conflictingReceive"
	case errors.Is(err, bpel.ErrNoReceiver):
		return "demo:" + noReceiverFault
	default:
		return "env:Server"
	}
}
