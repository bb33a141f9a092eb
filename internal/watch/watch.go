// Package watch monitors one target without a terminal, and sends a digest for each interval.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/monitor"
	"bpmtop/internal/config"
	"bpmtop/internal/format"
	"bpmtop/internal/target"
	"bpmtop/internal/watch/outbox"
)

// The sum of these timeouts is the maximum shutdown duration, and must not exceed the systemd unit's stop timeout.
const (
	drainTimeout = 10 * time.Second
	flushTimeout = 15 * time.Second
)

const maxRetryBackoff = 5 * time.Minute

// Options configures New.
type Options struct {
	Target   config.Target
	Scope    datasource.Scope // filters events and metrics; each rule has its own scope
	StateDir string
	Zone     *time.Location
	Log      *slog.Logger
	Stdout   io.Writer
	// Connect opens the target. It is retried while the target is unreachable.
	Connect func(context.Context) (*target.Connection, error)
}

// Watch monitors one target. It holds the target's lock, outboxes and metrics listener until Close is called.
type Watch struct {
	Options
	eventKinds    []datasource.EventKind
	outboxes      []*outbox.Outbox
	state         *watchState
	cleanups      []func() error
	hasSaveFailed bool // true if the last saveCheckpoint call failed
}

// Run monitors the target until ctx is done or connecting fails permanently, and then flushes the outboxes.
func (w *Watch) Run(ctx context.Context) error {
	stopDelivery := w.startDelivery(context.WithoutCancel(ctx))
	readResult := make(chan error, 1)
	go func() { readResult <- w.readTarget(ctx) }()

	ruleTicker := time.NewTicker(min(time.Second, w.getRefreshInterval()))
	intervalTicker := time.NewTicker(w.Target.Watch.EffectiveInterval())
	defer ruleTicker.Stop()
	defer intervalTicker.Stop()
	w.endInterval()
	for ctxDone := ctx.Done(); ; {
		select {
		case <-ctxDone: // the readers stop on cancellation, so subsequent evaluations would report stale data
			w.state.evaluateRules(time.Now())
			ruleTicker.Stop()
			ctxDone = nil
		case <-ruleTicker.C:
			w.state.evaluateRules(time.Now())
		case <-intervalTicker.C:
			w.endInterval()
		case err := <-readResult:
			w.endInterval()
			stopDelivery()
			return errors.Join(err, w.saveFinalState())
		}
	}
}

func (w *Watch) getRefreshInterval() time.Duration {
	return cmp.Or(w.Target.Refresh.Duration, monitor.DefaultRefresh)
}

// startDelivery runs each outbox in its own goroutine, so that a failing channel does not block the other channels.
// stopDelivery waits up to flushTimeout for the final delivery attempts.
func (w *Watch) startDelivery(ctx context.Context) (stopDelivery func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopSignal := make(chan struct{})
	var workers sync.WaitGroup
	for _, o := range w.outboxes {
		workers.Go(func() { o.Run(ctx, stopSignal, min(w.Target.Watch.EffectiveInterval(), maxRetryBackoff)) })
	}
	return func() {
		defer cancel()
		close(stopSignal)
		go func() { workers.Wait(); cancel() }()
		select {
		case <-ctx.Done():
		case <-time.After(flushTimeout):
		}
	}
}

func (w *Watch) endInterval() {
	for _, o := range w.outboxes {
		stats := o.Stats()
		if stats.LoginErr != nil { // the other channels deliver this note
			w.state.addNote(fmt.Sprintf("The %s channel is disabled until the watch restarts: authentication failed.",
				stats.Channel))
		}
	}
	d, hasDigest := w.state.endInterval(w.Target.Name, time.Now().In(w.Zone))
	if hasDigest {
		for _, o := range w.outboxes {
			o.Put(d)
		}
	}
	err := w.saveCheckpoint()
	if err != nil && !w.hasSaveFailed {
		w.Log.Error("cannot write to the state directory: a restart may repeat events and alerts", "error", err)
		w.state.addNote("The watch cannot write to its state directory: " + err.Error())
	}
	w.hasSaveFailed = err != nil
}

// saveCheckpoint writes the checkpoint only if every digest is saved or delivered, so that the next run reads
// the start and end events of an unsaved digest again.
func (w *Watch) saveCheckpoint() error {
	for _, o := range w.outboxes {
		if err := o.Save(); err != nil {
			return err
		}
	}
	return w.state.intervalCheckpoint.saveToDir(w.StateDir)
}

// saveFinalState saves the checkpoint, and returns an error if a digest is neither delivered nor saved.
func (w *Watch) saveFinalState() (unsavedErr error) {
	err := w.saveCheckpoint()
	for _, channelOutbox := range w.outboxes {
		stats := channelOutbox.Stats()
		switch {
		case stats.Unsaved > 0:
			unsavedErr = errors.Join(unsavedErr, fmt.Errorf(
				"%s for channel %s could be neither delivered nor saved: %w",
				format.Plural(stats.Unsaved, "digest"), stats.Channel, cmp.Or(channelOutbox.Save(), err)))
		case stats.Pending > 0:
			w.Log.Warn("undelivered digests are saved for the next run",
				"channel", stats.Channel, "digests", stats.Pending, "directory", w.StateDir)
		}
	}
	return unsavedErr
}
