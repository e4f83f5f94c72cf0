// Package files changes files so that a crash or a failure never leaves half of one, and so that
// another user's symbolic link cannot redirect a write.
package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteAtomic replaces one of Natron's own files. When it returns, the file is on disk.
func WriteAtomic(path string, data []byte, perm fs.FileMode) error {
	return WriteAtomicFrom(path, bytes.NewReader(data), perm)
}

// WriteAtomicFrom is WriteAtomic for a stream. If reading fails, the old file stays.
func WriteAtomicFrom(path string, content io.Reader, perm fs.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = io.Copy(temp, content)
	if err = errors.Join(err, temp.Chmod(perm), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir puts a folder's entries on disk.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
