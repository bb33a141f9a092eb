package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// page builds Markdown for a command tree. The reference and the man page differ in their heading and flag formats.
type page struct {
	strings.Builder
	heading, flagsHeader, flagFormat string
}

// renderReference returns the text of docs/commands.md.
func renderReference(root *cobra.Command) string {
	p := &page{heading: "## ", flagsHeader: "| Flag | Meaning |\n|---|---|\n", flagFormat: "| `%s` | %s |\n"}
	p.addParagraph("# Commands")
	p.addParagraph("<!-- Generated from internal/cli: go test ./internal/tools/gendocs -run Reference -update -->")
	p.addParagraph("`bpmtop COMMAND --help` and `man bpmtop` say the same. " +
		"[Scripting](scripting.md) has the columns, formats and exit statuses.")
	p.WriteString("| Command | What it does |\n|---|---|\n")
	for _, cmd := range listSubcommands(root) {
		name := getCommandName(cmd)
		fmt.Fprintf(p, "| [%s](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), escapeMarkdown(cmd.Short))
	}
	p.addParagraph("\n## Flags of every command")
	p.addFlags(root.PersistentFlags())
	p.addParagraph("## The console")
	p.addCommand(root)
	p.addCommands(root)
	return p.String()
}

const manPageFooter = `# ENVIRONMENT

**BPMTOP_CONFIG**
: The config file, unless --config names one.

**BPMTOP_PASSWORD**
: The password of a --dsn.

**BPMTOP_ASCII**
: 1 makes the console draw in ASCII, and 0 in Unicode.

**NO_COLOR**
: Any value turns colour off.

# FILES

*~/.config/bpmtop/config.toml*, */etc/bpmtop/config.toml*
: The config. XDG_CONFIG_HOME moves the first.

*~/.local/state/bpmtop/*
: The journal, plans and archives. XDG_STATE_HOME moves it.

*/usr/share/doc/bpmtop/*
: The manual and config.toml.example, where a package has installed them.

# EXIT STATUS

0 for done or only planned; 1 for failed, partly failed or unknown; 2 for wrong usage or refused.
**check** follows Nagios.`

// renderManPage returns Markdown for md2man.
func renderManPage(root *cobra.Command) string {
	p := &page{heading: "### ", flagFormat: "**%s**\n: %s\n\n"}
	p.addParagraph("% BPMTOP 1\n\n# NAME\n\nbpmtop - " + root.Short)
	p.addParagraph("# DESCRIPTION")
	p.addCommand(root)
	p.addParagraph("# OPTIONS")
	p.addFlags(root.PersistentFlags())
	p.addParagraph("# COMMANDS")
	p.addCommands(root)
	p.addParagraph(manPageFooter)
	return p.String()
}

// listSubcommands returns the visible descendants of parent in preorder.
func listSubcommands(parent *cobra.Command) (subcommands []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			subcommands = append(append(subcommands, cmd), listSubcommands(cmd)...)
		}
	}
	return subcommands
}

func getCommandName(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

func (p *page) addParagraph(paragraph string) { p.WriteString(paragraph + "\n\n") }

func (p *page) addCommands(root *cobra.Command) {
	for _, cmd := range listSubcommands(root) {
		p.addParagraph(p.heading + getCommandName(cmd))
		p.addCommand(cmd)
	}
}

func (p *page) addCommand(cmd *cobra.Command) {
	p.addParagraph("```\n" + strings.TrimSuffix(cmd.UseLine(), " [flags]") + " [flags]\n```")
	for paragraph := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short+"."), "\n\n") {
		if strings.HasPrefix(paragraph, "  ") {
			p.addParagraph("```\n" + removeIndent(paragraph) + "\n```")
		} else {
			p.addParagraph(escapeMarkdown(paragraph))
		}
	}
	if cmd.Example != "" {
		p.addParagraph("```sh\n" + removeIndent(cmd.Example) + "\n```")
	}
	p.addFlags(cmd.LocalNonPersistentFlags())
}

func (p *page) addFlags(flagSet *pflag.FlagSet) {
	if !flagSet.HasAvailableFlags() {
		return
	}
	p.WriteString(p.flagsHeader)
	flagSet.VisitAll(func(flag *pflag.Flag) {
		placeholder, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + placeholder)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "0%", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(p, p.flagFormat, strings.ReplaceAll(name, "|", `\|`), escapeMarkdown(usage))
	})
	p.WriteString("\n")
}

func removeIndent(text string) string { return strings.ReplaceAll("\n"+text, "\n  ", "\n")[1:] }

// escapeMarkdown escapes the characters of help text that Markdown would interpret.
var escapeMarkdown = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "[", `\[`).Replace
