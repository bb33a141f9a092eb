package tui

import "strconv"

// maxTabNameWidth is the width to which tab names are truncated first.
const maxTabNameWidth = 10

// renderTabBar renders all tabs. If they exceed width, it removes the padding and then truncates the longest names.
func (s *Session) renderTabBar(width int) Line {
	line := s.renderTabLabels(" ", maxOffset)
	for maxNameWidth := maxTabNameWidth; line.Width() > width && maxNameWidth >= 0; maxNameWidth-- {
		line = s.renderTabLabels("", maxNameWidth)
	}
	return line
}

func (s *Session) renderTabLabels(padding string, maxNameWidth int) (line Line) {
	for i, tab := range s.tabs {
		label := Join(Accent.Text(padding+strconv.Itoa(i+1)+padding), Dim.Text(tab.Name).Clip(maxNameWidth))
		if i == s.getTabIndex() {
			label = Strong.Text(padding + strconv.Itoa(i+1) + padding + tab.Name)
		}
		if tab.Badge != nil && tab.Badge().Width() > 0 {
			label = Join(label, Space(1), tab.Badge())
		}
		label = Join(label, Plain.Text(padding))
		if i == s.getTabIndex() {
			label = label.Selected()
		}
		line = Join(line, Space(1-len(padding)), label)
	}
	return line
}
