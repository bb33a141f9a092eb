// Package spool provides a list that spills to a temporary file, for bounded memory use.
package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
)

const maxBufferBytes = 1 << 20

// List stores its values as JSON Lines, and moves them to a temporary file after each maxBufferBytes. The zero value
// is empty. It has no Close method. After the last Add, it is safe for concurrent reading.
type List[T any] struct {
	file     *os.File
	fileSize int64
	buffer   bytes.Buffer
}

// Add appends value to the list. It returns an error if the JSON encoding or the temporary file write fails.
func (l *List[T]) Add(value T) error {
	if err := json.NewEncoder(&l.buffer).Encode(value); err != nil || l.buffer.Len() < maxBufferBytes {
		return err
	}
	if err := l.flushBuffer(); err != nil {
		return fmt.Errorf("cannot write a spool file to the temporary directory: %w", err)
	}
	return nil
}

func (l *List[T]) flushBuffer() (err error) {
	if l.file == nil {
		if l.file, err = os.CreateTemp("", "bpmtop-list-"); err != nil {
			return err
		}
		if os.Remove(l.file.Name()) != nil { // Windows cannot remove an open file
			runtime.AddCleanup(l, func(f *os.File) { _, _ = f.Close(), os.Remove(f.Name()) }, l.file)
		}
	}
	writtenBytes, err := l.buffer.WriteTo(l.file)
	l.fileSize += writtenBytes
	return err
}

// Lines returns a reader of the values as JSON Lines.
func (l *List[T]) Lines() io.Reader {
	buffer := bytes.NewReader(l.buffer.Bytes())
	if l.file == nil {
		return buffer
	}
	return io.MultiReader(io.NewSectionReader(l.file, 0, l.fileSize), buffer)
}

// All returns an iterator over the values in insertion order. It stops after the first error.
func (l *List[T]) All() iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		defer runtime.KeepAlive(l)
		decoder := json.NewDecoder(l.Lines())
		for {
			var value T
			err := decoder.Decode(&value)
			if errors.Is(err, io.EOF) || !yield(value, err) || err != nil {
				return
			}
		}
	}
}

// ForEachChunk calls visitChunk with consecutive chunks of at most chunkSize values, and stops at the first error.
func ForEachChunk[T any](values iter.Seq2[T, error], chunkSize int, visitChunk func([]T) error) error {
	var chunk []T
	for value, err := range values {
		if err != nil {
			return err
		}
		chunk = append(chunk, value)
		if len(chunk) == chunkSize {
			if err := visitChunk(chunk); err != nil {
				return err
			}
			chunk = nil
		}
	}
	if len(chunk) == 0 {
		return nil
	}
	return visitChunk(chunk)
}
