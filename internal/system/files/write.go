package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/job"
)

// LargeSize is the size from which a new file is synced at once, and not with the job's others.
const LargeSize = 16 << 20

// Write gives a file new content, following a link. The file keeps the owner and mode that perms
// leaves open, and its ACLs, extended attributes and SELinux label. If reading the content fails,
// the old file stays whole.
func Write(env *job.Env, path string, content io.Reader, perms Perms) error {
	return at("write", path, true, func(p place) error { return p.write(env, content, perms) })
}

// WriteText is Write for text that is in memory.
func WriteText(env *job.Env, path, text string, perms Perms) error {
	return Write(env, path, strings.NewReader(text), perms)
}

// WriteOverLink is Write, except that a link at the path is replaced and not followed.
func WriteOverLink(env *job.Env, path string, content io.Reader, perms Perms) error {
	return at("write", path, false, func(p place) error { return p.write(env, content, perms) })
}

// ReadText returns the content of a file that Open accepts.
func ReadText(path string) (string, error) {
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		text.Grow(int(info.Size()))
	}
	_, err = io.CopyBuffer(&text, struct{ io.Reader }{file}, make([]byte, min(text.Cap()+512, 1<<20)))
	return text.String(), err
}

func (p place) sibling() place {
	name := fmt.Sprintf(".%.64s.%x.tmp", p.name, rand.Uint64())
	return place{dir: p.dir, name: name, path: p.path}
}

func (p place) write(env *job.Env, content io.Reader, perms Perms) error {
	st, err := p.lstat()
	old := Info{st}
	replacing := err == nil && !old.IsLink()
	if replacing && !old.IsFile() {
		return p.overwrite(content, perms)
	}
	temp := p.sibling()
	file, name, err := temp.draft(content)
	if replacing && (errors.Is(err, os.ErrPermission) || errors.Is(err, unix.EROFS) || errors.Is(err, unix.ENOENT)) {
		return p.overwrite(content, perms) // /proc, /sys, or a file mounted into a read-only folder
	}
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, content)
	if err == nil && replacing {
		err = p.inherit(file, old, perms)
	} else if err == nil {
		err = setOwnerAndMode(file, or(perms.UID, -1), or(perms.GID, -1), or(perms.Mode, 0o666&^Umask(env)))
	}
	if err == nil && (replacing || size >= LargeSize) {
		err = settle(file, size)
	}
	if err == nil {
		err = name()
	}
	if err == nil {
		err = unix.Renameat(p.dir, temp.name, p.dir, p.name)
	}
	if err == nil {
		syncLater(env, p, !replacing)
		return p.labelIfNew(!replacing)
	}
	_ = unix.Unlinkat(p.dir, temp.name, 0)
	if errors.Is(err, unix.EBUSY) { // the file is a mount point
		return p.overwrite(io.NewSectionReader(file, 0, 1<<62), perms)
	}
	return err
}

// draft opens a new file, which has p's name once name is called. Content that is streamed may take
// long, so until then its file has no name at all, and a crash leaves nothing behind.
func (p place) draft(content io.Reader) (file *os.File, name func() error, err error) {
	if _, inMemory := content.(interface{ Len() int }); !inMemory && Exists("/proc/self/fd") {
		if fd, err := unix.Openat(p.dir, ".", unix.O_RDWR|unix.O_TMPFILE|unix.O_CLOEXEC, 0o600); err == nil { // not every file system can
			return os.NewFile(uintptr(fd), p.path), func() error {
				return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", fd), p.dir, p.name, unix.AT_SYMLINK_FOLLOW)
			}, nil
		}
	}
	file, err = p.open(unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
	return file, func() error { return nil }, err
}

// settle syncs a file that nobody else can see yet. A large one also waits for the file clock to
// tick, so that any later write changes its time and its hash can be remembered.
func settle(file *os.File, size int64) error {
	written := time.Now()
	err := file.Sync()
	if size >= LargeSize {
		time.Sleep(30*time.Millisecond - time.Since(written))
	}
	return err
}

func setOwnerAndMode(file *os.File, uid, gid int, mode Mode) error {
	if uid != -1 || gid != -1 {
		if err := file.Chown(uid, gid); err != nil {
			return err
		}
	}
	return unix.Fchmod(int(file.Fd()), uint32(mode))
}

// inherit makes the new file ready to take the old one's place.
func (p place) inherit(file *os.File, old Info, perms Perms) error {
	if err := file.Chown(or(perms.UID, int(old.Uid)), or(perms.GID, int(old.Gid))); err != nil {
		return err
	}
	if err := p.copyAttributes(int(file.Fd())); err != nil {
		return err
	}
	return unix.Fchmod(int(file.Fd()), uint32(or(perms.Mode, old.Perm())))
}

func (p place) copyAttributes(to int) error {
	old, err := p.open(unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer old.Close()
	_ = unix.Fremovexattr(to, "system.posix_acl_access") // inherited from the folder, if there at all
	from := int(old.Fd())
	size, err := unix.Flistxattr(from, nil)
	if size <= 0 || err != nil {
		return nil // none, or a file system without them
	}
	names, data := make([]byte, size), make([]byte, 64<<10)
	if size, err = unix.Flistxattr(from, names); err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(names[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" { // these sign the old content
			continue
		}
		if size, err = unix.Fgetxattr(from, name, data); err == nil {
			err = unix.Fsetxattr(to, name, data[:size], 0)
		}
		if err != nil && !errors.Is(err, unix.ENOTSUP) {
			return fmt.Errorf("keeping the attribute %s of %s: %w", name, p.path, err)
		}
	}
	return nil
}

// overwrite is for what cannot be replaced. It has all of the content before it touches the file.
func (p place) overwrite(content io.Reader, perms Perms) error {
	var whole bytes.Buffer
	if _, err := whole.ReadFrom(content); err != nil {
		return err
	}
	file, err := p.open(unix.O_WRONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := p.setPerms(perms); err != nil {
		return err
	}
	if err := unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, int64(whole.Len())); errors.Is(err, unix.ENOSPC) {
		return err
	}
	if _, err := file.Write(whole.Bytes()); err != nil {
		return err
	}
	for _, err := range []error{file.Truncate(int64(whole.Len())), file.Sync()} {
		if err != nil && !errors.Is(err, unix.EINVAL) { // devices and /proc have neither
			return err
		}
	}
	return nil
}

var selinuxEnforcing = sync.OnceValue(func() bool {
	setting, _ := os.ReadFile("/sys/fs/selinux/enforce")
	return string(setting) == "1"
})

// labelIfNew gives a new file the label that the policy has for its path, not for its temporary name.
func (p place) labelIfNew(isNew bool) error {
	if !isNew || !selinuxEnforcing() {
		return nil
	}
	if err := exec.Command("restorecon", p.path).Run(); err != nil && !errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("labelling %s: %w", p.path, err)
	}
	return nil
}

// WriteTemp makes a new file in a folder ("" for the system's), which the caller removes. It is
// private unless perms has a mode.
func WriteTemp(folder, suffix string, content io.Reader, perms Perms) (string, error) {
	file, err := os.CreateTemp(folder, "natron-*"+suffix)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, setOwnerAndMode(file, or(perms.UID, -1), or(perms.GID, -1), or(perms.Mode, 0o600)), file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}

// InPlace lets change write into a file that exists, opened with some more flags, and syncs it.
func InPlace(path string, flags int, change func(*os.File) error) error {
	return at("write", path, true, func(p place) error {
		file, err := p.open(unix.O_WRONLY|unix.O_NONBLOCK|flags, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := change(file); err != nil {
			return err
		}
		if err := file.Sync(); !errors.Is(err, unix.EINVAL) { // /proc has nothing to sync
			return err
		}
		return nil
	})
}

// Append adds text to the file itself, so that a program which has it open loses nothing. What a
// failure leaves of the text is cut off again.
func Append(path, text string) error {
	return InPlace(path, unix.O_APPEND, func(file *os.File) error {
		n, err := file.WriteString(text)
		if err != nil && n > 0 {
			end, seekErr := file.Seek(0, io.SeekCurrent)
			if seekErr == nil {
				err = errors.Join(err, file.Truncate(end-int64(n)))
			}
		}
		return err
	})
}
