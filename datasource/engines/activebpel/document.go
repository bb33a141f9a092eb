package activebpel

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// stateDocument is the response to getProcessState. Its root activity is the process.
type stateDocument struct {
	XMLName xml.Name `xml:"processState"`
	activity
	Faulting []struct {
		Path string `xml:"locationPath,attr"`
	} `xml:"faultingActivity"`

	// faultText maps an activity path to the text of its last fault. See loadFaultText.
	faultText map[string]string
}

type activity struct {
	Path      string     `xml:"locationPath,attr"`
	State     string     `xml:"currentState,attr"`
	Fault     fault      `xml:"fault"`
	Variables []variable `xml:"variable"`
	Children  []activity `xml:"bpelObject"`
}

// fault is a BPEL fault. A state document serializes it in full once, and later references have only the ID.
type fault struct {
	ID        string `xml:"id,attr"`
	Name      string `xml:"name,attr"`
	Namespace string `xml:"namespaceURI,attr"`
	Data      string `xml:",innerxml"`
}

type variable struct {
	Name    string `xml:"name,attr"`
	HasData bool   `xml:"hasData,attr"`
	Data    string `xml:",innerxml"`
}

func (a *adminClient) getStateDocument(ctx context.Context, pid int64) (stateDocument, error) {
	return callForXML[stateDocument](ctx, a, "getProcessState", formatPIDElement(pid))
}

// getStateWithFaultText returns the state document of instance pid, with faultText set by loadFaultText.
func (a *adminClient) getStateWithFaultText(ctx context.Context, pid int64) (stateDocument, error) {
	doc, err := a.getStateDocument(ctx, pid)
	if err == nil {
		a.loadFaultText(ctx, pid, &doc)
	}
	return doc, err
}

// loadFaultText reads the log of instance pid into doc.faultText if a faulting activity has no fault data, because doc
// holds only a fault's name and data. A read error is stored as the text, so the item is still listed.
func (a *adminClient) loadFaultText(ctx context.Context, pid int64, doc *stateDocument) {
	paths := slices.DeleteFunc(doc.listFaultingPaths(), func(path string) bool {
		return doc.resolveFault(doc.findActivity(path)).extractText() != ""
	})
	if len(paths) == 0 {
		return
	}
	log, err := callOperation[string](ctx, a, "getProcessLog", formatPIDElement(pid))
	doc.faultText = parseFaultText(log)
	if err != nil {
		for _, path := range paths {
			doc.faultText[path] = "cannot read the process log: " + err.Error()
		}
	}
}

// callForXML calls operation and decodes the escaped XML in its response. A syntax error is returned as *soapFault.
func callForXML[T any](
	ctx context.Context, a *adminClient, operation string, children ...string,
) (document T, err error) {
	xmlText, err := callOperation[string](ctx, a, operation, children...)
	if err != nil {
		return document, err
	}
	decoder := xml.NewDecoder(strings.NewReader(xmlText))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&document); err != nil {
		return document, &soapFault{Reason: fmt.Sprintf("invalid XML in the response to %s (%v)", operation, err)}
	}
	return document, nil
}

// listDescendants yields the activity a and its descendants depth-first, each with its depth.
func (a activity) listDescendants() iter.Seq2[int, activity] {
	return func(yield func(int, activity) bool) { a.walkTree(0, yield) }
}

func (a activity) walkTree(depth int, yield func(int, activity) bool) bool {
	isStopped := func(child activity) bool { return !child.walkTree(depth+1, yield) }
	return yield(depth, a) && !slices.ContainsFunc(a.Children, isStopped)
}

func (d stateDocument) findActivity(path string) activity {
	for _, candidate := range d.listDescendants() {
		if candidate.Path == path {
			return candidate
		}
	}
	return activity{}
}

// listFaultingPaths returns the sorted paths of the activities that are in d.Faulting or in the state Faulting.
func (d stateDocument) listFaultingPaths() (paths []string) {
	for _, faultingActivity := range d.Faulting {
		paths = append(paths, faultingActivity.Path)
	}
	for _, descendant := range d.listDescendants() {
		if descendant.State == "Faulting" {
			paths = append(paths, descendant.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// listRunningInvokes returns the paths of the invoke activities that are in the state Executing.
func (d stateDocument) listRunningInvokes() (paths []string) {
	for _, descendant := range d.listDescendants() {
		activityType, _ := parseActivityPath(descendant.Path)
		if activityType == "invoke" && descendant.State == "Executing" {
			paths = append(paths, descendant.Path)
		}
	}
	return paths
}

func (d stateDocument) resolveFault(faultingActivity activity) fault {
	if faultingActivity.Fault.Name == "" && faultingActivity.Fault.ID != "" {
		for _, descendant := range d.listDescendants() {
			if descendant.Fault.ID == faultingActivity.Fault.ID && descendant.Fault.Name != "" {
				return descendant.Fault
			}
		}
	}
	return faultingActivity.Fault
}

// axisNamespace qualifies the names, such as stackTrace, that the engine's SOAP client gives to undeclared faults.
// They do not identify the fault.
const axisNamespace = "http://xml.apache.org/axis/"

// describeFault returns the name and the text of the fault of the activity at path.
func (d stateDocument) describeFault(path string) string {
	activityFault := d.resolveFault(d.findActivity(path))
	faultText := cmp.Or(activityFault.extractText(), d.faultText[path])
	if activityFault.Namespace == axisNamespace {
		return cmp.Or(faultText, "undeclared fault; its text is only in the process log (engine setting Logging)")
	}
	return strings.TrimSuffix(cmp.Or(activityFault.Name, "fault")+": "+faultText, ": ")
}

// extractText returns the character data of f.Data on one line.
func (f fault) extractText() string {
	var words []string
	for decoder := xml.NewDecoder(strings.NewReader(f.Data)); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return strings.Join(words, " ")
		}
		if charData, ok := token.(xml.CharData); ok {
			words = append(words, strings.Fields(string(charData))...)
		}
	}
}

var lastSegmentPattern = regexp.MustCompile(`([^/\[\]]+)(?:\[@name='([^']*)'\])?((?:\[[^\]]*\])*)$`)

// parseActivityPath returns "invoke" and "Charge" for the path /process/sequence/invoke[@name='Charge'].
func parseActivityPath(path string) (activityType, name string) {
	submatches := lastSegmentPattern.FindStringSubmatch(path)
	if submatches != nil {
		return submatches[1], cmp.Or(submatches[2], submatches[1]) + submatches[3]
	}
	return "", path
}
