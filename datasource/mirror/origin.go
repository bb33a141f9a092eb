package mirror

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bpmtop/datasource"
)

// Origin is the data source of a Store: File if it is set, and otherwise API.
type Origin struct {
	File    string
	API     datasource.API
	Zone    *time.Location // the engine's zone; nil if not configured
	Refresh time.Duration  // polling interval
	// Budget is the maximum fraction of time spent in requests to a service. Zero selects the default.
	Budget float64
	// Listen, if set, is the HOST:PORT for event callbacks. ListenURL, if set, is its URL as seen from the engine.
	Listen, ListenURL string
	// BeforeListening journals the bound address. If it fails, the listener is not registered with the engine.
	BeforeListening func(address string) error
	// Report receives the progress of the initial load. It is cheap and safe for concurrent use.
	Report func(datasource.Progress)
}

// NewDecodingReader decodes r as UTF-8, or as UTF-16 if it starts with that byte order mark.
func NewDecodingReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// NewDecodingWriter is the io.Writer form of NewDecodingReader, for a file that is being appended to.
func NewDecodingWriter(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, unicode.BOMOverride(transform.Nop))
}

// NewProgressReader returns a reader of file that calls o.Report after each read.
func (o Origin) NewProgressReader(file *os.File) io.Reader {
	reader := &progressReader{
		file: file, reportProgress: o.Report,
		Progress: datasource.Progress{Description: "Reading " + filepath.Base(file.Name())},
	}
	if fileInfo, err := file.Stat(); err == nil {
		reader.Total = fileInfo.Size()
	}
	return reader
}

type progressReader struct {
	datasource.Progress
	file           *os.File
	reportProgress func(datasource.Progress)
}

func (r *progressReader) Read(p []byte) (int, error) {
	byteCount, err := r.file.Read(p)
	r.Done += int64(byteCount)
	r.reportProgress(r.Progress)
	return byteCount, err
}
