// Package tui is the console's shell: header, tabs, navigation, dialogs, theme and widgets. It depends on
// no pane, data source or action.
//
// Unless documented otherwise, its functions must be called on the UI goroutine, which must never block. Run slow
// work with a [Loader] or [Session.Go], which deliver their results on that goroutine.
package tui

import (
	"context"

	"bpmtop/keymap"
)

// Pane is a view that fills the area between the tab bar and the footer. Its methods must not perform I/O.
type Pane interface {
	// Show is called each time the pane becomes visible. ctx is cancelled when it is hidden.
	Show(ctx context.Context)
	// Title returns the pane's name in the breadcrumbs.
	Title() string
	// Keys returns the currently applicable keys, in footer order. The first entry for an action takes precedence.
	Keys() []Key
	// View renders the pane. The shell clips output that exceeds width or height; either may be zero.
	View(width, height int) []Line
}

// SelectionProvider is implemented by a pane whose selected row has an instance id that other tabs can open.
type SelectionProvider interface {
	SelectedID() string
}

// Key attaches a handler to an action of the keymap.
type Key struct {
	Action         keymap.Action
	Label          string // overrides the binding's footer label
	DisabledReason string // if non-empty, the key is disabled, and pressing it shows this warning
	Handler        func()
	// ArgHandler, if non-nil, handles the `:` command when it has an argument. Completions lists the arguments.
	ArgHandler  func(argument string)
	Completions func() []string
}

// HiddenLabel is the Label of a Key that the footer omits.
const HiddenLabel = "-"

// DisabledIf returns k disabled with reason if condition is true. An existing DisabledReason takes precedence.
func (k Key) DisabledIf(condition bool, reason string) Key {
	if condition && k.DisabledReason == "" {
		k.DisabledReason = reason
	}
	return k
}

// Tab is a top-level pane, selected by a digit key.
type Tab struct {
	Name string
	// Open returns the tab's pane. selectedID is the SelectedID of the previous pane, or empty.
	Open func(selectedID string) Pane
	// PushesSelection makes the tab's digit key push the pane onto the navigation stack if selectedID is non-empty.
	PushesSelection bool
	// Badge, if non-nil, returns text to display after Name.
	Badge func() Line
}
