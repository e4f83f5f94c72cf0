package archive

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/unpack"
)

const recordVersion = 1

// record is what was last unpacked from a source into a folder. With it, a run that changes nothing
// neither fetches nor reads the archive.
type record struct {
	Version int
	Sum     string
	Entries []recordedEntry

	path string
}

type recordedEntry struct {
	Name, Path []byte // not always UTF-8
	Mode       fs.FileMode
	HardLink   bool `json:",omitempty"`
	Tar        bool `json:",omitempty"`
}

// loadRecord returns an empty record if there is none that this version can read.
func loadRecord(env *job.Env, folder, url, flags string) (r record) {
	path := env.Config.CachePath("archives", fmt.Sprintf("%x", sha256.Sum256([]byte(folder+"\x00"+url+"\x00"+flags))))
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &r) != nil || r.Version != recordVersion {
		r = record{}
	}
	r.path = path
	return r
}

func (r record) entries() []unpack.Entry {
	entries := make([]unpack.Entry, len(r.Entries))
	for i, e := range r.Entries {
		entries[i] = unpack.Entry{Name: string(e.Name), Path: string(e.Path), Mode: e.Mode, IsHardLink: e.HardLink, HasOwner: e.Tar}
	}
	return entries
}

func (r record) save(sum string, entries []unpack.Entry) error {
	r.Version, r.Sum, r.Entries = recordVersion, sum, make([]recordedEntry, len(entries))
	for i, e := range entries {
		r.Entries[i] = recordedEntry{[]byte(e.Name), []byte(e.Path), e.Mode, e.IsHardLink, e.HasOwner}
	}
	data, err := json.Marshal(r)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(r.path), 0o700)
	}
	if err != nil {
		return err
	}
	return files.WriteAtomic(r.path, data, 0o600)
}
