package fakeactivebpel

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// These constants are the eventType codes of an engine event.
const (
	eventCreated = iota
	eventEnded
	eventSuspended
	eventResumed
	eventStarted
)

type registration struct{ contextID, url string }

var callbackClient = &http.Client{
	Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Second},
}

// Listeners returns the URLs of the registered listeners.
func (e *Engine) Listeners() (urls []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for r := range e.listeners {
		urls = append(urls, r.url)
	}
	return urls
}

// RemoveListeners removes all registrations, as an engine restart does.
func (e *Engine) RemoveListeners() {
	e.mu.Lock()
	defer e.mu.Unlock()
	clear(e.listeners)
}

func (e *Engine) setRegistered(r registration, isRegistered bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if isRegistered {
		e.listeners[r] = true
	} else {
		delete(e.listeners, r)
	}
}

// publishEvents sends events to every listener synchronously, as the engine does on the instance's thread.
func (e *Engine) publishEvents(i Instance, eventTypes ...int) {
	for _, eventType := range eventTypes {
		e.mu.Lock()
		listeners := slices.Collect(maps.Keys(e.listeners))
		e.mu.Unlock()
		for _, r := range listeners {
			if shouldSuspend, ok := r.sendEvent(i, eventType); !ok {
				e.setRegistered(r, false)
			} else if shouldSuspend {
				e.Suspend(i.ID)
			}
		}
	}
}

func (r registration) sendEvent(i Instance, eventType int) (shouldSuspend, ok bool) {
	if strings.HasSuffix(r.url, "BpelEventHandler") { // the engine would use the legacy RPC format
		return false, false
	}
	body := fmt.Sprintf(`<AesEngineEventHandlerInput`+
		` xmlns="http://schemas.active-endpoints.com/eventhandler/2007/01/eventhandler.xsd">`+
		`<contextId>%s</contextId><processId>%d</processId><eventType>%d</eventType>%s%s</AesEngineEventHandlerInput>`,
		r.contextID, i.ID, eventType, i.Process.formatQName("processName"), formatTimeElement("timestamp", time.Now()))
	response, err := callbackClient.Post(r.url, "text/xml; charset=utf-8", bytes.NewReader(buildEnvelope(body)))
	if err != nil {
		return false, false
	}
	defer response.Body.Close()
	var output struct {
		Suspend *bool `xml:"Body>AesEngineEventHandlerOutput>response"`
	}
	err = xml.NewDecoder(response.Body).Decode(&output)
	ok = response.StatusCode == http.StatusOK && err == nil && output.Suspend != nil
	return ok && *output.Suspend, ok
}
