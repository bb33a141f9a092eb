package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
)

// FindNewerCopies maps a task id of the archive in dir to the id of the latest run that archived the task again. It
// searches the other archives under root whose database is origin. It ignores unreadable parts, and parts for whose
// transaction isAborted returns true.
func FindNewerCopies(
	dir, root string, origin Origin, isAborted func(transactionID int64) (bool, error),
) (map[string]string, error) {
	decoder, err := newDecoder()
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	archivedAt := map[string]time.Time{}
	oldestTime := time.Now()
	visitHeaders(decoder, dir, time.Time{}, func(partHeader partFileHeader) {
		if partHeader.Time.Before(oldestTime) {
			oldestTime = partHeader.Time
		}
		for _, id := range partHeader.Tasks {
			if partHeader.Time.After(archivedAt[id]) {
				archivedAt[id] = partHeader.Time
			}
		}
	})
	runDirs, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	newerRuns := map[string]string{}
	var firstErr error
	for _, runDir := range runDirs {
		if runDir.Name() == filepath.Base(dir) {
			continue
		}
		visitHeaders(decoder, filepath.Join(root, runDir.Name()), oldestTime, func(partHeader partFileHeader) {
			newerIDs := slices.DeleteFunc(partHeader.Tasks, func(id string) bool {
				previousTime, found := archivedAt[id]
				return !found || !partHeader.Time.After(previousTime)
			})
			if len(newerIDs) == 0 || !partHeader.IsSameDatabase(origin) {
				return
			}
			if wasAborted, err := isAborted(partHeader.TransactionID); wasAborted || err != nil {
				firstErr = cmp.Or(firstErr, err)
				return
			}
			for _, id := range newerIDs {
				archivedAt[id] = partHeader.Time
				newerRuns[id] = runDir.Name()
			}
		})
	}
	return newerRuns, firstErr
}

// clockTolerance is the maximum accepted lag of a file's modification time behind header.Time.
const clockTolerance = time.Hour

// visitHeaders calls visitHeader with the header of each readable part in dir that may have been written after since.
// For a version 1 header, which stores no time, Time is the file's modification time.
func visitHeaders(decoder *zstd.Decoder, dir string, since time.Time, visitHeader func(partFileHeader)) {
	partNames, _ := ListParts(dir) // an unreadable dir is treated as empty
	for _, name := range partNames {
		path := filepath.Join(dir, name)
		fileInfo, err := os.Stat(path)
		if err != nil || fileInfo.ModTime().Add(clockTolerance).Before(since) {
			continue
		}
		partHeader := partFileHeader{Time: fileInfo.ModTime()}
		if readHeader(decoder, path, &partHeader) == nil {
			visitHeader(partHeader)
		}
	}
}

func readHeader(decoder *zstd.Decoder, path string, partHeader *partFileHeader) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := decoder.Reset(file); err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(decoder, maxHeaderBytes)).Decode(partHeader)
}
