// Package outbox persists one channel's digests until they are delivered, oldest first.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"bpmtop/internal/watch/deliver"
	"bpmtop/internal/watch/digest"
)

// Limits bounds the pending digests, on disk and in memory. Above a limit the oldest digests are dropped, and
// counted in the Dropped field of the next digest.
type Limits struct{ Digests, Bytes int }

// DefaultLimits has capacity for one week of small digests at the default interval.
var DefaultLimits = Limits{Digests: 10_080, Bytes: 64 << 20}

// Stats holds an outbox's counters. Delivered, Failures and Dropped are totals since Open was called.
type Stats struct {
	Channel                                        string
	Pending, Unsaved, Delivered, Failures, Dropped int
	// LoginErr is the deliver.ErrLogin that stopped delivery, or nil.
	LoginErr error
}

// Outbox is the queue of one channel. It is safe for concurrent use.
type Outbox struct {
	channel    deliver.Channel
	dir        string
	limits     Limits
	log        *slog.Logger
	wakeSignal chan struct{}

	mu              sync.Mutex
	entries         []*entry
	inFlightEntry   *entry
	lastSequence    int64
	unreportedDrops digest.Dropped // not yet counted in any pending digest
	stats           Stats
}

// Open returns the outbox of channel in dir, and enqueues the digests that a previous run saved there.
func Open(dir string, channel deliver.Channel, limits Limits, log *slog.Logger) (*Outbox, error) {
	channelOutbox := &Outbox{
		channel: channel, dir: dir, limits: limits, log: log.With("channel", channel.Name),
		wakeSignal: make(chan struct{}, 1),
	}
	var err error
	channelOutbox.entries, channelOutbox.lastSequence, err = listEntries(dir)
	if len(channelOutbox.entries) > 0 {
		channelOutbox.log.Info("digests from a previous run are pending", "digests", len(channelOutbox.entries))
	}
	return channelOutbox, err
}

// CountPending returns the number of digests in dir, without opening the outbox.
func CountPending(dir string) int {
	entries, _, _ := listEntries(dir) // an unreadable directory counts as empty
	return len(entries)
}

// Put enqueues intervalDigest. If intervalDigest cannot be written to disk, it is held in memory and still delivered.
func (o *Outbox) Put(intervalDigest digest.Digest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastSequence++
	e := &entry{path: getEntryPath(o.dir, o.lastSequence)}
	e.setDigest(intervalDigest)
	o.entries = append(o.entries, e)
	o.enforceLimits()
	if err := o.saveEntries(); err != nil {
		o.log.Error("cannot save a digest; it is held in memory", "error", err)
	}
	select {
	case o.wakeSignal <- struct{}{}:
	default:
	}
}

// Save retries writing the digests that are held only in memory.
func (o *Outbox) Save() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.saveEntries()
}

func (o *Outbox) saveEntries() error {
	for _, e := range o.entries {
		if err := e.saveToDisk(); err != nil {
			return err
		}
	}
	return nil
}

// enforceLimits drops the oldest digests until o.limits is met. It retains the newest entry and o.inFlightEntry.
func (o *Outbox) enforceLimits() {
	totalSize := 0
	for _, queueEntry := range o.entries {
		totalSize += queueEntry.sizeBytes
	}
	for len(o.entries) > o.limits.Digests || totalSize > o.limits.Bytes {
		entryIndex := slices.IndexFunc(o.entries, func(queueEntry *entry) bool { return queueEntry != o.inFlightEntry })
		if entryIndex == len(o.entries)-1 {
			break
		}
		queueEntry := o.entries[entryIndex]
		d, _ := queueEntry.loadDigest() // an unreadable digest counts as empty
		o.log.Error("the outbox is full; dropping the oldest digest", "events", d.EventCount, "alerts", len(d.Alerts))
		o.dropEntry(queueEntry, d)
		o.deleteFile(queueEntry)
		totalSize -= queueEntry.sizeBytes
	}
	o.recordDropped()
}

func (o *Outbox) dropEntry(e *entry, d digest.Digest) {
	o.unreportedDrops = o.unreportedDrops.Add(d.CountAsDropped())
	o.stats.Dropped++
	o.dequeueEntry(e)
}

// recordDropped adds o.unreportedDrops to the next readable digest, so that the counts persist across a restart.
func (o *Outbox) recordDropped() {
	for _, queueEntry := range o.entries {
		if o.unreportedDrops == (digest.Dropped{}) {
			return
		}
		if d, err := queueEntry.loadDigest(); err == nil && queueEntry != o.inFlightEntry {
			d.Dropped = d.Dropped.Add(o.unreportedDrops)
			o.unreportedDrops = digest.Dropped{}
			d.Text = d.Headline()
			queueEntry.setDigest(d)
		}
	}
}

func (o *Outbox) dequeueEntry(e *entry) {
	o.entries = slices.DeleteFunc(o.entries, func(otherEntry *entry) bool { return otherEntry == e })
}

func (o *Outbox) deleteFile(e *entry) {
	if err := e.deleteFile(); err != nil {
		o.log.Error("cannot delete a digest file; the next run will send it", "error", err)
	}
}

// Stats returns the current counters.
func (o *Outbox) Stats() Stats {
	o.mu.Lock()
	defer o.mu.Unlock()
	stats := o.stats
	stats.Channel = o.channel.Name
	stats.Pending = len(o.entries)
	for _, e := range o.entries {
		if e.unsavedData != nil {
			stats.Unsaved++
		}
	}
	return stats
}

// Run delivers digests until stopSignal is closed, and then makes a final attempt. After a failure it backs off
// exponentially from one second to maxBackoff. Cancelling ctx aborts an attempt. After deliver.ErrLogin it returns
// immediately, and the digests remain in the outbox.
func (o *Outbox) Run(ctx context.Context, stopSignal <-chan struct{}, maxBackoff time.Duration) {
	for backoff := time.Duration(0); ; {
		wakeSignal := o.wakeSignal
		var retryTimer <-chan time.Time
		switch err := o.Flush(ctx); {
		case errors.Is(err, deliver.ErrLogin):
			o.log.Error("a digest was not delivered, and the channel is disabled until the next start", "error", err)
			return
		case err != nil:
			backoff = min(cmp.Or(2*backoff, time.Second), maxBackoff)
			o.log.Warn("a digest was not delivered", "error", err, "pending", o.Stats().Pending, "retry_in", backoff)
			wakeSignal = nil
			retryTimer = time.After(backoff)
		default:
			backoff = 0
		}
		select {
		case <-wakeSignal:
		case <-retryTimer:
		case <-stopSignal:
			if err := o.Flush(ctx); err != nil {
				o.log.Warn("a digest was not delivered", "error", err)
			}
			return
		}
	}
}

// Flush sends the pending digests, and returns the first error. It must not be called concurrently.
func (o *Outbox) Flush(ctx context.Context) error {
	for {
		queueEntry, intervalDigest := o.selectNextEntry()
		if queueEntry == nil {
			return nil
		}
		err := o.channel.Send(ctx, intervalDigest)
		o.recordResult(queueEntry, err)
		if err != nil {
			return err
		}
		o.log.Info("delivered", "digest", intervalDigest.Headline())
	}
}

// selectNextEntry returns the next entry to send, or nil. Rejected digests have the lowest priority, so that they do
// not delay a new alert. An unreadable file is dequeued but not deleted, so that a user or newer version can read it.
func (o *Outbox) selectNextEntry() (*entry, digest.Digest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.entries) > 0 {
		o.recordDropped()
		e := o.entries[max(0, slices.IndexFunc(o.entries, func(e *entry) bool { return !e.isRejected }))]
		intervalDigest, err := e.loadDigest()
		if err == nil {
			o.inFlightEntry = e
			return e, intervalDigest
		}
		o.log.Error("cannot read a pending digest; its file is left on disk", "file", e.path, "error", err)
		o.dropEntry(e, intervalDigest)
	}
	return nil, digest.Digest{}
}

func (o *Outbox) recordResult(queueEntry *entry, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.inFlightEntry = nil
	if err == nil {
		o.stats.Delivered++
		o.dequeueEntry(queueEntry)
		o.deleteFile(queueEntry)
		return
	}
	o.stats.Failures++
	if errors.Is(err, deliver.ErrLogin) {
		o.stats.LoginErr = err
	}
	_, isRejected := errors.AsType[deliver.RejectedError](err)
	if isRejected {
		queueEntry.isRejected = true
		o.dequeueEntry(queueEntry)
		o.entries = append(o.entries, queueEntry)
	}
}
