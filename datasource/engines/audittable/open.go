package audittable

import (
	"context"
	"errors"
	"fmt"

	"bpmtop/datasource"
	"bpmtop/datasource/sqlengine"
	"bpmtop/datasource/sqlsource"
)

// Engine implements datasource.ConfigurableEngine. It is never detected, since only a Layout names its table.
type Engine struct{}

// Name implements datasource.Engine.
func (Engine) Name() string { return Name }

// NewConfigSection returns an empty *Layout.
func (Engine) NewConfigSection() datasource.ConfigSection { return &Layout{} }

// Key implements datasource.ConfigSection.
func (*Layout) Key() string { return "audit_table" }

// Open implements datasource.Engine. options.Section must be a *Layout.
func (Engine) Open(ctx context.Context, options datasource.OpenOptions) (*datasource.Connection, error) {
	layout, ok := options.Section.(*Layout)
	if !ok {
		return nil, datasource.SetupError{Err: errors.New(Name +
			" requires a column mapping in the config, under [targets.NAME.audit_table]: see config.toml.example")}
	}
	connection, err := sqlengine.New(New(*layout)).Open(ctx, options)
	if errors.Is(err, sqlsource.ErrDetectionFailed) {
		err = fmt.Errorf("locate the table %s: %w", layout.Table, err)
	}
	return connection, err
}
