package states

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// savedDict is a dict in the minion's cache, which the daemon and salt-call share.
type savedDict string

func savedAt(env *job.Env, name string) savedDict {
	return savedDict(env.Config.CachePath("runs", url.PathEscape(env.ID)+"."+name+".v1"))
}

// load returns an empty dict if none is saved.
func (s savedDict) load() (*value.Dict, error) {
	data, err := os.ReadFile(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return value.Encoded(data).Dict()
}

// change saves what edit makes of the dict. An empty one leaves no file.
func (s savedDict) change(edit func(*value.Dict)) error {
	d, err := s.load()
	if err != nil {
		return err
	}
	if edit(d); d.Len() == 0 {
		return os.RemoveAll(string(s))
	}
	data, err := value.Encode(d)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(string(s)), 0o700)); err != nil {
		return err
	}
	return files.WriteAtomic(string(s), data, 0o600)
}
