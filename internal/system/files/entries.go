package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/job"
)

// Mkdir makes one folder.
func Mkdir(env *job.Env, path string, perms Perms) error {
	return at("create the directory", path, false, func(p place) error {
		mode := or(perms.Mode, 0o777&^Umask(env))
		if err := unix.Mkdirat(p.dir, p.name, uint32(mode&0o1777)); err != nil {
			return err
		}
		if perms.Mode == nil && mode&processUmask() != 0 {
			perms.Mode = &mode
		}
		if perms == (Perms{}) {
			return nil
		}
		return p.setPerms(perms)
	})
}

// MkdirAll makes a folder and its missing parents, all with perms.
func MkdirAll(env *job.Env, path string, perms Perms) error {
	if IsDir(path) {
		return nil
	}
	if parent := filepath.Dir(filepath.Clean(path)); parent != path {
		if err := MkdirAll(env, parent, perms); err != nil {
			return err
		}
	}
	err := Mkdir(env, path, perms)
	if errors.Is(err, fs.ErrExist) && IsDir(path) {
		return nil
	}
	return err
}

// Symlink makes a symbolic link. It replaces a file or link at the path in one step.
func Symlink(target, path string, perms Perms) error {
	return at("link", path, false, func(p place) error {
		err := p.replaceWith(func(name string) error { return unix.Symlinkat(target, p.dir, name) })
		if err != nil || perms.UID == nil && perms.GID == nil {
			return err
		}
		return unix.Fchownat(p.dir, p.name, or(perms.UID, -1), or(perms.GID, -1), unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Link makes a hard link. It replaces a file or link at the path in one step.
func Link(target, path string) error {
	return at("link", target, false, func(from place) error {
		return at("link", path, false, func(p place) error {
			return p.replaceWith(func(name string) error { return unix.Linkat(from.dir, from.name, p.dir, name, 0) })
		})
	})
}

func (p place) replaceWith(create func(name string) error) error {
	if err := create(p.name); !errors.Is(err, unix.EEXIST) {
		return err
	}
	temp := p.sibling()
	if err := create(temp.name); err != nil {
		return err
	}
	err := unix.Renameat(p.dir, temp.name, p.dir, p.name)
	_ = unix.Unlinkat(p.dir, temp.name, 0) // still there after a failure, or if both were one file
	return err
}

// Rename moves a path within its file system.
func Rename(from, to string) error {
	return at("rename", from, false, func(source place) error {
		return at("rename to", to, false, func(p place) error { return unix.Renameat(source.dir, source.name, p.dir, p.name) })
	})
}

// Move is Rename that also crosses file systems.
func Move(env *job.Env, from, to string) error {
	err := Rename(from, to)
	if !errors.Is(err, unix.EXDEV) {
		return err
	}
	if err := CheckRemovable(from); err != nil {
		return err
	}
	if err := CopyTree(env, from, to, os.Geteuid() == 0); err != nil {
		return err
	}
	if err := job.Slot[unsynced](env.Job).flush(); err != nil {
		return err
	}
	return RemoveAll(from)
}

// SetTimes sets when a file was last read and last changed.
func SetTimes(path string, atime, mtime time.Time) error {
	return at("set the times of", path, true, func(p place) error {
		times := []unix.Timespec{unix.NsecToTimespec(atime.UnixNano()), unix.NsecToTimespec(mtime.UnixNano())}
		return unix.UtimesNanoAt(p.dir, p.name, times, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// Copy writes one file's content to another.
func Copy(env *job.Env, from, to string, perms Perms) error {
	source, err := Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return Write(env, to, source, perms)
}

// CopyTree copies a file, a link or a folder with all in it, keeping modes and times.
func CopyTree(env *job.Env, from, to string, keepOwners bool) error {
	info, found := Lstat(from)
	if !found {
		return &fs.PathError{Op: "copy", Path: from, Err: unix.ENOENT}
	}
	perms := info.Perms()
	if !keepOwners {
		perms.UID, perms.GID = nil, nil
	}
	var err error
	switch {
	case info.IsLink():
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return Symlink(target, to, perms)
	case info.IsDir():
		if err = copyFolder(env, from, to, keepOwners); err == nil {
			err = SetPerms(to, perms, true)
		}
	default:
		err = Copy(env, from, to, perms)
	}
	if err != nil {
		return err
	}
	return SetTimes(to, time.Unix(info.Atim.Unix()), time.Unix(info.Mtim.Unix()))
}

func copyFolder(env *job.Env, from, to string, keepOwners bool) error {
	if Within(to, from) {
		return errors.New("Cannot copy " + from + " into itself")
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if !IsDir(to) {
		if err := Mkdir(env, to, Perms{Mode: new(Mode(0o700))}); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := CopyTree(env, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), keepOwners); err != nil {
			return err
		}
	}
	return nil
}

// Within reports whether a path is a folder or lies below it, going by their names alone.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Touch makes a file if it is missing, and sets its times: in seconds since 1970, or nil for now.
func Touch(env *job.Env, path string, atime, mtime *int) error {
	if !Exists(path) {
		if err := WriteText(env, path, "", Perms{}); err != nil {
			return err
		}
	}
	moment := func(seconds *int) time.Time {
		if seconds == nil {
			return time.Now()
		}
		return time.Unix(int64(*seconds), 0)
	}
	return SetTimes(path, moment(atime), moment(mtime))
}

// Mknod makes a device or a pipe, whose kind is S_IFCHR, S_IFBLK or S_IFIFO.
func Mknod(path string, kind uint32, device uint64, perms Perms) error {
	return at("create", path, false, func(p place) error {
		if err := unix.Mknodat(p.dir, p.name, kind|0o600, int(device)); err != nil {
			return err
		}
		return p.setPerms(perms)
	})
}

// Rmdir removes a folder if it is empty.
func Rmdir(path string) error {
	return at("remove", path, false, func(p place) error { return unix.Unlinkat(p.dir, p.name, unix.AT_REMOVEDIR) })
}
