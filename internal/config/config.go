// Package config loads and validates the configuration file.
package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Config is the content of the configuration file.
type Config struct {
	DefaultTarget string            `toml:"default_target,omitempty"`
	Targets       map[string]Target `toml:"targets"`
	// Keys maps the name of a console action to its key bindings.
	Keys map[string][]string `toml:"keys,omitempty"`

	// Path is the file that was read. It is empty if there was none.
	Path string `toml:"-"`
}

// NewSingleTarget returns a Config whose only target is t. Its Path is empty.
func NewSingleTarget(t Target) Config {
	return Config{DefaultTarget: t.Name, Targets: map[string]Target{t.Name: t}}
}

// Names returns the names of c.Targets in ascending order.
func (c Config) Names() []string { return slices.Sorted(maps.Keys(c.Targets)) }

// ErrNoTarget means that neither the config nor the flags define a target.
var ErrNoTarget = errors.New("no target is configured: try `bpmtop demo`, or pass --dsn URL or --file PATH, " +
	"or save one with `bpmtop init --dsn URL`")

// Target returns the target called name. An empty name selects DefaultTarget, or the only target if there is just one.
func (c Config) Target(name string) (Target, error) {
	names := c.Names()
	if name == "" {
		name = c.DefaultTarget
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	target, found := c.Targets[name]
	switch {
	case found:
		return target, nil
	case len(names) == 0:
		return Target{}, ErrNoTarget
	case name == "":
		return Target{}, fmt.Errorf("%s has several targets: choose one of %s with --target, or set default_target",
			c.Path, strings.Join(names, ", "))
	default:
		return Target{}, fmt.Errorf("%s has no target %q: choose one of %s", c.Path, name, strings.Join(names, ", "))
	}
}
