package deliver

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"bpmtop/internal/watch/digest"
)

func writeJSONLine(writer io.Writer, d digest.Digest) error { return json.NewEncoder(writer).Encode(d) }

// appendToFile calls writeContent with the file at path. It reopens the file on each call to support log rotation.
// If a write to a regular file fails, it truncates the file to its previous size.
func appendToFile(path string, writeContent func(io.Writer) error) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	initialInfo, err := file.Stat()
	if err != nil {
		return err
	}
	err = writeContent(file)
	if !initialInfo.Mode().IsRegular() {
		return err
	}
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, os.Truncate(path, initialInfo.Size()))
	}
	return nil
}
