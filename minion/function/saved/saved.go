// Package saved keeps small dicts in the minion's cache, which the daemon and salt-call share.
package saved

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Dict is the path of a saved dict.
type Dict string

// At returns the minion's dict of that name.
func At(env *job.Env, name string) Dict {
	return Dict(env.Config.CachePath("runs", url.PathEscape(env.ID)+"."+name+".v1"))
}

// Load returns an empty dict if none is saved.
func (s Dict) Load() (*value.Dict, error) {
	data, err := os.ReadFile(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return value.Encoded(data).Dict()
}

// Change saves what edit makes of the dict, while other changes wait. An empty one leaves no file.
func (s Dict) Change(edit func(*value.Dict)) error {
	folder, err := lock(filepath.Dir(string(s)))
	if err != nil {
		return err
	}
	defer folder.Close()
	d, err := s.Load()
	if err != nil {
		return err
	}
	if edit(d); d.Len() == 0 {
		return os.RemoveAll(string(s))
	}
	data, err := value.Encode(d)
	if err != nil {
		return err
	}
	return files.WriteAtomic(string(s), data, 0o600)
}

// lock makes a folder, and holds it until it is closed.
func lock(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}
