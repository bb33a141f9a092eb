// Package digest aggregates an interval's events and alerts in bounded memory, and formats them as text and JSON.
package digest

import (
	"time"

	"bpmtop/datasource"
)

// Version is the version of the JSON encoding, which is also the outbox's file format.
const Version = 1

// Digest is the summary of one interval. docs/watch.md describes its JSON encoding.
type Digest struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Target  string    `json:"target"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	// Text is the headline. It contains no text from the engine, so it is safe to display in a chat service.
	Text       string                       `json:"text"`
	EventCount int                          `json:"events"`
	Counts     map[datasource.EventKind]int `json:"counts"`
	Groups     []Group                      `json:"groups"`
	Alerts     []Alert                      `json:"alerts"`
	Notes      []string                     `json:"notes,omitempty"`
	Dropped    Dropped                      `json:"dropped,omitzero"`
}

// Group aggregates the events with the same kind, process and detail.
type Group struct {
	Kind    datasource.EventKind `json:"kind"`
	Process string               `json:"process"`
	Detail  string               `json:"detail,omitempty"`
	// IsOverflow marks the overflow group of a kind that has reached maxGroupsPerKind.
	IsOverflow    bool      `json:"other,omitempty"`
	Count         int       `json:"count"`
	FirstTime     time.Time `json:"first"`
	LastTime      time.Time `json:"last"`
	InstanceIDs   []string  `json:"instance_ids"`
	ItemIDs       []string  `json:"item_ids,omitempty"`
	UnlistedCount int       `json:"unlisted,omitempty"` // the number of events whose ids are omitted
}

// Alert records that a rule started or stopped firing.
type Alert struct {
	Rule     string    `json:"rule"`
	State    string    `json:"state"`
	Severity string    `json:"severity"`
	Time     time.Time `json:"at"`
	Message  string    `json:"message"`
}

// These constants are the values of Alert.State.
const (
	Firing   = "firing"
	Resolved = "resolved"
)

// Dropped counts the digests, events and alerts that preceded a digest and will never be delivered.
type Dropped struct {
	Digests int `json:"digests"`
	Events  int `json:"events"`
	Alerts  int `json:"alerts"`
}

// Add returns the field-wise sum of d and other.
func (d Dropped) Add(other Dropped) Dropped {
	return Dropped{Digests: d.Digests + other.Digests, Events: d.Events + other.Events, Alerts: d.Alerts + other.Alerts}
}

// CountAsDropped returns the counts to report if d is dropped, including d.Dropped.
func (d Digest) CountAsDropped() Dropped {
	return d.Dropped.Add(Dropped{Digests: 1, Events: d.EventCount, Alerts: len(d.Alerts)})
}
