package tui

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Capabilities describes the terminal's colour and character set support.
type Capabilities struct {
	NoColour bool
	ASCII    bool
}

// DetectCapabilities reads NO_COLOR, TERM and the locale with getenv, to detect limits that Bubble Tea ignores.
func DetectCapabilities(getenv func(string) string) Capabilities {
	term := getenv("TERM")
	isLegacy := strings.HasPrefix(term, "vt") && !strings.HasPrefix(term, "vte") || term == "dumb"
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG"), "utf-8"))
	return Capabilities{
		NoColour: isLegacy || getenv("NO_COLOR") != "",
		ASCII:    isLegacy || !strings.Contains(locale, "utf"),
	}
}

// palette holds xterm colour numbers.
type palette struct {
	dim, faint, accent, info, success, warn, danger, neutral ansi.IndexedColor
}

var (
	// defaultPalette is used until the terminal reports its background colour, which some terminals do not support.
	defaultPalette = palette{244, 242, 32, 32, 35, 172, 167, 134}
	darkPalette    = palette{246, 240, 75, 81, 78, 214, 203, 141}
	lightPalette   = palette{241, 248, 25, 31, 28, 130, 160, 91}
	cursorPalette  = palette{252, 250, 159, 159, 157, 222, 217, 189}
)

const cursorColour, white, black ansi.IndexedColor = 24, 231, 16

func (p palette) buildStyles(base lipgloss.Style) [styleCount]lipgloss.Style {
	badge := lipgloss.NewStyle().Bold(true).Foreground(white)
	return [styleCount]lipgloss.Style{
		Plain: base, Strong: base.Bold(true), Dim: base.Foreground(p.dim), Faint: base.Foreground(p.faint),
		Accent: base.Foreground(p.accent).Bold(true),
		Info:   base.Foreground(p.info), Success: base.Foreground(p.success),
		Warn: base.Foreground(p.warn), Danger: base.Foreground(p.danger), Neutral: base.Foreground(p.neutral),
		BadgeInfo:   badge.Background(ansi.IndexedColor(25)),
		BadgeWarn:   badge.Background(ansi.IndexedColor(214)).Foreground(black),
		BadgeDanger: badge.Background(ansi.IndexedColor(160)),
		BadgeDim:    badge.Background(ansi.IndexedColor(240)).Bold(false),
		stackedCell: base.Foreground(p.danger).Background(p.info),
		failedAxis:  base.Foreground(p.faint),
		Caret:       lipgloss.NewStyle().Reverse(true),
	}
}

func buildMonochromeStyles(base lipgloss.Style) (styles [styleCount]lipgloss.Style) {
	for style := range styleCount {
		switch style {
		case Strong, Accent, Warn, Danger:
			styles[style] = base.Bold(true)
		case BadgeInfo, BadgeWarn, BadgeDanger, Caret:
			styles[style] = base.Reverse(!base.GetReverse())
		default:
			styles[style] = base
		}
	}
	return styles
}

// escapeCodes caches the ANSI sequences that start and end a style, so that Lip Gloss does not run for each cell.
type escapeCodes struct{ prefix, suffix string }

type theme struct {
	normalCodes, selectedCodes [styleCount]escapeCodes
	frameSize                  int // size of the previous frame in bytes, used to preallocate the next
	Capabilities
}

func newTheme(capabilities Capabilities, p palette) theme {
	base := lipgloss.NewStyle()
	normalStyles := p.buildStyles(base)
	selectedStyles := cursorPalette.buildStyles(base.Background(cursorColour).Foreground(white))
	if capabilities.NoColour {
		normalStyles, selectedStyles = buildMonochromeStyles(base), buildMonochromeStyles(base.Reverse(true))
	}
	t := theme{Capabilities: capabilities}
	for style := range styleCount {
		t.normalCodes[style].prefix, t.normalCodes[style].suffix, _ = strings.Cut(normalStyles[style].Render("x"), "x")
		t.selectedCodes[style].prefix, t.selectedCodes[style].suffix, _ =
			strings.Cut(selectedStyles[style].Render("x"), "x")
	}
	return t
}

func (t *theme) renderFrame(lines []Line) string {
	var builder strings.Builder
	builder.Grow(t.frameSize + t.frameSize/8)
	for y, line := range lines {
		if y > 0 {
			builder.WriteByte('\n')
		}
		var currentCodes escapeCodes
		for _, s := range line {
			nextCodes := t.normalCodes[s.style]
			if s.isSelected {
				nextCodes = t.selectedCodes[s.style]
			}
			if nextCodes != currentCodes && s.width > 0 {
				builder.WriteString(currentCodes.suffix)
				builder.WriteString(nextCodes.prefix)
				currentCodes = nextCodes
			}
			replacer := monochromeReplacers[s.style]
			if replacer != nil && (t.NoColour || t.ASCII) {
				s.text = replacer.Replace(s.text)
			}
			if t.ASCII {
				s.text = toASCII(s.text)
			}
			builder.WriteString(s.text)
		}
		builder.WriteString(currentCodes.suffix)
	}
	t.frameSize = builder.Len()
	return builder.String()
}

// monochromeReplacers substitutes characters for a chart's colours. A two-colour cell is rendered as its larger part.
// Since that can hide the failed part, the axis below the bar is marked too.
var monochromeReplacers = [styleCount]*strings.Replacer{
	stackedCell: strings.NewReplacer(strings.Split("▁█▂█▃█▄▓▅▓▆▓▇▓█▓", "")...),
	failedAxis:  strings.NewReplacer("─", "✗", "·", "✗", "┬", "✗"),
}

// asciiReplacer is built from pairs of a Unicode symbol and its ASCII substitute.
var asciiReplacer = strings.NewReplacer(strings.Split(
	"╭+╮+╰+╯+└+┬+┤+├+─-│|┊:…~·-›>‹<▸+▾-●*○o✓v✗x‖=▲^▼v↑^↓v←<→>–-•*×x—-█#■=▓X░.▒:▁_▂_▃.▄-▅=▆=▇#\uFFFD?", "")...)

// toASCII applies asciiReplacer, and replaces every other non-ASCII grapheme with one question mark per cell.
func toASCII(text string) string {
	var builder strings.Builder
	for text = asciiReplacer.Replace(text); text != ""; {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(cluster):]
		if len(cluster) > 1 || cluster[0] >= utf8.RuneSelf {
			cluster = strings.Repeat("?", width)
		}
		builder.WriteString(cluster)
	}
	return builder.String()
}
