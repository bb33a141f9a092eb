package target

import (
	"cmp"
	"context"

	"bpmtop/actions"
	"bpmtop/datasource"
	"bpmtop/internal/config"
)

// NewExecutor returns the actions.Executor that performs all write operations on c.Target.
func (c *Connection) NewExecutor(ctx context.Context) (*actions.Executor, error) {
	writer, err := c.NewWriter(ctx)
	if err != nil {
		return nil, err
	}
	options := buildExecutorOptions(c.Target)
	options.Source = datasource.NewSource(cmp.Or(c.engine.CompleteView, c.engine.Reader))
	options.Writer = writer
	options.Address = c.engine.Address
	options.Lock = c.engine.TryLock
	return actions.NewExecutor(options), nil
}

// NewLoadExecutor returns an executor for t that supports only load runs and event listeners. It opens no connection.
func NewLoadExecutor(t config.Target) *actions.Executor {
	return actions.NewExecutor(buildExecutorOptions(t))
}

func buildExecutorOptions(t config.Target) actions.Target {
	return actions.Target{
		Name: t.Name, Writable: t.Writable, Production: t.IsProduction(), MinAge: t.MinAges(),
		StateDir: t.EffectiveStateDir(), RecoverCommand: t.RecoverCommand, RecoverTimeout: t.RecoverTimeout.Duration,
	}
}
