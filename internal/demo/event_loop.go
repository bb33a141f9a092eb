package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bpmtop/internal/demo/bpel"
)

const (
	tickInterval = 20 * time.Millisecond
	maxBatchSize = 500
)

// engineCall is a callback for runEventLoop to execute. done receives its result.
type engineCall struct {
	callback func(*bpel.Engine) error
	done     chan error
}

var errStopped = errors.New("the demo has stopped")

// callEngine runs callback on the engine goroutine, and returns after its changes are committed.
func (d *Demo) callEngine(callback func(*bpel.Engine) error) error {
	c := engineCall{callback, make(chan error, 1)}
	select {
	case d.calls <- c:
		return <-c.done
	case <-d.stopSignal:
		return errStopped
	}
}

// runEventLoop advances the engine to the current time. Calls received during a commit share the next transaction.
func (d *Demo) runEventLoop(ctx context.Context) error {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		var batch []engineCall
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case firstCall := <-d.calls:
			batch = d.collectBatch(firstCall)
		}
		d.engine.RunUntil(time.Now())
		results := make([]error, len(batch))
		for i, c := range batch {
			results[i] = c.callback(d.engine)
		}
		err := d.store.commitRecords(d.engine)
		for i, c := range batch {
			c.done <- errors.Join(err, results[i])
		}
		if err != nil {
			return fmt.Errorf("write the demo's database in %s: %w", d.Dir, err)
		}
	}
}

func (d *Demo) collectBatch(firstCall engineCall) []engineCall {
	batch := []engineCall{firstCall}
	for len(batch) < maxBatchSize {
		select {
		case nextCall := <-d.calls:
			batch = append(batch, nextCall)
		default:
			return batch
		}
	}
	return batch
}
