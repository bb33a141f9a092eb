// Package keymap defines the key bindings. Key dispatch, the footer, the help dialog, rebinding and docs/keys.md
// all derive from the defaultBindings table.
package keymap

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Action is the name of a command that a key can invoke.
type Action string

// IsMovement reports whether the action only moves the cursor.
func (a Action) IsMovement() bool {
	return slices.Contains([]Action{Up, Down, Left, Right, PageUp, PageDown, Top, Bottom}, a)
}

// IsLowPriority reports whether the footer lists action a last, and omits it first if the width is insufficient.
func (a Action) IsLowPriority() bool { return slices.Contains([]Action{Sort, Copy, Pause, Recount}, a) }

// Context identifies the pane in which a binding applies. It is the pane's name in lower case, or Global.
type Context string

// Binding maps an action to its keys.
type Binding struct {
	Action   Action
	Keys     []string
	Label    string // footer label; if empty, the footer omits the binding
	Help     string
	Contexts []Context
}

func newBinding(action Action, keys, label, help string, contexts ...Context) Binding {
	return Binding{action, strings.Fields(keys), label, help, contexts}
}

// IsGlobal reports whether Contexts includes Global, so that b applies in every pane.
func (b Binding) IsGlobal() bool { return slices.Contains(b.Contexts, Global) }

// AppliesTo reports whether Contexts includes the pane with the given name. It ignores the Global context.
func (b Binding) AppliesTo(pane string) bool {
	return slices.Contains(b.Contexts, Context(strings.ToLower(pane)))
}

// overlapsWith reports whether b and other apply in at least one common pane.
func (b Binding) overlapsWith(other Binding) bool {
	isShared := func(context Context) bool { return slices.Contains(other.Contexts, context) }
	return b.IsGlobal() || other.IsGlobal() || slices.ContainsFunc(b.Contexts, isShared)
}

// Map is the list of bindings in effect.
type Map []Binding

// Default returns a copy of the default bindings.
func Default() Map { return slices.Clone(defaultBindings) }

// New applies overrides, a map from action name to keys, to the default bindings. It returns an error for an
// unknown action, an invalid or reserved key, or a key that is bound to two actions in one pane.
func New(overrides map[string][]string) (Map, error) {
	keyMap := Default()
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		bindingIndex := keyMap.findIndex(Action(name))
		if bindingIndex < 0 {
			return nil, fmt.Errorf("keys: unknown action %q; docs/keys.md lists the actions", name)
		}
		for _, key := range overrides[name] {
			if err := checkKey(key); err != nil {
				return nil, fmt.Errorf("keys: %s: %w", name, err)
			}
		}
		if len(overrides[name]) == 0 {
			return nil, fmt.Errorf("keys: action %s requires at least one key", name)
		}
		keyMap[bindingIndex].Keys = overrides[name]
	}
	return keyMap, keyMap.checkConflicts()
}

var (
	namedKeysPattern = `up|down|left|right|home|end|pgup|pgdown|enter|esc|tab|space|backspace|delete|insert|` +
		`f[1-9]|f1[0-2]`
	keyPattern = regexp.MustCompile(`^([^\s\pC]|(ctrl\+)?(alt\+)?([a-z]|(shift\+)?(` + namedKeysPattern +
		`)))$`)
	reservedKeyPattern = regexp.MustCompile(`^([1-9]|ctrl\+c)$`)
)

func checkKey(key string) error {
	if reservedKeyPattern.MatchString(key) {
		return fmt.Errorf("%q is reserved: 1 to 9 select a pane, and ctrl+c quits", key)
	}
	if !keyPattern.MatchString(key) {
		return fmt.Errorf("%q is not a valid key: use one character, or a name such as enter, f5 or ctrl+x", key)
	}
	return nil
}

func (m Map) checkConflicts() error {
	for i, binding := range m {
		for _, previous := range m[:i] {
			for _, key := range binding.Keys {
				if binding.overlapsWith(previous) && slices.Contains(previous.Keys, key) {
					return fmt.Errorf("keys: %q is bound to both %s and %s; rebind one of them",
						key, previous.Action, binding.Action)
				}
			}
		}
	}
	return nil
}

func (m Map) findIndex(action Action) int {
	return slices.IndexFunc(m, func(b Binding) bool { return b.Action == action })
}

// Lookup returns the binding of action. For an unknown action, the binding has no keys.
func (m Map) Lookup(action Action) Binding {
	bindingIndex := m.findIndex(action)
	if bindingIndex >= 0 {
		return m[bindingIndex]
	}
	return Binding{Action: action}
}

// Matches reports whether key, in Bubble Tea's notation, is bound to action.
func (m Map) Matches(key string, action Action) bool {
	return slices.Contains(m.Lookup(action).Keys, key)
}

// PrimaryKey returns the first key bound to action, or its `:` command if it has no key.
func (m Map) PrimaryKey(action Action) string {
	keys := m.Lookup(action).Keys
	if len(keys) > 0 {
		return keys[0]
	}
	return ":" + string(action)
}
