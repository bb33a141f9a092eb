package tui

import (
	"math"
	"strings"
	"time"

	"bpmtop/internal/format"
)

const (
	// ageResolution is the granularity of ages under a minute. It limits the terminal output of an idle screen.
	ageResolution = 10 * time.Second
	// loadHysteresis is the minimum change that updates the displayed load, which fluctuates with each read.
	loadHysteresis = 0.0075
)

// Header holds the target details and metrics status that the first line of the screen displays.
type Header struct {
	Target, Product            string
	Demo, Production, ReadOnly bool
	Window, Zone               string
	Updated                    time.Time // time of the last metrics update; zero before the first
	Load                       float64   // database utilisation, as a fraction of one connection's time
	Err                        error     // error of the last metrics update
	Alerts                     []Alert   // in descending order of severity
}

// Alert is an alert rule that is firing.
type Alert struct {
	Name     string
	Critical bool
}

func (s *Session) renderHeader(width int) Line {
	var header Header
	if s.Header != nil {
		header = s.Header()
	}
	leftLine := Join(Accent.Text(" bpmtop "), Strong.Text(header.Target).Clip(width/4),
		renderBadge(header.Demo, BadgeInfo, "DEMO"), renderBadge(header.Production, BadgeDanger, "PROD"),
		renderBadge(header.ReadOnly, BadgeDim, "read-only"), renderBadge(s.isPaused, BadgeWarn, "PAUSED"))
	leftLine = Join(leftLine, renderAlertBadge(header.Alerts, width-leftLine.Width()-len(" no data yet ")))
	age := RenderAge(header.Updated, s.Now())
	var loadLabel Line
	if header.Err != nil {
		age = Danger.Text("✗ " + age.String())
	}
	if math.Abs(header.Load-s.displayedLoad) >= loadHysteresis {
		s.displayedLoad = header.Load
	}
	if s.displayedLoad >= 0.01 {
		loadLabel = Dim.Textf("db %2.0f%%", s.displayedLoad*100)
	} else if !header.Updated.IsZero() {
		loadLabel = Dim.Text("db <1%")
	}
	window, zone := Plain.Text(header.Window), Dim.Text(header.Zone)
	var rightLine Line
	for _, rightLine = range []Line{
		JoinWithDots(window, zone, age, loadLabel), JoinWithDots(window, zone, age), JoinWithDots(zone, age), age,
	} {
		if leftLine.Width()+rightLine.Width()+2 <= width {
			break
		}
	}
	product := Dim.Text("  " + header.Product)
	if leftLine.Width()+product.Width()+rightLine.Width()+3 <= width {
		leftLine = Join(leftLine, product)
	}
	return Justify(leftLine, Join(rightLine, Space(1)), width)
}

// renderAlertBadge lists as many alert names as fit in maxWidth, followed by the count of the others.
func renderAlertBadge(alerts []Alert, maxWidth int) Line {
	if len(alerts) == 0 {
		return nil
	}
	style, symbol := BadgeWarn, "! "
	if alerts[0].Critical {
		style, symbol = BadgeDanger, "✗ "
	}
	var names []string
	for _, alert := range alerts {
		names = append(names, alert.Name)
	}
	for nameCount := len(names); nameCount > 0; nameCount-- {
		label := symbol + strings.Join(names[:nameCount], ", ")
		if nameCount < len(names) {
			label += " +" + format.Count(len(names)-nameCount)
		}
		line := renderBadge(true, style, label)
		if line.Width() <= maxWidth {
			return line
		}
	}
	return renderBadge(true, style, symbol+format.Plural(len(alerts), "alert"))
}

func renderBadge(isVisible bool, style Style, label string) Line {
	if !isVisible {
		return nil
	}
	return Join(Space(1), style.Text(" "+label+" "))
}

// RenderAge renders the time from readAt to now. A zero readAt means that there is no data.
func RenderAge(readAt, now time.Time) Line {
	age := now.Sub(readAt)
	switch {
	case readAt.IsZero():
		return Dim.Text("no data yet")
	case age < ageResolution:
		return Dim.Textf("<%s ago", ageResolution)
	case age < time.Minute:
		return Dim.Textf("%ds ago", int(age.Truncate(ageResolution).Seconds()))
	case age < time.Hour:
		return Warn.Textf("%dm ago", int(age.Minutes()))
	default:
		return Warn.Textf("%dh ago", int(age.Hours()))
	}
}
