package config

import (
	"cmp"
	"fmt"
	"time"

	"bpmtop/datasource"
	"bpmtop/internal/view"
)

// Watch configures the outputs of `bpmtop watch`. See docs/watch.md.
type Watch struct {
	Interval DurationValue `toml:"interval,omitempty"`
	Events   []string      `toml:"events,omitempty"`
	Metrics  string        `toml:"metrics,omitempty"`
	JSONL    string        `toml:"jsonl,omitempty"`
	Email    *Email        `toml:"email,omitempty"`
	Webhook  *Webhook      `toml:"webhook,omitempty"`
}

// StdoutPath is the value of JSONL that selects standard output.
const StdoutPath = "-"

// EffectiveInterval returns Interval, or one minute if it is zero.
func (w Watch) EffectiveInterval() time.Duration { return cmp.Or(w.Interval.Duration, time.Minute) }

// ParseEventKinds parses w.Events as the event kinds that a digest includes. It returns all kinds if w.Events is nil.
func (w Watch) ParseEventKinds() (kinds []datasource.EventKind, err error) {
	if w.Events == nil {
		return datasource.EventKinds, nil
	}
	for _, name := range w.Events {
		eventKind, err := datasource.ParseEventKind(name)
		if err != nil {
			return nil, fmt.Errorf("events: %w", err)
		}
		kinds = append(kinds, eventKind)
	}
	return kinds, nil
}

// MetricsAddress returns the HOST:PORT of the metrics endpoint. The host defaults to loopback.
func (w Watch) MetricsAddress() (string, error) { return parseListenAddress("metrics", w.Metrics) }

func (w Watch) validateSettings() error {
	if w.EffectiveInterval() < time.Second {
		return fmt.Errorf("watch: interval is %s: the minimum is 1s", view.FormatDuration(w.EffectiveInterval()))
	}
	_, err := w.ParseEventKinds()
	if err == nil && w.Metrics != "" {
		_, err = w.MetricsAddress()
	}
	if err != nil {
		return fmt.Errorf("watch: %w", err)
	}
	if err := w.Email.validateSettings(); err != nil {
		return fmt.Errorf("watch.email: %w", err)
	}
	if err := w.Webhook.validateSettings(); err != nil {
		return fmt.Errorf("watch.webhook: %w", err)
	}
	return nil
}
