// Package limitio reads a file or a response into memory, up to a size limit.
// docs/safety.md lists the limits.
package limitio

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MiB is the number of bytes in one mebibyte.
const MiB = 1 << 20

// SizeLimitError reports that Source is larger than Limit bytes.
type SizeLimitError struct {
	Source string
	Limit  int64
}

func (e SizeLimitError) Error() string {
	return fmt.Sprintf("%s is larger than %d MiB, which is the limit", e.Source, e.Limit/MiB)
}

// ReadAll reads reader to EOF. It returns a SizeLimitError that names source if there are more than limit bytes.
func ReadAll(reader io.Reader, source string, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(reader, limit+1))
	if int64(len(content)) > limit {
		return nil, SizeLimitError{source, limit}
	}
	return content, err
}

// ReadText reads and decodes at most limit bytes from reader, like ReadAll. A byte order mark selects the encoding
// and is removed.
func ReadText(reader io.Reader, source string, limit int64) ([]byte, error) {
	return ReadAll(transform.NewReader(reader, unicode.BOMOverride(transform.Nop)), source, limit)
}

// ReadFile reads the file at path. It returns a SizeLimitError if the file is larger than limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) { return readPath(path, limit, ReadAll) }

// ReadTextFile reads and decodes the file at path, like ReadText. It returns a SizeLimitError above limit bytes.
func ReadTextFile(path string, limit int64) ([]byte, error) { return readPath(path, limit, ReadText) }

func readPath(path string, limit int64, readContent func(io.Reader, string, int64) ([]byte, error)) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if fileInfo, err := file.Stat(); err == nil && fileInfo.Size() > limit {
		return nil, SizeLimitError{path, limit}
	}
	return readContent(file, path, limit)
}
