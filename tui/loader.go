package tui

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"bpmtop/internal/format"
	"bpmtop/internal/wait"
	"bpmtop/keymap"
)

// ReadFunc fetches a pane's data. It runs on a background goroutine, so it must not access the pane. It may call
// reportProgress with the number of rows read so far.
type ReadFunc[T any] func(ctx context.Context, reportProgress func(rowCount int)) (T, error)

// Loader reads and refreshes a pane's data while the pane is visible. A new request cancels the previous one and
// discards its result. After an error, Value keeps the last successful result.
type Loader[T any] struct {
	// Value is the last result. LoadedAt is its read time, and is zero until the first successful read after Load.
	Value    T
	LoadedAt time.Time
	Err      error
	// SkipRefresh, if non-nil, returns true to discard the result of a periodic read, such as while rows are marked.
	SkipRefresh func() bool
	// UnsupportedHint, if non-empty, is the advice displayed when the read returns errors.ErrUnsupported.
	UnsupportedHint string

	session    *Session
	interval   time.Duration
	onLoad     func(T)
	readValue  ReadFunc[T]
	visibleCtx context.Context
	cancel     context.CancelFunc
	requestID  int
	startedAt  time.Time // start of the pending non-periodic read, or zero
	rowCount   *atomic.Int64
}

// NewLoader returns a Loader that repeats its read after each interval, or never if interval is zero. onLoad, if
// non-nil, is called with each new value on the UI goroutine.
func NewLoader[T any](s *Session, interval time.Duration, onLoad func(T)) *Loader[T] {
	return &Loader[T]{session: s, interval: interval, onLoad: onLoad, cancel: func() {}, rowCount: new(atomic.Int64)}
}

// Load clears Value and Err, stores readValue as the read function and starts a read.
func (l *Loader[T]) Load(readValue ReadFunc[T]) {
	var zero T
	l.Value = zero
	l.LoadedAt = time.Time{}
	l.Err = nil
	l.ReplaceReader(readValue)
}

// ReplaceReader stores readValue as the read function and starts a read. Unlike Load, it keeps Value until the next
// result or, if the session is paused, until the session is resumed.
func (l *Loader[T]) ReplaceReader(readValue ReadFunc[T]) {
	l.readValue = readValue
	l.startRead(l.session.isPaused && l.IsReady())
}

// Show starts a read, and refreshes periodically until ctx is done. Call it from Pane.Show.
func (l *Loader[T]) Show(ctx context.Context) {
	l.visibleCtx = ctx
	l.startRead(false)
}

// IsReady reports whether Value holds a result.
func (l *Loader[T]) IsReady() bool { return !l.LoadedAt.IsZero() }

func (l *Loader[T]) startRead(isRefresh bool) {
	l.cancel()
	l.requestID++
	if l.readValue == nil || l.visibleCtx == nil || l.visibleCtx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(l.visibleCtx)
	requestID := l.requestID
	readValue := l.readValue
	waitForBudget := l.session.Throttle
	rowCount := new(atomic.Int64)
	l.cancel, l.rowCount = cancel, rowCount
	if !isRefresh {
		l.startedAt = l.session.Now()
	}
	l.session.Go(func(context.Context) func() {
		if isRefresh && !waitForRefresh(ctx, l.interval, waitForBudget) {
			return nil
		}
		value, err := readValue(ctx, func(loadedRowCount int) {
			rowCount.Store(int64(loadedRowCount))
			l.session.Redraw()
		})
		return func() {
			if requestID == l.requestID && ctx.Err() == nil {
				l.applyResult(value, err, isRefresh)
			}
		}
	})
}

// waitForRefresh sleeps for interval, then calls waitForBudget, and reports whether the read should proceed.
func waitForRefresh(ctx context.Context, interval time.Duration, waitForBudget func(context.Context) error) bool {
	return wait.Sleep(ctx, interval) && (waitForBudget == nil || waitForBudget(ctx) == nil)
}

func (l *Loader[T]) applyResult(value T, err error, isRefresh bool) {
	if isRefresh && l.session.isPaused {
		return // resuming the session calls Show again
	}
	if isRefresh && l.SkipRefresh != nil && l.SkipRefresh() {
		l.startRead(true)
		return
	}
	if l.interval > 0 && !l.session.isPaused {
		l.startRead(true)
	}
	l.startedAt, l.Err = time.Time{}, err
	if err != nil {
		return
	}
	l.Value, l.LoadedAt = value, l.session.Now()
	if l.onLoad != nil {
		l.onLoad(value)
	}
}

// isSlow reports whether a non-periodic read has been pending for at least one second.
func (l *Loader[T]) isSlow() bool {
	return !l.startedAt.IsZero() && l.session.Now().Sub(l.startedAt) >= time.Second
}

// Keys returns the Back key, which cancels the read, if a read has been pending for at least one second.
func (l *Loader[T]) Keys() []Key {
	if !l.isSlow() {
		return nil
	}
	return []Key{{Action: keymap.Back, Label: "stop reading", Handler: func() {
		l.cancel()
		l.startedAt, l.Err = time.Time{}, errStopped
	}}}
}

var errStopped = errors.New("the read was cancelled")

func (l *Loader[T]) formatProgress() string {
	progressText := "Reading…"
	rowCount := l.rowCount.Load()
	if rowCount > 0 {
		progressText += " " + format.Count(int(rowCount)) + " rows"
	}
	if l.isSlow() {
		progressText += " " + format.Age(l.session.Now().Sub(l.startedAt))
	}
	return progressText
}

// Status renders the age of Value, with the progress or the error of the latest read.
func (l *Loader[T]) Status() Line {
	age := RenderAge(l.LoadedAt, l.session.Now())
	switch {
	case !l.IsReady() && !l.startedAt.IsZero():
		return Info.Text(l.formatProgress())
	case !l.IsReady() && l.Err == nil:
		return nil
	case l.isSlow():
		return JoinWithDots(age, Info.Text(l.formatProgress()))
	case l.Err != nil:
		return JoinWithDots(age, Danger.Text("✗ "+l.Err.Error()))
	default:
		return age
	}
}

// RenderPlaceholder renders the progress or the error in width by height cells, for use while IsReady is false.
func (l *Loader[T]) RenderPlaceholder(width, height int) []Line {
	switch {
	case l.IsUnsupported():
		hint := cmp.Or(l.UnsupportedHint, l.session.KeyName(keymap.Back)+" goes back.")
		return RenderNotice(Plain, "Not available: "+l.Err.Error()+".", hint, width, height)
	case l.Err != nil && l.startedAt.IsZero():
		hint := l.session.KeyName(keymap.Refresh) + " tries again."
		return RenderNotice(Danger, "✗ "+l.Err.Error(), hint, width, height)
	default:
		return RenderNotice(Dim, l.formatProgress(), "", width, height)
	}
}

// IsUnsupported reports whether Err is errors.ErrUnsupported, in which case a retry cannot succeed.
func (l *Loader[T]) IsUnsupported() bool { return errors.Is(l.Err, errors.ErrUnsupported) }
