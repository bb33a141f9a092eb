package fakeactivebpel

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Path is the URL path of the admin service.
const Path = "/active-bpel/services/ActiveBpelAdmin"

const (
	namespace = "http://schemas.active-endpoints.com/activebpeladmin/2007/01/activebpeladmin.xsd"
	// countLookahead is the maximum number of rows counted after a page.
	countLookahead = 500
	// asyncDelay is the delay before a resume or a termination is executed.
	asyncDelay = 5 * time.Millisecond
)

// errNoDetail results in HTTP 200 with an empty body, as getProcessDetail does for an unknown pid.
var errNoDetail = errors.New("no process detail")

type request struct {
	XMLName      xml.Name
	PID          int64  `xml:"pid"`
	CID          string `xml:"cid"`
	URL          string `xml:"endpointURL"`
	Path         string `xml:"locationPath"`
	VariablePath string `xml:"variablePath"`
	Filter       filter `xml:"filter"`
}

type filter struct {
	Offset       int    `xml:"listStart"`
	MaxRows      int    `xml:"maxReturn"`
	State        int    `xml:"processState"`
	StartedSince string `xml:"processCreateStart"`
	EndedSince   string `xml:"processCompleteStart"`
}

func buildEnvelope(body string) []byte {
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>`+
		`<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"`+
		` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">`+
		`<soapenv:Body>%s</soapenv:Body></soapenv:Envelope>`, body)
}

func (e *Engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	if e.options.User != "" && (user != e.options.User || password != e.options.Password) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if r.URL.Path != Path {
		http.NotFound(w, r)
		return
	}
	body, err := e.handleRequest(r)
	if errors.Is(err, errNoDetail) {
		return
	}
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	if err != nil {
		w.WriteHeader(http.StatusInternalServerError)
		body = "<soapenv:Fault><faultcode>soapenv:Server.userException</faultcode><faultstring>" +
			html.EscapeString(err.Error()) + "</faultstring></soapenv:Fault>"
	}
	_, _ = w.Write(buildEnvelope(body)) // fails only if the client has disconnected
}

func (e *Engine) handleRequest(r *http.Request) (string, error) {
	var envelope struct {
		Body struct {
			Request request `xml:",any"`
		}
	}
	err := xml.NewDecoder(r.Body).Decode(&envelope)
	input := envelope.Body.Request
	operation, hasSuffix := strings.CutSuffix(input.XMLName.Local, "Input")
	if err != nil || !hasSuffix || input.XMLName.Space != namespace || len(r.Header.Values("SOAPAction")) == 0 {
		return "", errors.New("invalid request: expected a SOAPAction header and an ActiveBpelAdmin input element")
	}
	if e.options.OnRequest != nil {
		e.options.OnRequest(operation)
	}
	if !strings.HasPrefix(operation, "get") {
		return "", e.handleWrite(operation, input)
	}
	if operation == "getProcessDetail" && e.Get(input.PID).ID == 0 {
		return "", errNoDetail
	}
	response, err := e.handleRead(operation, input)
	const responseFormat = `<%[1]sOutput xmlns="%s"><response>%s</response></%[1]sOutput>`
	return fmt.Sprintf(responseFormat, operation, namespace, response), err
}

func (e *Engine) handleWrite(operation string, input request) error {
	switch operation {
	case "addEngineListener", "removeEngineListener":
		e.setRegistered(registration{input.CID, input.URL}, operation == "addEngineListener")
	case "suspendProcess":
		e.Suspend(input.PID)
	case "resumeProcess":
		e.runAfter(asyncDelay, func() { e.Resume(input.PID) })
	case "terminateProcess":
		e.runAfter(asyncDelay, func() { e.terminateInstance(input.PID) })
	case "retryActivity", "completeActivity":
		if !e.stepActivity(input.PID, input.Path, operation == "retryActivity") {
			return errors.New("the activity is not faulting: " + input.Path)
		}
	default:
		return errors.New("no such operation: " + operation)
	}
	return nil
}

func (e *Engine) handleRead(operation string, input request) (string, error) {
	switch i := e.Get(input.PID); {
	case operation == "getProcessList":
		return e.formatProcessList(input.Filter), nil
	case i.ID == 0:
		return "", fmt.Errorf("no such process: %d", input.PID)
	case operation == "getProcessDetail":
		return i.formatRow(), nil
	case operation == "getProcessState":
		return html.EscapeString(i.formatStateDocument()), nil
	case operation == "getProcessLog":
		return html.EscapeString(i.formatLog(e.options.Zone)), nil
	case operation == "getVariableData" && input.VariablePath == "/process/variables/variable[@name='request']":
		return html.EscapeString(i.formatVariable()), nil
	}
	return "", errors.New("unknown operation, or unknown variable in operation " + operation)
}

// stateByFilterCode maps the processState codes of a filter to state codes.
var stateByFilterCode = map[int]int{1: Running, 2: Completed, 3: Faulted, 5: Suspended}

func (e *Engine) formatProcessList(f filter) string {
	startedSince, _ := time.Parse(time.RFC3339, f.StartedSince) // xsi:nil becomes the zero time
	endedSince, _ := time.Parse(time.RFC3339, f.EndedSince)
	e.mu.Lock()
	defer e.mu.Unlock()
	var matches []*Instance
	for id, i := range e.instances {
		i = cmp.Or(e.staleRows[id], i)
		isStateMatch := f.State == 0 || stateByFilterCode[f.State] == i.State
		if isStateMatch && !i.Started.Before(startedSince) && !i.Ended.Before(endedSince) {
			matches = append(matches, i)
		}
	}
	slices.SortFunc(matches, func(a, b *Instance) int {
		return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.ID, a.ID))
	})
	startIndex := min(f.Offset, len(matches))
	endIndex := min(startIndex+cmp.Or(f.MaxRows, countLookahead+1), len(matches))
	totalCount, isCountComplete := len(matches), len(matches) < endIndex+countLookahead
	if !isCountComplete {
		totalCount = (endIndex + countLookahead) / countLookahead * countLookahead
	}
	var rows strings.Builder
	for _, i := range matches[startIndex:endIndex] {
		rows.WriteString("<item>" + i.formatRow() + "</item>")
	}
	return fmt.Sprintf("<totalRowCount>%d</totalRowCount><completeRowCount>%t</completeRowCount>"+
		"<rowDetails>%s</rowDetails><empty>%t</empty>", totalCount, isCountComplete, &rows, startIndex == endIndex)
}

func (i Instance) formatRow() string {
	return fmt.Sprintf("%s%s<processId>%d</processId>%s<state>%d</state><stateReason>%d</stateReason>",
		formatTimeElement("ended", i.Ended), i.Process.formatQName("name"), i.ID,
		formatTimeElement("started", i.Started), i.State, i.Reason)
}

func formatTimeElement(name string, t time.Time) string {
	if t.IsZero() {
		return "<" + name + ` xsi:nil="true"/>`
	}
	return "<" + name + ">" + t.UTC().Format("2006-01-02T15:04:05.000Z") + "</" + name + ">"
}

func (p *Process) formatQName(name string) string {
	return fmt.Sprintf(`<%[1]s xmlns:ns1="%s">ns1:%s</%[1]s>`, name, html.EscapeString(p.Namespace), p.Name)
}
