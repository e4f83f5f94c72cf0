// Package overlay keeps what functions and states change in a setting, such as schedule or beacons.
package overlay

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"natron/internal/config"
	"natron/internal/hashcache"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

const formatVersion = 1

// Setting names a dict of entries in the configuration and the pillar, and the file of changes to it.
type Setting string

func (s Setting) path(settings *config.Config) string { return settings.DataPath(string(s)) }

// Stamp returns what differs after each Store.
func (s Setting) Stamp(settings *config.Config) hashcache.Stamp {
	info, err := os.Stat(s.path(settings))
	if err != nil {
		return hashcache.Stamp{}
	}
	return hashcache.StampOf(info)
}

// Stored returns the changed entries, where None hides a configured one.
func (s Setting) Stored(settings *config.Config) (*value.Dict, error) {
	data, err := os.ReadFile(s.path(settings))
	if errors.Is(err, fs.ErrNotExist) {
		return &value.Dict{}, nil
	} else if err != nil {
		return nil, err
	} else if len(data) == 0 || data[0] != formatVersion {
		return nil, fmt.Errorf("%s was written by a later release of Natron", s.path(settings))
	}
	return value.Encoded(data[1:]).Dict()
}

// Merged returns all entries. What is stored wins over the configuration, and that over the pillar.
func (s Setting) Merged(settings *config.Config, pillar *value.Dict) (*value.Dict, error) {
	own, err := s.Stored(settings)
	all := pillar.Dict(string(s)).Clone()
	all.Update(settings.Dict(string(s)).Clone())
	for name, definition := range own.All() {
		if all.Put(name, definition); definition == nil {
			all.Delete(name)
		}
	}
	return all, err
}

type storeLock struct{ sync.Mutex }

// Store sets one entry, or removes it for nil. A daemon sees the change within a second.
func (s Setting) Store(env *job.Env, name string, definition value.Value) error {
	lock := job.Slot[storeLock](env.Process)
	lock.Lock()
	defer lock.Unlock()
	own, err := s.Stored(env.Config)
	if err != nil {
		return err
	}
	if own.Set(name, definition); definition == nil && !env.Config.Dict(string(s)).Has(name) {
		own.Delete(name)
	}
	encoded, err := value.Encode(own)
	if err = errors.Join(err, os.MkdirAll(env.Config.DataPath(), 0o700)); err != nil {
		return err
	}
	return files.WriteAtomic(s.path(env.Config), append([]byte{formatVersion}, encoded...), 0o600)
}
