package files

import (
	"os"
	"path/filepath"
	"slices"
)

// Sweep looks for paths to remove below a folder. It stays on one file system, unless it follows a link.
type Sweep struct {
	Selects     func(path string, info *Info) bool
	FollowLinks bool // look into folders that links lead to as well
	visited     map[[2]uint64]bool
}

// Below returns, deepest first, the paths that are selected, and whether that is all of them. A
// folder counts only if all that is in it does.
func (s *Sweep) Below(folder string) (doomed []string, emptied bool, err error) {
	here, _ := Stat(folder)
	if !s.firstVisit(here) {
		return nil, false, nil
	}
	entries, err := os.ReadDir(folder)
	var leaves, folders []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, found := Lstat(path)
		selected := found && s.Selects(path, &info) // before reading a folder changes its times
		if info.IsDir() && info.Dev == here.Dev || info.IsLink() && s.follows(path) {
			below, allBelow, _ := s.Below(path) // a folder that cannot be read stays
			if doomed = append(doomed, below...); selected && allBelow {
				folders = append(folders, path)
			}
		} else if selected && !info.IsDir() {
			leaves = append(leaves, path)
		}
	}
	return slices.Concat(doomed, leaves, folders), err == nil && len(leaves)+len(folders) == len(entries), err
}

func (s *Sweep) firstVisit(folder Info) bool {
	if s.visited == nil {
		s.visited = map[[2]uint64]bool{}
	}
	id := [2]uint64{folder.Dev, folder.Ino}
	seen := s.visited[id]
	s.visited[id] = true
	return !seen
}

// follows takes only links that a write would follow, and none that leads to a system folder.
func (s *Sweep) follows(link string) bool {
	return s.FollowLinks && IsDir(link) && CheckCleanable(link) == nil && at("follow", link, true, func(place) error { return nil }) == nil
}

// RemoveSwept removes what a Sweep found. A folder that has been filled since is an error.
func RemoveSwept(paths []string) error {
	for _, path := range paths {
		remove := RemoveAll
		if info, _ := Lstat(path); info.IsDir() {
			remove = Rmdir
		}
		if err := remove(path); err != nil {
			return err
		}
	}
	return nil
}
