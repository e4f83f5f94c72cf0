package gitrepo

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"natron/internal/job"
)

const (
	maxLinks = 40
	// maxLinkSize is the longest target that Linux allows.
	maxLinkSize = 4096
	// folderWeight is about the memory that a folder's listing takes.
	folderWeight = 2 << 10
	idSize       = 20
)

// The modes of git's tree objects.
const (
	modeFolder     = "40000"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// Blob is a regular file of a commit.
type Blob struct {
	Size int64
	Mode fs.FileMode
	id   string
}

// item is an entry of a git tree.
type item struct{ mode, id string }

// children reads one folder. Commits share most of theirs, so many environments cost little.
func (r *Repository) children(id string) (map[string]item, error) {
	return r.trees.Get(id, folderWeight, func() (map[string]item, error) {
		_, data, err := r.contents.read(r, id, true)
		items := map[string]item{}
		for text := string(data); text != ""; {
			head, rest, _ := strings.Cut(text, "\x00")
			mode, name, _ := strings.Cut(head, " ")
			if len(rest) < idSize {
				return nil, fmt.Errorf("the tree %s of %s is damaged", id, r.URL())
			}
			// Git stores such names as "..", though it never makes them.
			if mode != modeSubmodule && !strings.Contains(name, "/") && !slices.Contains([]string{"", ".", "..", ".git"}, name) {
				items[name] = item{strings.TrimLeft(mode, "0"), hex.EncodeToString([]byte(rest[:idSize]))}
			}
			text = rest[idSize:]
		}
		return items, err
	})
}

// Mount is a folder of one commit, as it appears in an environment.
type Mount struct {
	*Repository
	Point     string // the folder in which it appears
	SkipLinks bool

	ref, commit string
	root        string
	hidden      []string // folders of the commit that hold pillar
}

// Find returns the regular file at a clean path.
func (m *Mount) Find(name string) (file Blob, ok bool, err error) {
	s := search{Mount: m}
	found := s.locate(name)
	if found == nil || found.mode == modeFolder {
		return Blob{}, false, s.err
	}
	if file = (Blob{Mode: 0o644, id: found.id}); found.mode == modeExecutable {
		file.Mode = 0o755
	}
	file.Size, err = m.size(found.id)
	return file, err == nil, err
}

// Walk visits all that is below a clean path, and enters a folder if visit returns true.
func (m *Mount) Walk(folder string, visit func(job.Entry) bool) error {
	s := search{Mount: m}
	if rest, above := below(folder, m.Point); above && rest != "" && s.locate(m.Point) != nil {
		for part := range strings.SplitSeq(rest, "/") {
			if folder = path.Join(folder, part); !visit(job.Entry{Path: folder, Dir: true}) {
				return nil
			}
		}
	}
	s.walk(s.locate(folder), folder, nil, visit)
	return s.err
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

// below returns the rest of a path that is a folder or is in it.
func below(folder, name string) (rest string, ok bool) {
	if folder == "" || folder == name {
		return name[len(folder):], true
	}
	return strings.CutPrefix(name, folder+"/")
}

// node is an item with its real place in the commit.
type node struct {
	item
	path   string
	parent *node
}

// search is one lookup or walk. After a failure to read, it finds nothing more.
type search struct {
	*Mount
	links int
	err   error
}

func (s *search) list(folder *node) (items map[string]item) {
	if s.err == nil && folder != nil && folder.mode == modeFolder {
		items, s.err = s.children(folder.id)
	}
	return items
}

// target returns where a link points, or "" if that cannot be in the commit.
func (s *search) target(link item) string {
	size, err := s.size(link.id)
	var text []byte
	if err == nil && size <= maxLinkSize {
		text, err = s.Read(Blob{Size: size, id: link.id})
	}
	if err != nil {
		s.err = err
	}
	if path.IsAbs(string(text)) {
		return ""
	}
	return string(text)
}

// follow returns what a relative path leads to, or nil. No link leads out of the commit.
func (s *search) follow(at *node, relative string) *node {
	for part := range strings.SplitSeq(relative, "/") {
		switch {
		case at == nil || part == "" || part == ".":
		case part == "..":
			at = at.parent
		default:
			at = s.enter(at, part)
		}
	}
	return at
}

func (s *search) enter(folder *node, name string) *node {
	child, ok := s.list(folder)[name]
	if !ok {
		return nil
	} else if child.mode != modeLink {
		return &node{child, path.Join(folder.path, name), folder}
	}
	s.links++
	if target := s.target(child); target != "" && s.links <= maxLinks {
		return s.follow(folder, target)
	}
	return nil
}

// locate returns what is at a clean path of the environment, or nil.
func (s *search) locate(name string) *node {
	rest, ok := below(s.Point, name)
	if !ok {
		return nil
	}
	return s.step(s.follow(&node{item: item{modeFolder, s.commit + "^{tree}"}}, s.root), rest)
}

func (s *search) step(from *node, relative string) *node {
	s.links = 0
	found := s.follow(from, relative)
	if found == nil || s.links > 0 && s.SkipLinks || s.hides(found.path) {
		return nil
	}
	return found
}

func (s *search) walk(folder *node, name string, parents []string, visit func(job.Entry) bool) {
	if folder == nil || slices.Contains(parents, folder.path) {
		return
	}
	for base, child := range s.list(folder) {
		found := s.step(folder, base)
		if found == nil {
			continue
		}
		entry := job.Entry{Path: path.Join(name, base), Dir: found.mode == modeFolder}
		if child.mode == modeLink {
			entry.Link = s.target(child)
		}
		if visit(entry) && entry.Dir {
			s.walk(found, entry.Path, append(parents, folder.path), visit)
		}
	}
}
