package watch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bpmtop/internal/watch/deliver"
	"bpmtop/internal/watch/metrics"
	"bpmtop/internal/watch/outbox"
)

// New validates options, acquires the target's lock, and opens the outboxes and the metrics port.
// It does not connect to the target.
func New(ctx context.Context, options Options) (*Watch, error) {
	w := &Watch{Options: options}
	if err := w.initializeState(ctx); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *Watch) initializeState(ctx context.Context) (err error) {
	if w.eventKinds, err = w.Target.Watch.ParseEventKinds(); err != nil {
		return err
	}
	releaseLock, err := acquireLock(w.StateDir)
	if err != nil {
		return err
	}
	w.cleanups = append(w.cleanups, releaseLock)
	if err := w.openOutboxes(ctx); err != nil {
		return err
	}
	previousCheckpoint, err := loadCheckpoint(w.StateDir)
	if err != nil {
		w.Log.Warn("cannot load the checkpoint: events are read from the current time", "error", err)
	}
	w.state = newWatchState(w.Target.Rules, previousCheckpoint, time.Now().In(w.Zone), w.Log)
	if w.Target.Watch.Metrics == "" {
		return nil
	}
	return w.serveMetrics()
}

func (w *Watch) openOutboxes(ctx context.Context) error {
	channels, err := deliver.NewChannels(ctx, w.Target.Watch, w.Stdout, w.Log)
	if err != nil {
		return err
	}
	for _, channel := range channels {
		o, err := outbox.Open(filepath.Join(w.StateDir, channel.Name), channel, outbox.DefaultLimits, w.Log)
		if err != nil {
			return err
		}
		w.outboxes = append(w.outboxes, o)
	}
	entries, err := os.ReadDir(w.StateDir)
	for _, entry := range entries {
		dir := filepath.Join(w.StateDir, entry.Name())
		isConfigured := slices.ContainsFunc(channels, func(c deliver.Channel) bool { return c.Name == entry.Name() })
		pendingCount := outbox.CountPending(dir)
		if pendingCount > 0 && !isConfigured {
			w.Log.Warn("digests are pending for a channel that is not configured",
				"digests", pendingCount, "directory", dir)
		}
	}
	return err
}

func (w *Watch) serveMetrics() error {
	address, err := w.Target.Watch.MetricsAddress()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("metrics: %w", err)
	}
	handler := metrics.NewHandler(w.Target.Name, func() metrics.Snapshot {
		snapshot := w.state.buildSnapshot()
		for _, o := range w.outboxes {
			snapshot.Outboxes = append(snapshot.Outboxes, o.Stats())
		}
		return snapshot
	})
	server := &http.Server{ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, Handler: handler}
	w.cleanups = append(w.cleanups, server.Close)
	go server.Serve(listener) //nolint:errcheck // returns ErrServerClosed after Close
	w.Log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return nil
}

// Close closes the metrics port and releases the target's lock.
func (w *Watch) Close() (err error) {
	for _, releaseResource := range slices.Backward(w.cleanups) {
		err = errors.Join(err, releaseResource())
	}
	return err
}
