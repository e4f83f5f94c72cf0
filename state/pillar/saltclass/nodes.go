package saltclass

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// nodeIndexes remembers where node files are, so that a fleet does not walk the folder once for
// each minion.
type nodeIndexes struct {
	mu       sync.Mutex
	byFolder map[string]*nodeIndex
}

type nodeIndex struct {
	paths   map[string]string // by minion id
	folders map[string]time.Time
	settled bool // no folder had changed so lately that another change could keep its time
}

const (
	settlingTime   = 2 * time.Second
	maxFolderDepth = 40
)

// find returns the file of a node, or "".
func (n *nodeIndexes) find(folder, id string) (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	index := n.byFolder[folder]
	if index == nil || !index.current() {
		index = &nodeIndex{paths: map[string]string{}, folders: map[string]time.Time{}, settled: true}
		if err := index.walk(folder, 0); err != nil {
			return "", err
		}
		if n.byFolder == nil {
			n.byFolder = map[string]*nodeIndex{}
		}
		n.byFolder[folder] = index
	}
	return index.paths[id], nil
}

func (x *nodeIndex) current() bool {
	for folder, modified := range x.folders {
		if info, err := os.Stat(folder); err != nil || !info.ModTime().Equal(modified) {
			return false
		}
	}
	return x.settled
}

func (x *nodeIndex) walk(folder string, depth int) error {
	info, err := os.Stat(folder)
	if err != nil {
		return err
	}
	if depth > maxFolderDepth {
		return fmt.Errorf("%s is nested more than %d folders deep", folder, maxFolderDepth)
	}
	x.folders[folder], x.settled = info.ModTime(), x.settled && time.Since(info.ModTime()) > settlingTime
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if isFolder(path, entry) {
			if err := x.walk(path, depth+1); err != nil {
				return err
			}
		} else if id, ok := strings.CutSuffix(entry.Name(), ".yml"); ok {
			x.paths[id] = path
		}
	}
	return err
}

func isFolder(path string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
