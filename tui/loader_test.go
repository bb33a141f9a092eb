package tui

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestLoaderDiscardsASupersededResult(t *testing.T) {
	env, unblockRead := newTestEnv(t), make(chan struct{})
	loader := NewLoader[string](env.Session, 0, nil)
	loader.Show(t.Context())
	loader.Load(func(ctx context.Context, _ func(int)) (string, error) {
		<-ctx.Done()
		<-unblockRead
		return "old", nil
	})
	loader.Load(func(context.Context, func(int)) (string, error) { return "new", nil })
	env.deliverMessage()
	close(unblockRead)
	env.deliverMessage()
	assert.Equal(t, "new", loader.Value)
}

func TestLoaderKeepsValueOnErrorAndThrottlesOnlyRefreshes(t *testing.T) {
	env, results, throttleCalls := newTestEnv(t), make(chan error, 1), make(chan struct{}, 10)
	env.Throttle = func(context.Context) error { throttleCalls <- struct{}{}; return nil }
	loader := NewLoader[string](env.Session, time.Nanosecond, nil)
	loader.Show(t.Context())
	loader.Load(func(context.Context, func(int)) (string, error) {
		if err := <-results; err != nil {
			return "", err
		}
		return "rows", nil
	})
	defer close(results)
	results <- nil
	resultMsg := <-env.messages
	assert.Empty(t, throttleCalls)
	env.shell.Update(resultMsg)

	env.advanceClock(40 * time.Second)
	results <- errors.New("connection lost")
	env.deliverMessage()
	assert.NotEmpty(t, throttleCalls)
	assert.Equal(t, "rows", loader.Value)
	assert.Equal(t, "40s ago · ✗ connection lost", loader.Status().String())

	results <- nil
	env.deliverMessage()
	assert.Equal(t, "<10s ago", loader.Status().String())
}

func TestPlaceholderShowsAHintForTheError(t *testing.T) {
	hints := map[error]string{errors.New("timeout"): "ctrl+r tries again", errors.ErrUnsupported: "Press 3"}
	for err, expected := range hints {
		env := newTestEnv(t)
		loader := NewLoader[int](env.Session, 0, nil)
		loader.UnsupportedHint = "Press 3."
		loader.Load(func(context.Context, func(int)) (int, error) { return 0, err })
		loader.Show(t.Context())
		assert.Contains(t, Join(loader.RenderPlaceholder(80, 5)...).String(), "Reading…")
		env.deliverMessage()
		assert.Contains(t, Join(loader.RenderPlaceholder(80, 5)...).String(), expected)
	}
}
