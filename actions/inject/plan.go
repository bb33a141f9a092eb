package inject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"bpmtop/actions"
	"bpmtop/actions/inject/pace"
	"bpmtop/actions/inject/script"
	"bpmtop/actions/inject/template"
	"bpmtop/datasource"
)

// DefaultTimeout and DefaultFollowTimeout apply when Spec.Timeout and Spec.FollowTimeout are zero.
const (
	DefaultTimeout       = 30 * time.Second
	DefaultFollowTimeout = 10 * time.Second
)

// Spec holds all parameters of a run.
type Spec struct {
	Name     string // scenario name, recorded in the journal
	Scenario Scenario
	Guards   Guards
	API      datasource.API // the target's REST API, used by presets
	Load     pace.Load
	// Timeout is the maximum duration of one request.
	Timeout time.Duration
	// FollowTimeout is the duration without a change in the instance counts after which polling stops.
	FollowTimeout time.Duration
}

// Plan is a validated run that has not started. It can be started only once, because its ID determines the keys.
type Plan struct {
	spec              Spec
	script            *script.Script
	conversationCount int64
	// isLimitedByData is true if the data file has too few rows for the requested load.
	isLimitedByData bool
	executors       []*actions.Executor
	isStarted       atomic.Bool
}

// Prepare reads the scenario's files and validates spec. It sends no requests.
func Prepare(ctx context.Context, spec Spec) (*Plan, error) {
	var err error
	if spec.Load, err = spec.Load.Normalize(); err != nil {
		return nil, err
	}
	if spec.Timeout < 0 || spec.FollowTimeout < 0 {
		return nil, fmt.Errorf("--timeout (%s) and --wait (%s) cannot be negative", spec.Timeout, spec.FollowTimeout)
	}
	spec.Timeout = cmp.Or(spec.Timeout, DefaultTimeout)
	spec.FollowTimeout = cmp.Or(spec.FollowTimeout, DefaultFollowTimeout)
	p := &Plan{spec: spec, conversationCount: spec.Load.Count()}
	if p.script, err = script.Compile(spec.Scenario, spec.API); err != nil {
		return nil, err
	}
	connectionCount := spec.Load.ThreadCount() * p.computeMaxFanOut()
	if connectionCount > pace.MaxThreads {
		return nil, fmt.Errorf("%d threads with a fan-out of %d exceed the limit of %d connections: reduce --threads",
			spec.Load.ThreadCount(), p.computeMaxFanOut(), pace.MaxThreads)
	}
	if spec.Scenario.Follow != "" && p.script.Follow.Key == nil {
		return nil, errors.New("follow is set but there is no key to follow: " +
			"add {{key}} to the first request, or set vary or follow_value")
	}
	rowCount := int64(len(p.script.Rows))
	if rowCount > 0 && !spec.Scenario.RepeatData {
		exceedsRowCount := func(localIndex int) bool { return spec.Load.SequenceNumber(int64(localIndex)) >= rowCount }
		countWithData := int64(sort.Search(int(min(p.conversationCount, 1<<31-1)), exceedsRowCount))
		p.isLimitedByData = countWithData < p.conversationCount
		p.conversationCount = countWithData
	}
	p.selectExecutors(ctx)
	return p, nil
}

// computeMaxFanOut returns the maximum number of concurrent requests in one conversation.
func (p *Plan) computeMaxFanOut() int {
	fanOut := 1
	for _, step := range p.script.Steps {
		fanOut = max(fanOut, step.FanOut)
	}
	return fanOut
}

// ID returns the run ID, which is the prefix of its keys.
func (p *Plan) ID() string { return p.script.Run.ID }

// IsFollowable reports whether the first request contains a key that can be looked up in an engine.
func (p *Plan) IsFollowable() bool { return p.script.Follow.Key != nil }

// listOrigins returns the distinct origins of the steps.
func (p *Plan) listOrigins() []script.Origin {
	var origins []script.Origin
	for _, step := range p.script.Steps {
		if !slices.Contains(origins, step.Origin) {
			origins = append(origins, step.Origin)
		}
	}
	return origins
}

// RequestCount returns the number of requests without failures or retries, or 0 if only the duration limits it.
func (p *Plan) RequestCount() int64 {
	if p.conversationCount == pace.Unbounded {
		return 0
	}
	var requestsPerConversation int64
	for _, step := range p.script.Steps {
		requestsPerConversation += int64(max(1, step.FanOut))
	}
	return requestsPerConversation * p.conversationCount
}

// Summary returns a one-line description of the request count, origins and load.
func (p *Plan) Summary() string {
	countText := humanize.Comma(p.RequestCount()) + " requests"
	switch {
	case p.conversationCount == pace.Unbounded:
		countText = "as many requests as it can"
	case p.RequestCount() == 1:
		countText = "1 request"
	case p.RequestCount() != p.conversationCount:
		countText += " in " + humanize.Comma(p.conversationCount) + " conversations"
	}
	loadText := p.spec.Load.String()
	if p.isLimitedByData {
		loadText += "; the data file has no more rows"
	}
	var originNames []string
	for _, origin := range p.listOrigins() {
		originNames = append(originNames, origin.String())
	}
	return fmt.Sprintf("%s to %s (%s)", countText, strings.Join(originNames, " and "), loadText)
}

// Preview formats the first maxRequests requests. Secrets are redacted, and extracted values appear as reply.NAME.
func (p *Plan) Preview(maxRequests int) []string {
	var previews []string
	values := template.Values{Now: time.Now(), Extracted: make([]string, p.script.ExtractedCount)}
	for conversationIndex := range p.conversationCount {
		p.script.FillRedactedValues(&values, p.spec.Load.SequenceNumber(conversationIndex))
		for i, step := range p.script.Steps {
			for branchIndex := range max(1, step.FanOut) {
				if len(previews) == maxRequests {
					return previews
				}
				values.Branch, values.RequestID = branchIndex+1, newRequestID(conversationIndex, i, branchIndex, 0)
				previews = append(previews, step.FormatPreview(&values))
			}
			for _, extractor := range step.Extractors {
				values.Extracted[extractor.Index] = "reply." + extractor.Name
			}
		}
	}
	return previews
}
