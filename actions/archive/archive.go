// Package archive stores purged rows on disk: one directory per run, with one zstd file (a part) per transaction.
package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"bpmtop/datasource"
	"bpmtop/internal/atomicfile"
	"bpmtop/internal/limitio"
)

// Version is the format version that Writer writes. A version 1 header has no address, identity, time or transaction.
const Version = 2

const (
	formatName = "bpmtop-archive"
	partSuffix = ".zst"
	// maxPartBytes is the maximum size of a part, compressed or not. Only a batch of one task group can approach it.
	maxPartBytes   = 2048 * limitio.MiB
	maxHeaderBytes = 64 * limitio.MiB
)

// Origin identifies the source database of an archive.
type Origin struct {
	Target  string `json:"target"`
	Address string `json:"address"`
	// Identity is the database identifier that datasource.Purger.ReadIdentity returned.
	Identity string `json:"identity"`
}

// IsSameDatabase reports whether o and currentOrigin have equal Identity or, for a version 1 archive, equal Target.
func (o Origin) IsSameDatabase(currentOrigin Origin) bool {
	if o.Identity == "" {
		return o.Target == currentOrigin.Target
	}
	return o.Identity == currentOrigin.Identity
}

// partFileHeader is the first line of a part. The row data of each entry of Tables follows it, in the same order.
type partFileHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Origin
	Time          time.Time     `json:"time"`
	TransactionID int64         `json:"transaction,omitempty"`
	Encoding      string        `json:"encoding"`
	Tasks         []string      `json:"tasks"`
	Tables        []tableHeader `json:"tables"`
}

type tableHeader struct {
	datasource.TableCount
	Columns []string `json:"columns"`
	Bytes   int      `json:"bytes"`
}

// Writer adds parts to an archive. It is safe for concurrent use.
type Writer struct {
	mu               sync.Mutex
	dir              string
	origin           Origin
	lastPartNumber   int
	encoder          *zstd.Encoder
	compressedBuffer bytes.Buffer
}

// Create returns a Writer for dir, which it creates if necessary. New parts are numbered after the existing ones.
func Create(dir string, origin Origin) (*Writer, error) {
	if err := atomicfile.MakeDir(dir); err != nil {
		return nil, err
	}
	partNames, err := ListParts(dir)
	if err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, origin: origin}
	if len(partNames) > 0 {
		w.lastPartNumber = parsePartNumber(partNames[0])
	}
	w.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	return w, err
}

// WritePart writes batch as the next part, and returns after the file is synced.
func (w *Writer) WritePart(batch datasource.ArchiveBatch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.compressBatch(batch)
	if err == nil {
		w.lastPartNumber++
		name := fmt.Sprintf("%06d%s", w.lastPartNumber, partSuffix)
		err = atomicfile.WriteFile(filepath.Join(w.dir, name), &w.compressedBuffer)
	}
	if err != nil {
		return fmt.Errorf("cannot write the archive, so the batch is not deleted: %w", err)
	}
	return nil
}

func (w *Writer) compressBatch(batch datasource.ArchiveBatch) error {
	partHeader := partFileHeader{
		Format: formatName, Version: Version, Origin: w.origin, Time: time.Now(),
		TransactionID: batch.TransactionID, Encoding: batch.Encoding, Tasks: batch.Tasks,
	}
	totalBytes := int64(0)
	for _, table := range batch.Tables {
		partHeader.Tables = append(partHeader.Tables,
			tableHeader{TableCount: table.TableCount, Columns: table.Columns, Bytes: len(table.Data)})
		totalBytes += int64(len(table.Data))
	}
	if totalBytes > maxPartBytes/2 { // the other half is for the header and for incompressible rows
		return limitio.SizeLimitError{Source: "a task with its sub-tasks", Limit: maxPartBytes / 2}
	}
	w.compressedBuffer.Reset()
	w.encoder.Reset(&w.compressedBuffer)
	if err := json.NewEncoder(w.encoder).Encode(partHeader); err != nil {
		return err
	}
	for _, table := range batch.Tables {
		if _, err := w.encoder.Write(table.Data); err != nil {
			return err
		}
	}
	return w.encoder.Close()
}

// ListParts returns the file names of the parts in dir, newest first, which is the restore order.
func ListParts(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var partNames []string
	for _, entry := range entries {
		if parsePartNumber(entry.Name()) > 0 {
			partNames = append(partNames, entry.Name())
		}
	}
	slices.SortFunc(partNames, func(a, b string) int { return parsePartNumber(b) - parsePartNumber(a) })
	return partNames, err
}

func parsePartNumber(name string) int {
	digits, isPart := strings.CutSuffix(name, partSuffix)
	if partNumber, err := strconv.Atoi(digits); isPart && err == nil {
		return partNumber
	}
	return 0
}

// Part is one decoded archive file, which contains the rows that one transaction deleted.
type Part struct {
	Origin
	datasource.ArchiveBatch
}

// ReadPart reads and decodes the file name in dir, and returns an error if its checksum or header is invalid.
func ReadPart(dir, name string) (Part, error) {
	path := filepath.Join(dir, filepath.Base(name))
	compressedBytes, err := limitio.ReadFile(path, maxPartBytes)
	if err != nil {
		return Part{}, err
	}
	partContent, err := decompressBatch(compressedBytes)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return Part{}, limitio.SizeLimitError{Source: path + ", decompressed,", Limit: maxPartBytes}
	} else if err != nil {
		return Part{}, fmt.Errorf("%s is corrupt (%w): move it out of the archive to restore the rest", path, err)
	}
	headerLine, rowData, _ := bytes.Cut(partContent, []byte("\n"))
	var partHeader partFileHeader
	switch err := json.Unmarshal(headerLine, &partHeader); {
	case partHeader.Format == formatName && (partHeader.Version < 1 || partHeader.Version > Version):
		return Part{},
			fmt.Errorf("%s has format version %d, and 1 to %d are supported", path, partHeader.Version, Version)
	case err != nil || partHeader.Format != formatName:
		return Part{}, fmt.Errorf("%s has no valid bpmtop archive header", path)
	}
	part := Part{Origin: partHeader.Origin, Encoding: partHeader.Encoding, TransactionID: partHeader.TransactionID,
		Tasks: partHeader.Tasks}
	for _, table := range partHeader.Tables {
		if table.Bytes < 0 || table.Bytes > len(rowData) {
			return Part{}, fmt.Errorf("%s is truncated in the rows of table %s", path, table.Table)
		}
		part.Tables = append(part.Tables,
			datasource.TableRows{TableCount: table.TableCount, Columns: table.Columns, Data: rowData[:table.Bytes]})
		rowData = rowData[table.Bytes:]
	}
	return part, nil
}

func newDecoder() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPartBytes), zstd.WithDecoderConcurrency(1))
}

func decompressBatch(compressedBytes []byte) ([]byte, error) {
	decoder, err := newDecoder()
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(compressedBytes, nil)
}
