package fileserver

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"natron/internal/job"
)

// MaxEntries bounds a listing, which links can make much longer than the tree.
const MaxEntries = 1_000_000

type walker struct {
	ctx     context.Context
	roots   *Roots
	seen    map[string]bool // an earlier root's entry hides a later one's
	entries []job.Entry
}

func (w *walker) folder(root, real, relative string, parents []string) error {
	if len(w.entries) > MaxEntries {
		return fmt.Errorf("the tree holds more than %d files", MaxEntries)
	}
	if err := w.ctx.Err(); err != nil || slices.Contains(parents, real) {
		return err
	}
	children, err := os.ReadDir(real)
	if err != nil && !isAbsent(err) {
		return err
	}
	for _, child := range children {
		if err := w.child(root, real, path.Join(relative, child.Name()), child, parents); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) child(root, parent, relative string, child fs.DirEntry, parents []string) error {
	entry := job.Entry{Path: relative, Dir: child.IsDir()}
	real, kind := filepath.Join(parent, child.Name()), child.Type()
	if child.Name() == ".git" || w.roots.ignored(relative) {
		return nil
	}
	if kind == fs.ModeSymlink {
		entry.Link, _ = os.Readlink(real)
		target, err := w.roots.resolve(root, parent, child.Name())
		if err != nil {
			return nil // a link that leads nowhere, or to something hidden
		}
		real, kind, entry.Dir = target.path, target.info.Mode().Type(), target.info.IsDir()
	}
	if !kind.IsRegular() && !kind.IsDir() || w.roots.hidden(root, real) {
		return nil
	}
	if !w.seen[relative] {
		w.seen[relative] = true
		w.entries = append(w.entries, entry)
	}
	if entry.Dir {
		return w.folder(root, real, relative, append(parents, parent))
	}
	return nil
}
