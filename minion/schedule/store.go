package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

const formatVersion = 1

// switchKey is Salt's entry that turns the whole schedule off.
const switchKey = "enabled"

func storePath(settings *config.Config) string { return settings.DataPath("schedule") }

// stored returns what the functions and states have set, where None hides a configured job.
func stored(settings *config.Config) (*value.Dict, error) {
	data, err := os.ReadFile(storePath(settings))
	if errors.Is(err, fs.ErrNotExist) {
		return &value.Dict{}, nil
	} else if err != nil {
		return nil, err
	} else if len(data) == 0 || data[0] != formatVersion {
		return nil, fmt.Errorf("%s was written by a later release of Natron", storePath(settings))
	}
	return value.Encoded(data[1:]).Dict()
}

// merged returns the whole schedule. What is stored wins over the configuration, and that over the pillar.
func merged(settings *config.Config, pillar *value.Dict) (*value.Dict, error) {
	own, err := stored(settings)
	all := pillar.Dict("schedule").Clone()
	all.Update(settings.Dict("schedule").Clone())
	for name, definition := range own.All() {
		if all.Put(name, definition); definition == nil {
			all.Delete(name)
		}
	}
	return all, err
}

type storeLock struct{ sync.Mutex }

// store sets one job's definition. A daemon sees the change within a second.
func store(env *job.Env, name string, definition value.Value) error {
	lock := job.Slot[storeLock](env.Process)
	lock.Lock()
	defer lock.Unlock()
	own, err := stored(env.Config)
	if err != nil {
		return err
	}
	if own.Set(name, definition); definition == nil && !env.Config.Dict("schedule").Has(name) {
		own.Delete(name)
	}
	encoded, err := value.Encode(own)
	if err = errors.Join(err, os.MkdirAll(env.Config.DataPath(), 0o700)); err != nil {
		return err
	}
	return files.WriteAtomic(storePath(env.Config), append([]byte{formatVersion}, encoded...), 0o600)
}
