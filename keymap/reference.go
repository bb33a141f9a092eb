package keymap

import (
	"fmt"
	"strings"
)

const preamble = `# Keys

<!-- Generated from keymap/table.go: go test ./keymap -update -->

` + "`1` to `9` select a pane and `ctrl+c` quits. " +
	"Every action is also a command: `:export`, `:window 7d`, `:recovery`." + `

To rebind, name the action in the config. A key that is bound to two actions in one pane is rejected.

` + "```toml\n[keys]\nrecover = [\"ctrl+e\"]\nhelp = [\"?\", \"f1\"]\n```" + `

| Keys | Action | What it does | Where |
|---|---|---|---|
`

// RenderReference returns the Markdown text of docs/keys.md.
func (m Map) RenderReference() string {
	var markdown strings.Builder
	markdown.WriteString(preamble)
	for _, binding := range m {
		contexts := make([]string, len(binding.Contexts))
		for i, context := range binding.Contexts {
			contexts[i] = string(context)
		}
		fmt.Fprintf(&markdown, "| `%s` | `%s` | %s | %s |\n",
			strings.Join(binding.Keys, "` `"), binding.Action, binding.Help, strings.Join(contexts, ", "))
	}
	return markdown.String()
}
