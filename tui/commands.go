package tui

import (
	"slices"
	"strings"

	"bpmtop/keymap"
)

// listCommands returns the `:` commands: one per tab, then one per active key.
func (s *Session) listCommands() []Key {
	var commands []Key
	for i, tab := range s.tabs {
		commands = append(commands, Key{
			Action:     keymap.Action(strings.ToLower(tab.Name)),
			Handler:    func() { s.selectTab(i) },
			ArgHandler: func(selectedID string) { s.Push(tab.Name, tab.Open(selectedID)) },
		})
	}
	return append(commands, s.listActiveKeys()...)
}

func (s *Session) showCommandPrompt() {
	s.openPrompt(":", "", s.completeCommand, func(commandLine string) {
		name, argument, _ := strings.Cut(commandLine, " ")
		if name != "" {
			s.runCommand(strings.ToLower(name), strings.TrimSpace(argument))
		}
	})
}

// runCommand runs the command called name. If there is none and name is not an action of the keymap, it runs the
// first command that has name as a prefix, which is also the first completion.
func (s *Session) runCommand(name, argument string) {
	commands := s.listCommands()
	commandIndex := slices.IndexFunc(commands, func(k Key) bool {
		return string(k.Action) == name || s.shell.keys.Matches(name, k.Action) && k.Action == keymap.Quit
	})
	if commandIndex < 0 && len(s.shell.keys.Lookup(keymap.Action(name)).Keys) == 0 {
		commandIndex = slices.IndexFunc(commands, func(k Key) bool { return strings.HasPrefix(string(k.Action), name) })
	}
	if commandIndex >= 0 {
		s.invokeKey(commands[commandIndex], argument)
	} else if !s.warnIfInapplicable(func(b keymap.Binding) bool { return string(b.Action) == name }) {
		s.ShowWarning("No command " + name + " here; " + s.KeyName(keymap.Help) + " lists them")
	}
}

func (s *Session) completeCommand(commandLine string) []string {
	var candidates []string
	for _, command := range s.listCommands() {
		candidates = append(candidates, string(command.Action))
		if command.Completions != nil && strings.HasPrefix(commandLine, string(command.Action)+" ") {
			for _, completion := range command.Completions() {
				candidates = append(candidates, string(command.Action)+" "+completion)
			}
		}
	}
	return filterByPrefix(candidates, commandLine)
}

func filterByPrefix(choices []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(completion string) bool {
		return !strings.HasPrefix(strings.ToLower(completion), strings.ToLower(prefix))
	})
}
