package fileserver

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// dynamicEnv is the environment whose roots serve every name that has none of its own.
const dynamicEnv = "__env__"

// located is a path without links, and what is there.
type located struct {
	path string
	info fs.FileInfo
}

// cleanPath refuses a path that climbs out of its root.
func cleanPath(name string) (string, bool) {
	name = path.Clean(strings.TrimLeft(name, "/"))
	if name == "." {
		return "", true
	}
	return name, filepath.IsLocal(name) && !strings.ContainsRune(name, 0)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// realFolders remembers where configured folders really are.
type realFolders struct{ known sync.Map }

func (f *realFolders) of(folder string) string {
	if known, ok := f.known.Load(folder); ok {
		real, _ := known.(string)
		return real
	}
	absolute, _ := filepath.Abs(folder)
	real, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return absolute // not remembered, as the job may yet create it
	}
	f.known.Store(folder, real)
	return real
}

// rootsOf returns the real folders of an environment.
func (r *Roots) rootsOf(saltenv string) []string {
	var folders, dynamic []string
	for _, root := range r.roots {
		switch root.Env {
		case saltenv:
			folders = root.Folders
		case dynamicEnv:
			dynamic = root.Folders
		}
	}
	if folders == nil && saltenv != "." && filepath.IsLocal(saltenv) && !strings.Contains(saltenv, "/") {
		folders = dynamic
	}
	real := make([]string, len(folders))
	for i, folder := range folders {
		real[i] = r.folders.of(strings.ReplaceAll(folder, dynamicEnv, saltenv))
	}
	return real
}

func (r *Roots) findFile(saltenv, name string) (located, error) {
	clean, ok := cleanPath(name)
	if !ok || clean == "" || r.ignored(clean) {
		return located{}, notFound(saltenv, name)
	}
	for _, root := range r.rootsOf(saltenv) {
		found, err := r.resolve(root, root, clean)
		if err == nil && found.info.Mode().IsRegular() || err != nil && !isAbsent(err) {
			return found, err
		}
	}
	return located{}, notFound(saltenv, name)
}

// resolve follows a clean relative path from a real folder, and through the operator's links.
func (r *Roots) resolve(root, from, relative string) (located, error) {
	at := located{path: from}
	for part := range strings.SplitSeq(relative, "/") {
		var err error
		at.path = filepath.Join(at.path, part)
		if at.info, err = os.Lstat(at.path); err == nil && at.info.Mode().Type() == fs.ModeSymlink {
			if at.path, err = filepath.EvalSymlinks(at.path); err != nil || r.options.SkipLinks {
				return located{}, fs.ErrNotExist
			}
			at.info, err = os.Lstat(at.path)
		}
		if err != nil {
			return located{}, err
		}
	}
	if r.hidden(root, at.path) {
		return located{}, fs.ErrNotExist
	}
	return at, nil
}

func (r *Roots) ignored(relative string) bool {
	return r.options.Ignore != nil && r.options.Ignore(relative)
}

// hidden reports whether a real path must not be served. A root that the operator put strictly
// inside a hidden folder is served all the same.
func (r *Roots) hidden(root, real string) bool {
	if strings.Contains(real, "/.git/") || strings.HasSuffix(real, "/.git") {
		return true
	}
	for _, secret := range r.secrets() {
		if within(secret, real) && (secret == root || !within(secret, root) || !within(root, real)) {
			return true
		}
	}
	return false
}

func within(folder, name string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}
