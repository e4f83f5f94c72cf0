package file

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

// kept holds the paths that a clean spares; true spares all below a path too.
type kept map[string]bool

func (k kept) add(path string, below bool) {
	path = filepath.Clean(path)
	k[path] = k[path] || below
	for parent := filepath.Dir(path); ; parent = filepath.Dir(parent) {
		if _, known := k[parent]; known {
			return
		}
		k[parent] = false
	}
}

// requiredPaths returns what the file states that this one requires manage in a folder.
func requiredPaths(ctx context.Context, env state.Env, folder string) (kept, error) {
	names, globs := requiredNames(env.Declared.Get("require"))
	keep := kept{}
	for _, chunk := range env.Chunks {
		name, id := chunk.Text("name"), chunk.Text("__id__")
		required := names[name] || names[id] || globs.Match(name) || globs.Match(id)
		if !required || !filepath.IsAbs(name) || !files.Within(name, folder) {
			continue
		}
		if chunk.Text("fun") != "recurse" {
			keep.add(name, true)
			continue
		}
		var other recurseArgs
		if _, err := recurseSpec().Decode(args.Call{Keywords: chunk}, &other); err != nil {
			return nil, err
		}
		tree, err := other.listing(ctx, source.WithSaltenv(env.Env, chunk.Text("__env__")))
		if err != nil {
			return nil, err
		}
		tree.keepIn(keep, name)
	}
	return keep, nil
}

func requiredNames(requisites value.Value) (names map[string]bool, globs source.Patterns) {
	names = map[string]bool{}
	items, _ := value.Items(requisites)
	for _, item := range items {
		name, _ := item.(string)
		if requisite, ok := item.(*value.Dict); ok {
			name = cmp.Or(requisite.Text("file"), requisite.Text("id"))
		}
		if names[name] = name != ""; strings.ContainsAny(name, "*?[") {
			globs = append(globs, func(path string) bool { return glob.Match(name, path) })
		}
	}
	return names, globs
}

// strays returns what a clean removes from a folder: the topmost paths, and all of them.
func (k kept) strays(root string, exclude source.Patterns) (topmost, all []string, err error) {
	root = filepath.Clean(root)
	if err := files.CheckCleanable(root); err != nil || k[root] || !files.IsDir(root) {
		return nil, nil, err
	}
	// visit reports whether everything in a folder goes.
	var visit func(folder string) (bool, error)
	visit = func(folder string) (emptied bool, err error) {
		entries, err := os.ReadDir(folder)
		emptied = true
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			whole, spared := k[path]
			goes, before := !spared && !exclude.Match(path[len(root)+1:]), len(topmost)
			if entry.IsDir() && !whole {
				inside, err := visit(path)
				if errors.Is(err, os.ErrNotExist) {
					continue // it was removed since the listing
				} else if err != nil {
					return false, err
				}
				goes = goes && inside
			}
			if goes {
				topmost, all = append(topmost[:before], path), append(all, path)
			}
			emptied = emptied && goes
		}
		return emptied, err
	}
	_, err = visit(root)
	return topmost, all, err
}
