package stambia

import (
	"bytes"
	"fmt"
	"time"
)

const (
	maxLineBytes = 16 << 20
	// maxMessageSize is the message size in bytes at which a continuation line starts a new message.
	maxMessageSize = 16 << 10
)

// run is one execution. A position is a line number that keeps increasing across rotated files.
type run struct {
	id, name                    string
	sequenceNumber              int
	firstPosition, lastPosition int // 0 without a start marker and without an end marker, respectively
	startTime, endTime          time.Time
	isRestarted                 bool
	isUnsaved                   bool
}

// message is a timestamped line with its continuation lines.
type message struct {
	position     int
	timestamp    time.Time
	openRunCount int // number of open runs
	text         []byte
}

// parser is an io.Writer that parses a console log written in chunks of any size.
type parser struct {
	// emitMessage is called with each complete message.
	emitMessage func(message) error

	runsByID                 map[string]*run
	unsavedRuns              []*run
	runCount, openRunCount   int
	position, fileLineNumber int // both refer to the last complete line
	lastTimestamp            time.Time
	partialLine              []byte
	pendingMessage           message
}

func newParser() *parser { return &parser{runsByID: map[string]*run{}} }

// Write implements io.Writer.
func (p *parser) Write(chunk []byte) (int, error) {
	for remainingText := chunk; ; {
		endIndex := bytes.IndexAny(remainingText, "\r\n")
		if endIndex < 0 {
			return len(chunk), p.appendToLine(remainingText)
		}
		if err := p.appendToLine(remainingText[:endIndex]); err != nil {
			return 0, err
		}
		if err := p.parseLine(string(p.partialLine)); err != nil {
			return 0, err
		}
		if remainingText[endIndex] == '\n' {
			p.fileLineNumber++
		}
		p.partialLine = p.partialLine[:0]
		p.position++
		remainingText = remainingText[endIndex+1:]
	}
}

func (p *parser) appendToLine(chunk []byte) error {
	p.partialLine = append(p.partialLine, chunk...)
	if len(p.partialLine) > maxLineBytes {
		return fmt.Errorf("line %d is longer than %d MiB, which is the limit", p.fileLineNumber+1, maxLineBytes>>20)
	}
	return nil
}

// emitPartial emits the last message even if it is incomplete, so that it is visible immediately. It is emitted again
// later, so the caller must first delete the messages at or after firstIncompletePosition.
func (p *parser) emitPartial() (firstIncompletePosition int, err error) {
	lastLine := string(p.partialLine)
	if _, isRunMarker := findRunMarker(lastLine); isRunMarker {
		p.partialLine = p.partialLine[:0]
		return p.position + 1, p.parseLine(lastLine)
	}
	firstIncompletePosition = p.position + 1
	if p.pendingMessage.text != nil {
		firstIncompletePosition = p.pendingMessage.position
	}
	parserCopy := *p
	parserCopy.pendingMessage.text = bytes.Clone(p.pendingMessage.text)
	if err := parserCopy.parseLine(lastLine); err != nil {
		return 0, err
	}
	return firstIncompletePosition, parserCopy.flushPendingMessage()
}

// finishFile terminates the last line of a rotated file and resets fileLineNumber.
func (p *parser) finishFile() error {
	_, err := p.Write([]byte("\n"))
	p.fileLineNumber = 0
	return err
}

func (p *parser) parseLine(line string) error {
	timestamp, messageText, err := cutTimestamp(normalizeLine(line))
	switch {
	case err != nil:
		return fmt.Errorf("line %d: %w", p.fileLineNumber+1, err)
	case !timestamp.IsZero():
		p.lastTimestamp = timestamp
		if marker, ok := parseRunMarker(messageText); ok {
			p.applyMarker(marker)
			return p.flushPendingMessage()
		}
	case messageText == "" || p.lastTimestamp.IsZero():
		return nil
	case isBanner(messageText):
		return p.flushPendingMessage()
	case p.pendingMessage.text != nil && len(p.pendingMessage.text) < maxMessageSize:
		p.pendingMessage.text = append(append(p.pendingMessage.text, '\n'), messageText...)
		return nil
	}
	err = p.flushPendingMessage()
	p.pendingMessage = message{
		position: p.position + 1, timestamp: p.lastTimestamp, openRunCount: p.openRunCount,
		text: append([]byte{}, messageText...),
	}
	return err
}

func (p *parser) flushPendingMessage() error {
	completeMessage := p.pendingMessage
	p.pendingMessage = message{}
	if completeMessage.text == nil {
		return nil
	}
	return p.emitMessage(completeMessage)
}

func (p *parser) applyMarker(marker runMarker) {
	position, previousRun := p.position+1, p.runsByID[marker.id]
	if previousRun != nil && previousRun.lastPosition == 0 { // marker ends or restarts an open run
		previousRun.lastPosition, p.openRunCount = position, p.openRunCount-1
		if !marker.isStart {
			previousRun.endTime = p.lastTimestamp
		}
		p.markUnsaved(previousRun)
	}
	if previousRun != nil {
		if !marker.isStart {
			return
		}
		previousRun.isRestarted = true
		p.markUnsaved(previousRun)
	}
	p.runCount++
	newRun := &run{id: marker.id, name: marker.name, sequenceNumber: p.runCount}
	if marker.isStart {
		newRun.firstPosition, newRun.startTime = position, p.lastTimestamp
		p.openRunCount++
	} else { // the log has an end marker but no start marker
		newRun.lastPosition, newRun.endTime = position, p.lastTimestamp
	}
	p.runsByID[marker.id] = newRun
	p.markUnsaved(newRun)
}

func (p *parser) markUnsaved(changedRun *run) {
	if !changedRun.isUnsaved {
		changedRun.isUnsaved, p.unsavedRuns = true, append(p.unsavedRuns, changedRun)
	}
}
