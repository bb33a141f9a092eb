package inject

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"bpmtop/actions/inject/payload"
	"bpmtop/actions/inject/result"
	"bpmtop/actions/inject/script"
	"bpmtop/actions/inject/send"
	"bpmtop/actions/inject/template"
	"bpmtop/internal/wait"
)

// maxRetryDelay caps the exponential backoff of retries.
const maxRetryDelay = 2 * time.Second

// thread runs one conversation at a time. It has one branchState per fan-out branch.
type thread struct {
	run      *Run
	ctx      context.Context
	branches []*branchState
}

// branchState holds the buffers and connections of one fan-out branch.
type branchState struct {
	values        template.Values
	requests      []*script.Request // indexed by step
	conns         []*send.Conn      // indexed by step; steps with the same endpoint share a connection
	response      fasthttp.Response
	key           []byte
	redactSecrets func(string) string
}

func (r *Run) newThread(ctx context.Context) *thread {
	t := &thread{run: r, ctx: ctx}
	for branchIndex := range r.plan.computeMaxFanOut() {
		extractedValues := make([]string, r.plan.script.ExtractedCount)
		branch := &branchState{values: template.Values{Branch: branchIndex + 1, Extracted: extractedValues}}
		branch.redactSecrets = func(text string) string { return r.plan.script.RedactSecrets(text, &branch.values) }
		connByEndpoint := map[send.Endpoint]*send.Conn{}
		for _, step := range r.plan.script.Steps {
			if connByEndpoint[step.Endpoint] == nil {
				connByEndpoint[step.Endpoint] = send.NewConn(step.Endpoint, r.plan.spec.Timeout)
			}
			branch.requests = append(branch.requests, step.NewRequest())
			branch.conns = append(branch.conns, connByEndpoint[step.Endpoint])
		}
		t.branches = append(t.branches, branch)
	}
	return t
}

func (t *thread) Close() {
	for _, branch := range t.branches {
		for _, conn := range branch.conns {
			conn.Close()
		}
	}
}

// RunConversation sends the steps in order and stops at the first failure.
func (t *thread) RunConversation(conversationIndex int64, scheduledAt time.Time) {
	plan := t.run.plan
	for _, branch := range t.branches {
		plan.script.FillValues(&branch.values, plan.spec.Load.SequenceNumber(conversationIndex))
		branch.values.Now = scheduledAt
	}
	for stepIndex, step := range plan.script.Steps {
		if !wait.Sleep(t.ctx, step.Wait) {
			return
		}
		// The first request's latency is measured from its scheduled time, to avoid coordinated omission.
		scheduledAt = scheduledAt.Add(step.Wait)
		if stepIndex > 0 {
			scheduledAt = time.Now()
		}
		if !t.runStep(conversationIndex, stepIndex, scheduledAt) {
			return
		}
	}
}

func (t *thread) runStep(conversationIndex int64, stepIndex int, scheduledAt time.Time) bool {
	step := t.run.plan.script.Steps[stepIndex]
	if step.FanOut > 0 {
		return t.sendFanOut(conversationIndex, stepIndex, scheduledAt)
	}
	ok := t.sendRequest(t.branches[0], conversationIndex, stepIndex, scheduledAt)
	for _, extractor := range step.Extractors {
		for _, branch := range t.branches[1:] {
			branch.values.Extracted[extractor.Index] = t.branches[0].values.Extracted[extractor.Index]
		}
	}
	return ok
}

func (t *thread) sendFanOut(conversationIndex int64, stepIndex int, scheduledAt time.Time) bool {
	var (
		waitGroup sync.WaitGroup
		hasFailed atomic.Bool
	)
	for _, branch := range t.branches[:t.run.plan.script.Steps[stepIndex].FanOut] {
		waitGroup.Go(func() {
			if !t.sendRequest(branch, conversationIndex, stepIndex, scheduledAt) {
				hasFailed.Store(true)
			}
		})
	}
	waitGroup.Wait()
	return !hasFailed.Load()
}

// sendRequest sends one request and reports success. It retries only after a response that contains step.NoMatch.
func (t *thread) sendRequest(branch *branchState, conversationIndex int64, stepIndex int, scheduledAt time.Time) bool {
	step := t.run.plan.script.Steps[stepIndex]
	for attemptIndex, retryDelay := 0, step.RetryDelay; ; attemptIndex++ {
		branch.values.RequestID = newRequestID(conversationIndex, stepIndex, branch.values.Branch-1, attemptIndex)
		failure, blockedDuration, err := t.sendAttempt(branch, stepIndex)
		if err != nil {
			return false
		}
		record := result.Request{
			Step: stepIndex, IsFirst: stepIndex == 0 && attemptIndex == 0 && branch == t.branches[0],
			Latency: time.Since(scheduledAt) - blockedDuration, Redact: branch.redactSecrets,
		}
		record.Failure = branch.processResponse(step, failure)
		if record.Failure != nil && record.Failure.Kind == result.NoMatch {
			record.WillRetry = attemptIndex < step.Retries
		}
		t.run.recorder.RecordRequest(record)
		if record.Failure == nil && stepIndex == 0 && t.run.follower != nil {
			branch.key = t.run.plan.script.Follow.Key.Append(branch.key[:0], &branch.values)
			t.run.follower.AddKey(branch.key)
		}
		if !record.WillRetry || !wait.Sleep(t.ctx, retryDelay) {
			return record.Failure == nil
		}
		scheduledAt, retryDelay = time.Now(), max(retryDelay, min(2*retryDelay, maxRetryDelay))
	}
}

// sendAttempt sends the step's request once, through its credentialLock if it has one. blockedDuration is the lock
// wait time. If err is non-nil, the run is stopping, and the request was not sent and is not counted.
func (t *thread) sendAttempt(
	branch *branchState, stepIndex int,
) (failure *result.Failure, blockedDuration time.Duration, err error) {
	lock, isLocked := t.run.credentialLocks[stepIndex], false
	if lock != nil {
		isLocked, blockedDuration, err = lock.acquirePermit(t.ctx)
		if errors.Is(err, errCredentialLockTimeout) {
			branch.response.Reset()
			failure = &result.Failure{Kind: result.Transport, Code: "credential not verified", Example: err.Error()}
			return failure, 0, nil
		} else if err != nil {
			return nil, 0, err
		}
	}
	filledRequest := branch.requests[stepIndex].FillRequest(&branch.values)
	failure = branch.conns[stepIndex].SendRequest(t.ctx, filledRequest, &branch.response)
	if lock != nil && branch.isUnauthorized() {
		t.run.rejectCredentials()
	}
	if isLocked {
		lock.releasePermit(failure == nil || failure.Kind == result.HTTPStatus || failure.Kind == result.SOAPFault)
	}
	return failure, blockedDuration, nil
}

func (branch *branchState) isUnauthorized() bool {
	return branch.response.StatusCode() == fasthttp.StatusUnauthorized
}

// processResponse extracts the step's values from the response, and returns the request's failure, or nil.
func (branch *branchState) processResponse(step *script.Step, failure *result.Failure) *result.Failure {
	if failure == nil {
		failure = branch.extractValues(step.Extractors)
	}
	isRetryable := failure != nil && len(step.NoMatch) > 0 && !branch.isUnauthorized()
	if isRetryable && bytes.Contains(branch.response.Body(), step.NoMatch) {
		return &result.Failure{Kind: result.NoMatch, Code: "retries used up", Example: string(branch.response.Body())}
	}
	return failure
}

func (branch *branchState) extractValues(extractors []script.Extractor) *result.Failure {
	for _, extractor := range extractors {
		var fields []payload.Field
		responseBody, err := payload.Decode(string(bytes.TrimPrefix(branch.response.Body(), []byte("\ufeff"))))
		if err == nil {
			fields, err = payload.Find(responseBody, extractor.Path)
		}
		if err != nil {
			responseBody = err.Error()
		}
		if err != nil || len(fields) == 0 {
			return &result.Failure{Kind: result.NotInResponse, Code: extractor.Path, Example: responseBody}
		}
		branch.values.Extracted[extractor.Index] = fields[0].Value
	}
	return nil
}

func newRequestID(conversationIndex int64, stepIndex, branchIndex, attemptIndex int) [2]uint64 {
	return [2]uint64{uint64(conversationIndex), uint64(stepIndex)<<32 | uint64(branchIndex)<<16 | uint64(attemptIndex)}
}
