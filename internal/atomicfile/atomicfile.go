// Package atomicfile writes owner-only files atomically, and syncs them to disk.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// WriteFile atomically creates or replaces the file at path with content, and sets mode 0600.
func WriteFile(path string, content io.Reader) error {
	// The rename would replace a symbolic link or a device, such as /dev/stdout, with a regular file.
	if fileInfo, err := os.Lstat(path); err == nil && !fileInfo.Mode().IsRegular() {
		return errors.New("the path exists and is not a regular file")
	}
	dir := filepath.Dir(path)
	file, err := os.CreateTemp(dir, ".partial-")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // a leftover temporary file is harmless
		return err
	}
	return SyncDir(dir)
}

// MakeDir creates dir and its missing parents with mode 0700, and syncs each new entry.
func MakeDir(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := MakeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return SyncDir(parent)
}

// SyncDir flushes the directory entries of dir to disk.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" { // Windows cannot sync a directory
		return nil
	}
	directory, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
