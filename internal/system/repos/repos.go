// Package repos edits the repositories of apt and dnf, and their signing keys.
package repos

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/packages"
	"natron/internal/textedit"
	"natron/internal/value"
)

// Spec holds the arguments that describe a repository.
type Spec struct {
	Name          string   `arg:"name|repo,required" doc:"A line of sources.list (apt), or the repository's id (dnf)."`
	HumanName     string   `arg:"humanname" doc:"The repository's title (dnf)."`
	File          string   `arg:"file" doc:"The file to keep it in: .list or .sources (apt)."`
	CleanFile     bool     `arg:"clean_file" doc:"Drop everything else from the file (apt)."`
	Enabled       *bool    `arg:"enabled" doc:"Whether the repository is used."`
	Disabled      *bool    `arg:"disabled" doc:"The opposite of enabled."`
	Dist          string   `arg:"dist" doc:"The suite, in place of the line's (apt)."`
	Comps         string   `arg:"comps" doc:"The components, with commas, in place of the line's (apt)."`
	Architectures string   `arg:"architectures" doc:"The architectures, with commas (apt)."`
	SignedBy      string   `arg:"signedby" doc:"The keyring that signs the repository, if the line names none (apt)."`
	Comments      []string `arg:"comments" doc:"Comments to keep with it."`
	Key
	InsecureKey  bool   `arg:"allow_insecure_key" default:"true" doc:"Accept a key_url without TLS."`
	PPA          string `arg:"ppa" doc:"A Launchpad archive, as owner/name (Ubuntu)."`
	PPAAuth      string `arg:"ppa_auth" doc:"The user:password of a private Launchpad archive, which needs keyid."`
	RemovePPAKey bool   `arg:"keyid_ppa" doc:"Remove a Launchpad archive's keyring along with it."`
	Copr         string `arg:"copr" doc:"A Copr project, as owner/name (dnf)."`
	Refresh      bool   `arg:"refresh|refresh_db" default:"true" doc:"Refresh the indexes after a change (apt)."`
	Folders

	Settings *value.Dict `arg:",extra" doc:"Further settings of a dnf repository, such as baseurl and gpgkey."`

	_ args.Ignored `arg:"aptkey|consolidate|strict_config|saltenv|gpgautoimport"`
}

// Folders holds the argument that says where dnf's repositories are.
type Folders struct {
	BaseDir args.CommaList `arg:"basedir,keyword" doc:"The folders of .repo files, in place of /etc/yum.repos.d; a new one goes in the first that exists (dnf)."`
}

// Where returns the folders, for code that takes any arguments that embed them.
func (f Folders) Where() Folders { return f }

// Key holds the arguments that say where a signing key comes from.
type Key struct {
	KeyURL    string   `arg:"key_url|path" doc:"The source of the signing key (apt)."`
	KeyText   string   `arg:"key_text|text" doc:"The signing key, armored (apt)."`
	KeyIDs    []string `arg:"keyid" doc:"The ids or fingerprints of the signing keys (apt)."`
	KeyServer string   `arg:"keyserver" doc:"The server to get keyid from (apt)."`
}

func (s Spec) isDisabled() bool {
	return s.Disabled != nil && *s.Disabled || s.Enabled != nil && !*s.Enabled
}

// Edit is a planned change to the repositories.
type Edit struct {
	// Changes is in Salt's shape, and empty if there is nothing to do.
	Changes *value.Dict
	manager *packages.Manager
	refresh bool
	steps   []func(ctx context.Context) error
}

// store is one package manager's way of keeping repositories.
type store interface {
	list() *value.Dict
	get(spec Spec) (*value.Dict, error)
	set(edit *Edit, spec Spec) error
	remove(edit *Edit, spec Spec) error
}

// Repositories are those of the machine, as they were when they were read.
type Repositories struct {
	store   store
	manager *packages.Manager
}

// Load reads the repositories. Fetch is for keys, and is called only when an edit is applied.
func Load(env *job.Env, fetch packages.Fetcher, folders Folders) (r Repositories, err error) {
	if r.manager, err = packages.For(env); err != nil {
		return r, err
	}
	if r.manager.IsApt() {
		r.store, err = loadApt(env, fetch)
	} else {
		r.store, err = loadDnf(env, folders.BaseDir)
	}
	return r, err
}

// List describes every repository.
func (r Repositories) List() *value.Dict { return r.store.list() }

// Get describes one repository, or returns an empty dict.
func (r Repositories) Get(spec Spec) (*value.Dict, error) { return r.store.get(spec) }

// Set plans to add or update a repository.
func (r Repositories) Set(spec Spec) (*Edit, error) {
	edit := &Edit{Changes: value.NewDict(0), manager: r.manager, refresh: spec.Refresh && r.manager.IsApt()}
	return edit, r.store.set(edit, spec)
}

// Remove plans to remove a repository.
func (r Repositories) Remove(spec Spec) (*Edit, error) {
	edit := &Edit{Changes: value.NewDict(0), manager: r.manager}
	return edit, r.store.remove(edit, spec)
}

// Apply makes the change.
func (e *Edit) Apply(ctx context.Context) (err error) {
	if e.Changes.Len() == 0 {
		return nil
	}
	e.manager.Outdate()
	for _, step := range e.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if e.refresh {
		_, err = e.manager.Refresh(ctx, packages.Options{})
	}
	return err
}

// save adds the step that writes a file, or removes one that is left empty in a folder of parts.
func (e *Edit) save(env *job.Env, file *textedit.File) {
	if file.Missing && file.Perms.Mode == nil {
		file.Perms.Mode = new(files.Mode(0o644))
	}
	e.steps = append(e.steps, func(context.Context) error {
		if strings.TrimSpace(file.Text) == "" && strings.HasSuffix(filepath.Dir(file.Path), ".d") {
			return files.RemoveAll(file.Path)
		}
		if err := files.MkdirAll(env, filepath.Dir(file.Path), files.Perms{Mode: new(files.Mode(0o755))}); err != nil {
			return err
		}
		return file.Save(env)
	})
}

func (e *Edit) delete(path string) {
	e.steps = append(e.steps, func(context.Context) error { return files.RemoveAll(path) })
}

// compare notes how a repository's description changes.
func (e *Edit) compare(name string, before, after *value.Dict) {
	if before.Len() == 0 {
		e.Changes.Set("repo", name)
		return
	}
	for _, key := range slices.Concat(after.Keys(), before.Keys()) {
		if key := value.Str(key); !value.Equal(before.Get(key), after.Get(key)) {
			e.Changes.Set(key, value.DictOf("new", after.Get(key), "old", before.Get(key)))
		}
	}
}
