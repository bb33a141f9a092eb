package outbox

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bpmtop/internal/test/property"
	"bpmtop/internal/watch/deliver"
	"bpmtop/internal/watch/digest"
)

type fakeReceiver struct {
	receivedDigests []digest.Digest
	onSend          func(digest.Digest) error
}

func (r *fakeReceiver) openOutbox(t require.TestingT, dir string, limits Limits) *Outbox {
	channelOutbox, err := Open(dir, deliver.Channel{Name: "test", Send: func(_ context.Context, d digest.Digest) error {
		if r.onSend != nil {
			if err := r.onSend(d); err != nil {
				return err
			}
		}
		r.receivedDigests = append(r.receivedDigests, d)
		return nil
	}}, limits, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	return channelOutbox
}

func newDigest(n int) digest.Digest {
	return digest.Digest{Version: digest.Version, ID: strconv.Itoa(n), EventCount: n}
}

var errUnavailable = errors.New("down")

func TestEveryEventIsDeliveredOrCountedAsDropped(t *testing.T) {
	parentDir := t.TempDir()
	property.Check(t, 25, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parentDir, "")
		require.NoError(t, err)
		limits := Limits{
			Digests: rapid.IntRange(1, 5).Draw(t, "digests"), Bytes: rapid.IntRange(1, 1500).Draw(t, "bytes"),
		}
		var receiver fakeReceiver
		channelOutbox := receiver.openOutbox(t, dir, limits)
		var putCount, eventCount int
		putDigest := func() {
			putCount++
			eventCount += putCount
			channelOutbox.Put(newDigest(putCount))
		}
		receiver.onSend = func(digest.Digest) error {
			if rapid.IntRange(0, 3).Draw(t, "concurrent put") == 3 {
				putDigest()
			}
			return rapid.SampledFrom([]error{nil, errUnavailable}).Draw(t, "send error")
		}
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			switch rapid.IntRange(0, 3).Draw(t, "step") {
			case 0:
				_ = channelOutbox.Flush(t.Context())
			case 1:
				channelOutbox = receiver.openOutbox(t, dir, limits)
			default:
				putDigest()
			}
			require.LessOrEqual(t, CountPending(dir), limits.Digests+1)
		}
		receiver.onSend = nil
		require.NoError(t, channelOutbox.Flush(t.Context()))
		var reportedCounts digest.Dropped
		for _, d := range receiver.receivedDigests {
			reportedCounts = reportedCounts.Add(d.CountAsDropped())
		}
		require.Equal(t, digest.Dropped{Digests: putCount, Events: eventCount}, reportedCounts)
		compareDigests := func(a, b digest.Digest) int { return a.EventCount - b.EventCount }
		require.True(t, slices.IsSortedFunc(receiver.receivedDigests, compareDigests))
		require.Zero(t, CountPending(dir))
	})
}

func TestRejectedDigestDoesNotBlockQueue(t *testing.T) {
	receiver := fakeReceiver{onSend: func(d digest.Digest) error {
		if d.ID == "1" {
			return deliver.RejectedError{Err: errors.New("HTTP 413")}
		}
		return nil
	}}
	channelOutbox := receiver.openOutbox(t, t.TempDir(), DefaultLimits)
	channelOutbox.Put(newDigest(1))
	channelOutbox.Put(newDigest(2))
	require.Error(t, channelOutbox.Flush(t.Context()))
	require.Error(t, channelOutbox.Flush(t.Context()))
	require.Len(t, receiver.receivedDigests, 1)
	require.Equal(t, Stats{Channel: "test", Pending: 1, Delivered: 1, Failures: 2}, channelOutbox.Stats())
}

func TestUnreadableDigestIsRetainedAndCountedAsDropped(t *testing.T) {
	dir := t.TempDir()
	for n, content := range []string{`{"version": 2, "events": "of another kind"}`, `{"version": 1, "ev`} {
		require.NoError(t, os.WriteFile(getEntryPath(dir, int64(n+1)), []byte(content), 0o600))
	}
	var receiver fakeReceiver
	o := receiver.openOutbox(t, dir, DefaultLimits)
	o.Put(newDigest(3))
	require.NoError(t, o.Flush(t.Context()))
	require.Len(t, receiver.receivedDigests, 1)
	require.Equal(t, 2, receiver.receivedDigests[0].Dropped.Digests)
	require.Equal(t, 2, CountPending(dir))
}

func TestNewDigestIsSentBeforeRejectedDigests(t *testing.T) {
	r := fakeReceiver{onSend: func(digest.Digest) error { return deliver.RejectedError{Err: errors.New("HTTP 413")} }}
	channelOutbox := r.openOutbox(t, t.TempDir(), DefaultLimits)
	for n := range 3 {
		channelOutbox.Put(newDigest(n))
		require.Error(t, channelOutbox.Flush(t.Context()))
	}
	channelOutbox.Put(newDigest(9))
	r.onSend = nil
	require.NoError(t, channelOutbox.Flush(t.Context()))
	require.Len(t, r.receivedDigests, 4)
	require.Equal(t, "9", r.receivedDigests[0].ID)
}

func TestSaveRetriesFailedWrite(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "outbox")
	var receiver fakeReceiver
	channelOutbox := receiver.openOutbox(t, dir, DefaultLimits)
	require.NoError(t, os.WriteFile(dir, nil, 0o600)) // a file at the directory's path makes saving fail
	channelOutbox.Put(newDigest(1))
	require.Equal(t, 1, channelOutbox.Stats().Unsaved)
	require.NoError(t, os.Remove(dir))
	require.NoError(t, channelOutbox.Save())
	require.NoError(t, receiver.openOutbox(t, dir, DefaultLimits).Flush(t.Context()))
	require.Len(t, receiver.receivedDigests, 1)
}
