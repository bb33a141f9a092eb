package stambia

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"bpmtop/datasource/mirror"
)

// fileFollower passes the data appended to the file at path to parser, and reopens the file after a rotation.
type fileFollower struct {
	path    string
	parser  *parser
	file    *os.File
	decoder io.WriteCloser
	offset  int64
	// lastBytes holds the last bytes read. If the file has other bytes at that offset, it was truncated, even if it
	// has since grown beyond offset.
	lastBytes []byte
}

const lastBytesSize = 256

func (t *fileFollower) resetFile(file *os.File) {
	t.file, t.decoder = file, mirror.NewDecodingWriter(t.parser)
	t.offset, t.lastBytes = 0, nil
}

// Write implements io.Writer.
func (t *fileFollower) Write(chunk []byte) (int, error) {
	t.offset += int64(len(chunk))
	t.lastBytes = append(t.lastBytes, chunk[max(0, len(chunk)-lastBytesSize):]...)
	t.lastBytes = t.lastBytes[max(0, len(t.lastBytes)-lastBytesSize):]
	return t.decoder.Write(chunk)
}

// checkFile reports whether there is unread data. If the log was rotated and the new file is non-empty, it opens that
// file and returns it as nextFile.
func (t *fileFollower) checkFile() (nextFile *os.File, hasData bool, err error) {
	openInfo, err := t.file.Stat()
	if err != nil {
		return nil, false, err
	}
	pathInfo, err := os.Stat(t.path)
	switch {
	case err == nil && !os.SameFile(openInfo, pathInfo) && pathInfo.Size() > 0:
		nextFile, err = os.Open(t.path)
		return nextFile, true, err
	case err != nil && !errors.Is(err, fs.ErrNotExist): // the path does not exist during a rotation
		return nil, false, err
	default:
		return nil, openInfo.Size() != t.offset || t.isTruncated(), nil
	}
}

func (t *fileFollower) isTruncated() bool {
	currentBytes := make([]byte, len(t.lastBytes))
	byteCount, _ := t.file.ReadAt(currentBytes, t.offset-int64(len(currentBytes))) // a short read fails the comparison
	return !bytes.Equal(currentBytes[:byteCount], t.lastBytes)
}

// readToEnd reads t.file to EOF, and then nextFile unless it is nil.
func (t *fileFollower) readToEnd(nextFile *os.File) error {
	if t.isTruncated() {
		if _, err := t.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		if err := t.switchFile(t.file); err != nil {
			return err
		}
	}
	if _, err := io.Copy(t, t.file); err != nil || nextFile == nil {
		return err
	}
	if err := errors.Join(t.file.Close(), t.switchFile(nextFile)); err != nil {
		return err
	}
	return t.readToEnd(nil)
}

func (t *fileFollower) switchFile(file *os.File) error {
	err := errors.Join(t.decoder.Close(), t.parser.finishFile())
	t.resetFile(file)
	return err
}
