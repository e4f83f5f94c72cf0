package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/value"
)

// Mode is permission bits as chmod takes them, with setuid, setgid and sticky.
type Mode uint32

// ParseMode reads octal digits.
func ParseMode(text string) (Mode, error) {
	bits, err := strconv.ParseUint(strings.TrimPrefix(strings.Trim(text, `"' `), "0o"), 8, 12)
	if err != nil {
		return 0, fmt.Errorf("'%s' is not an octal mode such as 0644", text)
	}
	return Mode(bits), nil
}

// UnmarshalArg reads 644, '644' and '0644' alike.
func (m *Mode) UnmarshalArg(v value.Value) (err error) {
	*m, err = ParseMode(value.Str(v))
	return err
}

func (m Mode) String() string { return fmt.Sprintf("%04o", uint32(m)) }

// Perms is an owner and a mode. What is nil stays as it is, or gets its default in something new.
type Perms struct {
	UID, GID *int
	Mode     *Mode
}

// Info is what stat says of a path.
type Info struct{ unix.Stat_t }

// Stat describes a path, and reports whether it is there.
func Stat(path string) (info Info, found bool) { return info, unix.Stat(path, &info.Stat_t) == nil }

// Lstat is Stat without following a link at the end.
func Lstat(path string) (info Info, found bool) { return info, unix.Lstat(path, &info.Stat_t) == nil }

// Perm returns the permission bits.
func (i *Info) Perm() Mode { return Mode(i.Mode & 0o7777) }

// Perms returns the owner and mode.
func (i *Info) Perms() Perms {
	return Perms{UID: new(int(i.Uid)), GID: new(int(i.Gid)), Mode: new(i.Perm())}
}

// IsDir reports whether it is a folder.
func (i *Info) IsDir() bool { return i.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsFile reports whether it is a regular file.
func (i *Info) IsFile() bool { return i.Mode&unix.S_IFMT == unix.S_IFREG }

// IsLink reports whether it is a symbolic link.
func (i *Info) IsLink() bool { return i.Mode&unix.S_IFMT == unix.S_IFLNK }

// Exists reports whether a path leads to anything.
func Exists(path string) bool { _, found := Stat(path); return found }

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool { info, _ := Stat(path); return info.IsDir() }

// IsFile reports whether a path leads to a regular file.
func IsFile(path string) bool { info, _ := Stat(path); return info.IsFile() }

// IsLink reports whether a path is a symbolic link.
func IsLink(path string) bool { info, _ := Lstat(path); return info.IsLink() }

// processUmask comes from /proc, as the system call cannot read the mask without changing it.
var processUmask = sync.OnceValue(func() Mode {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "Umask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	if mask, err := ParseMode(digits); err == nil {
		return mask
	}
	return 0o022
})

// Umask returns the mask for the job's new files.
func Umask(env *job.Env) Mode {
	if env.Umask != nil {
		return Mode(*env.Umask & fs.ModePerm)
	}
	return processUmask()
}

// SetPerms changes an owner and mode. A link that is not followed has only an owner.
func SetPerms(path string, perms Perms, follow bool) error {
	return at("change the owner or mode of", path, follow, func(p place) error { return p.setPerms(perms) })
}

func (p place) setPerms(perms Perms) error {
	fd, err := unix.Openat(p.dir, p.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var now Info
	if err := unix.Fstat(fd, &now.Stat_t); err != nil {
		return err
	}
	uid, gid, mode := or(perms.UID, int(now.Uid)), or(perms.GID, int(now.Gid)), or(perms.Mode, now.Perm())
	newOwner := uid != int(now.Uid) || gid != int(now.Gid)
	if newOwner {
		if err := unix.Fchownat(fd, "", uid, gid, unix.AT_EMPTY_PATH); err != nil {
			return err
		}
	}
	if now.IsLink() || mode == now.Perm() && (!newOwner || mode&0o6000 == 0) { // chown clears setuid
		return nil
	}
	return p.chmod(fd, mode)
}

// chmod goes through /proc, as fchmod refuses a descriptor that was opened only for its path.
func (p place) chmod(fd int, mode Mode) error {
	err := unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), uint32(mode))
	if !errors.Is(err, unix.ENOENT) {
		return err
	}
	return unix.Fchmodat(p.dir, p.name, uint32(mode), 0) // a chroot without /proc
}

func or[T any](given *T, fallback T) T {
	if given != nil {
		return *given
	}
	return fallback
}
