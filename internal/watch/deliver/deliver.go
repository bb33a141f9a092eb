// Package deliver sends a digest by e-mail, to a webhook, or as a line of JSON.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"bpmtop/internal/config"
	"bpmtop/internal/watch/digest"
)

// sendTimeout is the timeout of one delivery attempt.
const sendTimeout = 30 * time.Second

// ErrLogin reports that the receiver rejected the channel's credentials. Sending them again could lock the account.
var ErrLogin = errors.New("authentication failed")

// Channel is one destination of digests.
type Channel struct {
	Name string // also the name of its outbox directory
	Send func(context.Context, digest.Digest) error
}

// RejectedError reports that the receiver rejected one digest but is available, so subsequent digests can be sent.
type RejectedError struct{ Err error }

func (r RejectedError) Error() string { return r.Err.Error() }

func (r RejectedError) Unwrap() error { return r.Err }

// NewChannels returns the channels configured in settings. It reads secrets and certificates, so that
// configuration errors occur at startup, and opens no connection.
func NewChannels(ctx context.Context, settings config.Watch, stdout io.Writer, log *slog.Logger) ([]Channel, error) {
	var channels []Channel
	if settings.Email != nil {
		m, err := newMailer(ctx, settings.Email, log)
		if err != nil {
			return nil, fmt.Errorf("watch.email: %w", err)
		}
		channels = append(channels, Channel{"email", m.sendDigest})
	}
	if settings.Webhook != nil {
		h, err := newWebhook(ctx, settings.Webhook)
		if err != nil {
			return nil, fmt.Errorf("watch.webhook: %w", err)
		}
		channels = append(channels, Channel{"webhook", h.sendDigest})
	}
	switch {
	case settings.JSONL == config.StdoutPath || settings.JSONL == "" && len(channels) == 0:
		channels = append(channels, Channel{"jsonl", func(_ context.Context, d digest.Digest) error {
			return writeJSONLine(stdout, d)
		}})
	case settings.JSONL != "":
		if err := appendToFile(settings.JSONL, func(io.Writer) error { return nil }); err != nil {
			return nil, fmt.Errorf("jsonl: %w", err)
		}
		channels = append(channels, Channel{"jsonl", func(_ context.Context, d digest.Digest) error {
			return appendToFile(settings.JSONL, func(file io.Writer) error { return writeJSONLine(file, d) })
		}})
	}
	return channels, nil
}
