package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"natron/internal/job"
)

// fewPaths is the most that are synced one by one. Syncing a file system is quicker for more, but
// waits for other programs' writes too.
const fewPaths = 64

// unsynced is the new files and changed folders that a job must put on disk before it reports.
type unsynced struct {
	mu             sync.Mutex
	files, folders map[string]bool
}

func syncLater(env *job.Env, p place, contentToo bool) {
	pending := job.Slot[unsynced](env.Job)
	pending.mu.Lock()
	defer pending.mu.Unlock()
	if pending.folders == nil {
		pending.files, pending.folders = map[string]bool{}, map[string]bool{}
		env.Job.Defer(pending.flush)
	}
	pending.folders[filepath.Dir(p.path)] = true
	if contentToo {
		pending.files[p.path] = true
	}
}

func (u *unsynced) flush() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	files, folders := u.files, u.folders
	u.files, u.folders = nil, nil
	var group errgroup.Group
	if len(files)+len(folders) <= fewPaths {
		for _, paths := range []map[string]bool{files, folders} {
			for path := range paths {
				group.Go(func() error { return syncPath(path, unix.Fsync) })
			}
		}
		return group.Wait()
	}
	devices := map[uint64]bool{}
	for folder := range folders {
		if info, found := Stat(folder); found && !devices[info.Dev] {
			devices[info.Dev] = true
			group.Go(func() error { return syncPath(folder, unix.Syncfs) })
		}
	}
	return group.Wait()
}

func syncPath(path string, flush func(fd int) error) error {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil // a later state has moved it, removed it or locked it away
	}
	defer file.Close()
	if err := flush(int(file.Fd())); err != nil && !errors.Is(err, unix.EINVAL) {
		return &fs.PathError{Op: "sync", Path: path, Err: err}
	}
	return nil
}
