package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

func isSystemFolder(path string) bool {
	switch path {
	case "/", "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib32", "/lib64", "/libx32", "/media",
		"/mnt", "/opt", "/proc", "/root", "/run", "/sbin", "/srv", "/sys", "/tmp", "/usr", "/var",
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/var/lib":
		return true
	}
	return false
}

// CheckCleanable returns an error if a path leads to a folder that must never be emptied.
func CheckCleanable(path string) error {
	resolved, _ := filepath.EvalSymlinks(path)
	if isSystemFolder(filepath.Clean(path)) || isSystemFolder(resolved) {
		return fmt.Errorf("Refusing to empty %s, which is a system directory", path)
	}
	return nil
}

// CheckRemovable returns the error with which RemoveAll would refuse a path, and changes nothing.
func CheckRemovable(path string) error { return withRemovable(path, func(place) error { return nil }) }

// RemoveAll removes a file, a link or a whole folder. It refuses system folders, and a folder that
// has anything mounted in it. A missing path is no error.
func RemoveAll(path string) error { return withRemovable(path, place.removeAll) }

func withRemovable(path string, do func(place) error) error {
	refusal := fmt.Errorf("Refusing to remove %s, which is a system directory", path)
	if path == "" || isSystemFolder(filepath.Clean(path)) {
		return refusal
	}
	err := at("remove", path, false, func(p place) error {
		st, err := p.lstat()
		switch {
		case isSystemFolder(p.path):
			return refusal
		case err != nil:
			return err
		case p.name == ".":
			return fmt.Errorf("Refusing to remove %s, whose name ends in a dot", path)
		case st.Mode&unix.S_IFMT == unix.S_IFDIR:
			if mount := mountWithin(p.path); mount != "" {
				return fmt.Errorf("Refusing to remove %s, as %s is a mount point", path, mount)
			}
		}
		return do(p)
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	return err
}

func mountWithin(folder string) string {
	table, _ := os.ReadFile("/proc/self/mounts") // without it, empty still stops at a mount
	escaped := strings.NewReplacer(`\`, `\134`, " ", `\040`, "\t", `\011`, "\n", `\012`).Replace(folder)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > 1 && strings.HasPrefix(fields[1]+"/", escaped+"/") {
			return fields[1]
		}
	}
	return ""
}

func (p place) removeAll() error {
	err := unix.Unlinkat(p.dir, p.name, 0)
	if err == nil || errors.Is(err, unix.ENOENT) {
		return nil
	}
	if folder, openErr := p.open(unix.O_RDONLY|unix.O_DIRECTORY, 0); openErr == nil {
		defer folder.Close()
		if err := p.empty(folder); err != nil {
			return err
		}
		err = unix.Unlinkat(p.dir, p.name, unix.AT_REMOVEDIR)
	} else if errors.Is(openErr, fs.ErrNotExist) {
		return nil
	}
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return &fs.PathError{Op: "remove", Path: p.path, Err: err}
	}
	return nil
}

func (p place) empty(folder *os.File) error {
	dir := int(folder.Fd())
	var parent, self unix.Statx_t
	for fd, st := range map[int]*unix.Statx_t{p.dir: &parent, dir: &self} {
		_ = unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, st) // old kernels rely on mountWithin
	}
	if parent.Mnt_id != self.Mnt_id {
		return fmt.Errorf("Refusing to remove %s, which is a mount point", p.path)
	}
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if err := (place{dir: dir, name: name, path: p.path + "/" + name}).removeAll(); err != nil {
			return err
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // another program was quicker, and the folders beside it must still go
		return nil
	}
	return err
}
