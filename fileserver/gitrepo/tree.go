package gitrepo

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"natron/internal/job"
)

const (
	maxLinks = 40
	// maxLinkSize is the longest target that Linux allows.
	maxLinkSize = 4096
	// treeWeight makes the cache keep the trees of the last few dozen commits.
	treeWeight = 256 << 10
)

// Blob is a regular file of a commit.
type Blob struct {
	Size int64
	Mode fs.FileMode
	id   string
}

// node is a file, link or folder of a commit.
type node struct {
	Blob
	path     string
	link     string
	parent   *node
	children map[string]*node // nil unless it is a folder
}

func (r *Repository) tree(ctx context.Context, commit string) (*node, error) {
	r.listing.Lock()
	defer r.listing.Unlock()
	return r.trees.Get(commit, treeWeight, func() (*node, error) {
		listed, err := r.git(ctx, nil, "ls-tree", "-r", "-t", "-l", "-z", commit)
		if err != nil {
			return nil, fmt.Errorf("reading the copy of %s: %w", r.URL(), err)
		}
		return r.parseTree(string(listed))
	})
}

func (r *Repository) parseTree(listed string) (*node, error) {
	folders := map[string]*node{".": {children: map[string]*node{}}}
	for line := range strings.SplitSeq(listed, "\x00") {
		description, name, _ := strings.Cut(line, "\t")
		fields, parent := strings.Fields(description), folders[path.Dir(name)]
		// Git itself stores such names as "..", though it never makes them.
		if len(fields) != 4 || fields[1] == "commit" || parent == nil || name == "." || !fs.ValidPath(strings.ToValidUTF8(name, "?")) {
			continue
		}
		item := &node{Blob: Blob{Mode: 0o644, id: fields[2]}, path: name, parent: parent}
		item.Size, _ = strconv.ParseInt(fields[3], 10, 64)
		switch fields[0] {
		case "040000":
			item.children, folders[name] = map[string]*node{}, item
		case "100755":
			item.Mode = 0o755
		case "120000":
			if item.Size == 0 || item.Size > maxLinkSize {
				continue
			}
			target, err := r.Read(item.Blob)
			if err != nil {
				return nil, err
			}
			item.link = string(target)
		}
		parent.children[path.Base(name)] = item
	}
	return folders["."], nil
}

// follow returns what a relative path leads to, or nil. No link leads out of the commit.
func (n *node) follow(relative string, links *int) *node {
	for part := range strings.SplitSeq(relative, "/") {
		if n == nil || part == "" || part == "." {
			continue
		} else if part == ".." {
			n = n.parent
		} else if n = n.children[part]; n != nil && n.link != "" {
			if *links++; *links > maxLinks || path.IsAbs(n.link) {
				return nil
			}
			n = n.parent.follow(n.link, links)
		}
	}
	return n
}

// Mount is a folder of one commit, as it appears in an environment.
type Mount struct {
	*Repository
	Point     string // the folder in which it appears
	SkipLinks bool

	ref, commit string
	top         *node
	root        string
	hidden      []string // folders of the commit that hold pillar
}

// below returns the rest of a path that is a folder or is in it.
func below(folder, name string) (rest string, ok bool) {
	if folder == "" || folder == name {
		return name[len(folder):], true
	}
	return strings.CutPrefix(name, folder+"/")
}

// locate returns what is at a clean path of the environment, or nil.
func (m *Mount) locate(name string) *node {
	rest, ok := below(m.Point, name)
	if !ok {
		return nil
	}
	return m.step(m.top.follow(m.root, new(int)), rest)
}

func (m *Mount) step(from *node, relative string) *node {
	links := 0
	found := from.follow(relative, &links)
	if found == nil || links > 0 && m.SkipLinks || m.hides(found.path) {
		return nil
	}
	return found
}

// hides reports whether a path of the commit is pillar. A root strictly inside the pillar's is served.
func (m *Mount) hides(name string) bool {
	_, served := below(m.root, name)
	return slices.ContainsFunc(m.hidden, func(secret string) bool {
		_, inside := below(secret, name)
		rest, rootInside := below(secret, m.root)
		return inside && (!served || !rootInside || rest == "")
	})
}

// Find returns the regular file at a clean path.
func (m *Mount) Find(name string) (Blob, bool) {
	if found := m.locate(name); found != nil && found.children == nil {
		return found.Blob, true
	}
	return Blob{}, false
}

// Walk visits all that is below a clean path, and enters a folder if visit returns true.
func (m *Mount) Walk(folder string, visit func(job.Entry) bool) {
	if rest, above := below(folder, m.Point); above && rest != "" && m.locate(m.Point) != nil {
		for part := range strings.SplitSeq(rest, "/") {
			if folder = path.Join(folder, part); !visit(job.Entry{Path: folder, Dir: true}) {
				return
			}
		}
	}
	m.walk(m.locate(folder), folder, nil, visit)
}

func (m *Mount) walk(folder *node, name string, parents []*node, visit func(job.Entry) bool) {
	if folder == nil || slices.Contains(parents, folder) {
		return
	}
	for base, child := range folder.children {
		if target := m.step(folder, base); target != nil {
			entry := job.Entry{Path: path.Join(name, base), Dir: target.children != nil, Link: child.link}
			if visit(entry) && entry.Dir {
				m.walk(target, entry.Path, append(parents, folder), visit)
			}
		}
	}
}
