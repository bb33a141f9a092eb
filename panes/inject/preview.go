package inject

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bpmtop/internal/format"
	"bpmtop/tui"
)

// previewRequestCount is the number of requests in a preview.
const previewRequestCount = 5

// renderRequestPreviews renders the output of Plan.Preview: for each request, its request line, headers and body.
func renderRequestPreviews(requests []string, width, height int) []tui.Line {
	var lines []tui.Line
	for i, request := range requests {
		if len(lines) >= height {
			break
		}
		if i > 0 {
			lines = append(lines, tui.Faint.Repeat('─', width))
		}
		headerBlock, body, _ := strings.Cut(request[:min(len(request), 4*width*height)], "\n\n")
		requestLine, headers, _ := strings.Cut(headerBlock, "\n")
		lines = slices.Concat(lines,
			tui.Info.Wrap(requestLine, width), tui.Dim.Wrap(headers, width), renderBody(body, width))
	}
	return lines
}

// renderBody hard-wraps body at width, and renders XML tags dim and text content bold.
func renderBody(body string, width int) (lines []tui.Line) {
	style := tui.Strong
	for bodyLine := range strings.Lines(body) {
		bodyLine = format.Sanitize(strings.TrimRight(bodyLine, "\r\n"))
		for row := range strings.SplitSeq(ansi.Hardwrap(bodyLine, max(2, width), true), "\n") {
			var line tui.Line
			for _, token := range tokenPattern.FindAllString(row, -1) {
				if token[0] == '<' {
					style = tui.Dim
				}
				line = append(line, style.Text(token)...)
				if strings.HasSuffix(token, ">") {
					style = tui.Strong
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

var tokenPattern = regexp.MustCompile(`<[^<>]*>?|[^<>]+>?|>`)

func renderPreviewBox(requests []string, width, height int) []tui.Line {
	innerWidth, innerHeight := tui.InnerSize(width, height)
	body := renderRequestPreviews(requests, innerWidth, innerHeight)
	return tui.Box{Title: tui.Strong.Text("First requests")}.Render(body, width, height)
}
