package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"natron/internal/job"

	"golang.org/x/sys/unix"
)

const (
	folderFlags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
	maxLinks    = 40
)

// place is a name in an open folder. Working through it, nobody can swap a parent for a link.
type place struct {
	dir  int
	name string
	path string // without links
}

func (p place) close() { _ = unix.Close(p.dir) }

func (p place) lstat() (st unix.Stat_t, err error) {
	return st, unix.Fstatat(p.dir, p.name, &st, unix.AT_SYMLINK_NOFOLLOW)
}

func (p place) open(flags int, mode uint32) (*os.File, error) {
	fd, err := unix.Openat(p.dir, p.name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), p.path), nil
}

func (p place) readlink() (string, error) {
	buffer := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(p.dir, p.name, buffer)
	return string(buffer[:max(n, 0)]), err
}

// at runs do on the place that a path names, following a link at its end if asked to.
func at(op, path string, follow bool, do func(place) error) error {
	links := 0
	p, err := locate(path, follow, &links)
	if err == nil {
		defer p.close()
		err = do(p)
	}
	if errno, bare := err.(unix.Errno); bare { //nolint:errorlint // only a bare number lacks the path
		return &fs.PathError{Op: op, Path: path, Err: errno}
	}
	return err
}

func locate(path string, follow bool, links *int) (place, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return place{}, err
		}
		path = here + "/" + path
	}
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || name == "." || name == ".." {
		folder, name = path, "."
	}
	dir, resolved, err := openFolder(folder, links)
	if err != nil {
		return place{}, err
	}
	p := place{dir: dir, name: name, path: filepath.Join(resolved, name)}
	if !follow {
		return p, nil
	}
	link, err := p.lstat()
	if err != nil || link.Mode&unix.S_IFMT != unix.S_IFLNK {
		return p, nil
	}
	defer p.close()
	return followLink(p, links)
}

func openFolder(path string, links *int) (dir int, resolved string, err error) {
	dir, err = unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: folderFlags, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil || errors.Is(err, unix.ENOENT) {
		return dir, filepath.Clean(path), err
	}
	// There is a link on the way, or the kernel lacks openat2: take one step at a time.
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" {
		dir, err = unix.Open("/", folderFlags, 0)
		return dir, "/", err
	}
	var p place
	if name == "." || name == ".." {
		p.dir, resolved, err = openFolder(folder, links)
		p.name, p.path = name, filepath.Join(resolved, name)
	} else {
		p, err = locate(path, true, links)
	}
	if err != nil {
		return -1, "", err
	}
	defer p.close()
	dir, err = unix.Openat(p.dir, p.name, folderFlags|unix.O_NOFOLLOW, 0)
	return dir, p.path, err
}

// followLink refuses a link that another user could have planted, unless it leads to something of
// that user's own.
func followLink(p place, links *int) (place, error) {
	if *links++; *links > maxLinks {
		return place{}, unix.ELOOP
	}
	target, owner, err := readLinkAndOwner(p)
	if err != nil {
		return place{}, err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Dir(p.path) + "/" + target
	}
	end, err := locate(target, true, links)
	if err != nil || trusted(owner) || onlyTrustedCanWrite(p.dir) {
		return end, err
	}
	st, err := end.lstat()
	if err != nil {
		err = unix.Fstat(end.dir, &st)
	}
	if err != nil || st.Uid != owner {
		end.close()
		return place{}, fmt.Errorf("Refusing to follow the link %s: user %d made it, and does not own %s", p.path, owner, end.path)
	}
	return end, nil
}

// readLinkAndOwner takes both from one open link, so that they cannot belong to two.
func readLinkAndOwner(p place) (target string, owner uint32, err error) {
	fd, err := unix.Openat(p.dir, p.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", 0, err
	}
	link := place{dir: fd}
	defer link.close()
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return "", 0, err
	}
	target, err = link.readlink()
	return target, st.Uid, err
}

func trusted(uid uint32) bool { return uid == 0 || int(uid) == os.Geteuid() }

func onlyTrustedCanWrite(dir int) bool {
	var st unix.Stat_t
	return unix.Fstat(dir, &st) == nil && trusted(st.Uid) && st.Mode&0o022 == 0
}

// Open opens a regular file for reading, following only the links that a write would follow.
func Open(path string) (file *os.File, err error) {
	err = at("open", path, true, func(p place) error {
		if file, err = p.open(unix.O_RDONLY|unix.O_NONBLOCK, 0); err != nil {
			return err
		}
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			_ = file.Close()
			return fmt.Errorf("%s is not a regular file", path)
		}
		return nil
	})
	return file, err
}

// OpenRoot opens a folder for many writes that must stay inside it, and that the job syncs together.
func OpenRoot(env *job.Env, path string) (root *os.Root, err error) {
	err = at("open", path, true, func(p place) error {
		if root, err = os.OpenRoot(p.path); err != nil {
			return err
		}
		st, _ := p.lstat()
		opened, err := root.Stat(".")
		if err != nil || opened.Sys().(*syscall.Stat_t).Ino != st.Ino {
			_ = root.Close()
			return fmt.Errorf("%s was replaced while it was being opened", path)
		}
		env.Job.Defer(func() error { return syncPath(p.path, unix.Syncfs) })
		return nil
	})
	return root, err
}
