package activebpel

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"bpmtop/datasource"
)

const logTimeLayout = "2006-01-02 15:04:05.000"

var (
	logHeaderPattern = regexp.MustCompile(`^\[\d+\]\[(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3})\][ :]*`)
	// logBodyPattern splits an entry into its message and its path, which may contain brackets. It discards the
	// marker of a fault or a dead path.
	logBodyPattern  = regexp.MustCompile(`^(.*?) ?\[(/process(?:[/_].*?)?)\](?: \[[fd]\])?$`)
	logEventPattern = regexp.MustCompile(
		`(?:^|: )(Executing|Completed normally|Completed with fault|Faulting|Terminated|Will not execute)[ :]*(.*)`)
)

func (s inspector) ReadAuditTrail(ctx context.Context, instance datasource.Instance) (datasource.AuditTrail, error) {
	logText, err := callOperation[string](ctx, s.admin, "getProcessLog", formatElement("pid", instance.ID))
	if err != nil {
		return datasource.AuditTrail{}, err
	}
	entries, isTruncated := parseLog(logText)
	trail := datasource.AuditTrail{Instance: instance}
	if len(entries) == 0 {
		trail.Note = "the instance has no process log: the engine setting Logging is off by default"
		return trail, nil
	}
	zone := s.zone
	if zone == nil { // log timestamps have no zone, so the offset is derived from the instance's start time
		zone = time.FixedZone("", int(entries[0].localTime.Sub(instance.Started).Round(15*time.Minute).Seconds()))
	}
	if isTruncated {
		trail.Note = "the engine returns only the first 100 and the last 500 lines of a long log"
	}
	trail.Steps = buildSteps(entries, datasource.Zone{Location: zone}, instance.State.Class.IsOpen())
	return trail, nil
}

type logEntry struct {
	localTime  time.Time
	lines      []string
	isAfterGap bool
}

// parseLog groups the lines of logText into entries. isTruncated is true if logText contains the marker for omitted
// lines.
func parseLog(logText string) (entries []logEntry, isTruncated bool) {
	isInGap := false
	for line := range strings.Lines(logText) {
		header := logHeaderPattern.FindStringSubmatch(line)
		if header != nil {
			localTime, _ := time.Parse(logTimeLayout, header[1]) // an invalid date becomes the zero time
			entries = append(entries, logEntry{localTime, []string{line[len(header[0]):]}, isInGap})
			isInGap = false
		} else if strings.Contains(line, "**********") {
			isInGap, isTruncated = true, true
		} else if len(entries) > 0 && !isInGap {
			lastEntry := &entries[len(entries)-1]
			lastEntry.lines = append(lastEntry.lines, line)
		}
	}
	return entries, isTruncated
}

// splitMessage returns the message of entry on one line, and its activity path, if any.
func (entry logEntry) splitMessage() (message, path string) {
	message = collapseWhitespace(strings.Join(entry.lines, " "))
	match := logBodyPattern.FindStringSubmatch(message)
	if match != nil {
		return match[1], match[2]
	}
	return message, ""
}

// parseFaultText maps each activity path in log to the text of its last "Faulting: NAME : TEXT" entry.
func parseFaultText(log string) map[string]string {
	textByPath := map[string]string{}
	entries, _ := parseLog(log)
	for _, entry := range entries {
		message, path := entry.splitMessage()
		match := logEventPattern.FindStringSubmatch(message)
		if match != nil && match[1] == "Faulting" {
			_, faultText, _ := strings.Cut(match[2], " :")
			textByPath[path] = strings.TrimSpace(faultText)
		}
	}
	return textByPath
}

// buildSteps merges the start and end entries of each activity execution into one step. An execution without
// an end entry is open if isInstanceOpen.
func buildSteps(entries []logEntry, zone datasource.Zone, isInstanceOpen bool) (steps []datasource.Step) {
	stepIndexByPath := map[string]int{}
	for entryIndex, entry := range entries {
		if entry.isAfterGap { // the end entries of running activities may have been omitted
			clear(stepIndexByPath)
		}
		message, path := entry.splitMessage()
		eventName := ""
		step := datasource.Step{
			ID: strconv.Itoa(entryIndex), Kind: datasource.StepActivity,
			Time: zone.ToInstant(entry.localTime), Detail: message,
		}
		step.Event, step.Activity = parseActivityPath(path)
		startIndex, wasRunning := stepIndexByPath[path]
		match := logEventPattern.FindStringSubmatch(message)
		if match != nil {
			eventName, step.Detail = match[1], strings.Trim(match[1]+": "+match[2], ": ")
			delete(stepIndexByPath, path)
			if wasRunning {
				steps[startIndex].Ended = step.Time
			}
		}
		switch eventName {
		case "Executing":
			stepIndexByPath[path], step.Detail = len(steps), ""
		case "Will not execute": // logged for every dead path and every unused implicit handler
			continue
		case "Completed with fault", "Faulting":
			step.Kind = datasource.StepFailure
		case "Completed normally":
			if wasRunning {
				continue
			}
		}
		steps = append(steps, step)
	}
	for _, stepIndex := range stepIndexByPath {
		steps[stepIndex].Open = isInstanceOpen
	}
	return steps
}
