package outbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bpmtop/internal/atomicfile"
	"bpmtop/internal/limitio"
	"bpmtop/internal/watch/digest"
)

// entry is one pending digest.
type entry struct {
	path        string
	sizeBytes   int
	unsavedData []byte // the encoded digest until it is written to disk, then nil
	isRejected  bool
}

// listEntries returns the digests in dir, oldest first, and the highest sequence number.
func listEntries(dir string) (entries []*entry, lastSequence int64, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	for _, file := range files {
		sequence, parseErr := strconv.ParseInt(strings.TrimSuffix(file.Name(), ".json"), 10, 64)
		fileInfo, statErr := file.Info()
		if parseErr == nil && statErr == nil {
			entries = append(entries, &entry{path: filepath.Join(dir, file.Name()), sizeBytes: int(fileInfo.Size())})
			lastSequence = max(lastSequence, sequence)
		}
	}
	return entries, lastSequence, err
}

func getEntryPath(dir string, sequence int64) string {
	return filepath.Join(dir, fmt.Sprintf("%012d.json", sequence))
}

func (e *entry) setDigest(d digest.Digest) {
	e.unsavedData, _ = json.Marshal(d) // fails only for a year after 9999; the entry then counts as unreadable
	e.sizeBytes = len(e.unsavedData)
}

func (e *entry) saveToDisk() error {
	if e.unsavedData == nil {
		return nil
	}
	err := atomicfile.MakeDir(filepath.Dir(e.path))
	if err == nil {
		err = atomicfile.WriteFile(e.path, bytes.NewReader(e.unsavedData))
	}
	if err == nil {
		e.unsavedData = nil
	}
	return err
}

func (e *entry) loadDigest() (d digest.Digest, err error) {
	content := e.unsavedData
	if content == nil {
		content, err = limitio.ReadFile(e.path, int64(DefaultLimits.Bytes))
		if err != nil {
			return d, err
		}
	}
	switch err := json.Unmarshal(content, &d); {
	case d.Version != digest.Version && d.Version != 0: // takes precedence over err, which it can cause
		return digest.Digest{}, fmt.Errorf("unsupported digest version %d, expected %d", d.Version, digest.Version)
	case err != nil || d.Version == 0:
		return digest.Digest{}, errors.Join(errors.New("the digest is corrupt"), err)
	}
	return d, nil
}

func (e *entry) deleteFile() error {
	if err := os.Remove(e.path); !errors.Is(err, fs.ErrNotExist) && e.unsavedData == nil {
		return err
	}
	return nil
}
