package watch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"bpmtop/datasource"
	"bpmtop/datasource/eventstream"
	"bpmtop/datasource/monitor"
	"bpmtop/datasource/sqldb"
	"bpmtop/internal/target"
	"bpmtop/internal/view"
	"bpmtop/internal/wait"
	"bpmtop/internal/watch/rules"
)

const reconnectInterval = 5 * time.Second

// readTarget connects and updates w.state until ctx is done. It returns only the errors of connectTarget.
func (w *Watch) readTarget(ctx context.Context) error {
	conn, err := w.connectTarget(ctx)
	if conn == nil {
		return err
	}
	defer conn.Close()
	sourceInfo := conn.Source.Info()
	w.Log.Info("watching",
		"target", w.Target.Name, "engine", sourceInfo.Product, "interval",
		view.FormatDuration(w.Target.Watch.EffectiveInterval()))
	if sourceInfo.IncompleteQueueReason != "" {
		w.Log.Warn("some recovery items are not reported", "reason", sourceInfo.IncompleteQueueReason)
	}
	if sourceInfo.NoArrivalsReason != "" {
		w.Log.Warn("starts and endings are not reported", "reason", sourceInfo.NoArrivalsReason)
	}

	monitor := conn.NewMonitor(monitor.Selection{Scope: w.Scope})
	w.state.setConnected(monitor, w.eventKinds)
	var readers sync.WaitGroup
	readers.Go(func() { monitor.Run(ctx) })
	readers.Go(func() {
		rules.Poll(ctx, conn.Source, conn.Budget, w.getRefreshInterval(), w.Target.Rules, w.state.setRuleMetrics)
	})
	if len(w.eventKinds) > 0 {
		w.pollEvents(ctx, conn)
	}
	readers.Wait()
	return nil
}

// connectTarget retries every reconnectInterval. It returns setup, login and privilege errors, since a retry cannot
// succeed or could lock the account. It returns nil, nil if ctx is done.
func (w *Watch) connectTarget(ctx context.Context) (*target.Connection, error) {
	for {
		conn, err := w.Connect(ctx)
		_, isSetupError := errors.AsType[datasource.SetupError](err)
		switch {
		case err == nil:
			return conn, nil
		case ctx.Err() != nil:
			return nil, nil
		case isSetupError || target.IsLoginError(err) || sqldb.GetErrorKind(err) == sqldb.KindPrivilege:
			return nil, err
		}
		w.state.recordPoll(err, 0)
		if !wait.Sleep(ctx, reconnectInterval) {
			return nil, nil
		}
	}
}

func (w *Watch) pollEvents(ctx context.Context, conn *target.Connection) {
	stream := eventstream.New(conn.Source,
		eventstream.Options{Scope: w.Scope, From: w.state.getOffset(), Budget: conn.Budget})
	onEvent := func(e datasource.Event) { w.state.addEvent(e, slices.Contains(w.eventKinds, e.Kind), stream.Offset()) }
	for isRunning := true; isRunning; isRunning = wait.Sleep(ctx, w.getRefreshInterval()) {
		if err := stream.Poll(ctx, onEvent); ctx.Err() == nil {
			w.state.recordPoll(err, stream.DroppedCount())
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	err := stream.Drain(ctx, onEvent)
	w.state.recordPoll(err, stream.DroppedCount())
	if err != nil {
		w.Log.Warn("the final event poll failed", "error", err)
		w.state.addNote("The watch was stopped before it had read all events.")
	}
}
