package unpack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Options say how to extract.
type Options struct {
	DefaultModes bool             // give files and folders the usual modes, not the archive's
	OwnUser      bool             // as root, do not restore a tar archive's owners
	KeepExisting bool             // leave alone a file that is already there
	Skip         func(Entry) bool // may be nil
}

type extraction struct {
	Options
	env     *job.Env
	root    *os.Root
	buffer  []byte
	made    map[string]bool
	folders []Entry
}

// Extract unpacks the archive into a folder that exists, and returns what it unpacked.
func (a Archive) Extract(ctx context.Context, env *job.Env, folder string, options Options) (extracted []Entry, err error) {
	root, err := files.OpenRoot(env, folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	x := &extraction{Options: options, env: env, root: root, buffer: make([]byte, 256<<10), made: map[string]bool{".": true}}
	err = a.walk(ctx, func(entry Entry, open func() (io.ReadCloser, error)) error {
		if x.Skip != nil && x.Skip(entry) {
			return nil
		}
		extracted = append(extracted, entry)
		if err := x.place(ctx, entry, open); err != nil {
			return fmt.Errorf("extracting %s: %w", entry.Name, err)
		}
		return nil
	})
	for _, entry := range slices.Backward(x.folders) { // last, as a folder may be read-only
		err = cmp.Or(err, x.finishFolder(ctx, entry))
	}
	return extracted, err
}

func (x *extraction) mkdirAll(folder string) error {
	if x.made[folder] {
		return nil
	}
	x.made[folder] = true
	return x.root.MkdirAll(folder, 0o777)
}

func (x *extraction) place(ctx context.Context, entry Entry, open func() (io.ReadCloser, error)) error {
	if x.DefaultModes {
		entry.Mode = withDefaultPerm(entry.Mode)
	}
	if entry.Mode.IsDir() {
		x.folders = append(x.folders, entry)
		return x.mkdirAll(entry.Path)
	}
	if err := x.mkdirAll(path.Dir(entry.Path)); err != nil {
		return err
	}
	// A path that is taken is replaced by a rename, so that a failure leaves the old file whole.
	err := x.create(ctx, entry.Path, entry, open)
	if !errors.Is(err, fs.ErrExist) {
		return err
	} else if x.KeepExisting {
		return nil
	}
	temp := path.Join(path.Dir(entry.Path), fmt.Sprintf(".natron-%x.tmp", rand.Uint64()))
	if err = x.create(ctx, temp, entry, open); err == nil {
		err = x.root.Rename(temp, entry.Path)
	}
	_ = x.root.Remove(temp)
	return err
}

func (x *extraction) create(ctx context.Context, name string, entry Entry, open func() (io.ReadCloser, error)) error {
	switch {
	case entry.IsHardLink:
		return x.root.Link(entry.Link, name)
	case entry.Mode&fs.ModeSymlink != 0:
		if err := x.root.Symlink(entry.Link, name); err != nil || !x.restoresOwner(entry) {
			return err
		}
		uid, gid := x.owner(ctx, entry)
		return x.root.Lchown(name, uid, gid)
	case !entry.Mode.IsRegular():
		return errors.New("devices and pipes are not extracted")
	}
	file, err := x.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	content, err := open()
	if err == nil {
		_, err = io.CopyBuffer(struct{ io.Writer }{file}, struct{ io.Reader }{content}, x.buffer)
		err = errors.Join(err, content.Close(), x.describe(ctx, file, entry))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = x.root.Remove(name) // or the next run would take half a file for the whole
	}
	return err
}

func (x *extraction) finishFolder(ctx context.Context, entry Entry) error {
	folder, err := x.root.Open(entry.Path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return x.describe(ctx, folder, entry)
}

// describe gives an open file its owner, mode and time.
func (x *extraction) describe(ctx context.Context, file *os.File, entry Entry) error {
	if x.restoresOwner(entry) {
		if err := file.Chown(x.owner(ctx, entry)); err != nil && !errors.Is(err, unix.EINVAL) { // an id that a container cannot map
			return err
		}
	}
	stamp := unix.NsecToTimeval(entry.ModTime.UnixNano())
	return errors.Join(file.Chmod(entry.Mode), unix.Futimes(int(file.Fd()), []unix.Timeval{stamp, stamp}))
}

func (x *extraction) restoresOwner(entry Entry) bool {
	return entry.HasOwner && !x.OwnUser && os.Geteuid() == 0
}

// owner goes by the names where this machine has them, as tar does.
func (x *extraction) owner(ctx context.Context, entry Entry) (uid, gid int) {
	uid, gid = entry.UID, entry.GID
	if user, err := accounts.Of(x.env).User(ctx, entry.User); err == nil {
		uid = user.UID
	}
	if group, err := accounts.Of(x.env).Group(ctx, entry.Group); err == nil {
		gid = group.GID
	}
	return uid, gid
}

// Names returns the names of entries as Salt lists them: a tar archive's folders without their slash.
func Names(entries []Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name; entry.HasOwner {
			names[i] = strings.TrimSuffix(entry.Name, "/")
		}
	}
	return names
}

// Top returns the first part of each entry's path, once each, and whether any of them is not a folder.
func Top(entries []Entry) (names []string, anyFile bool) {
	seen := map[string]bool{".": true}
	for _, entry := range entries {
		first, _, nested := strings.Cut(entry.Path, "/")
		if anyFile = anyFile || !nested && entry.Mode.IsRegular(); !seen[first] {
			seen[first], names = true, append(names, first)
		}
	}
	return names, anyFile
}

// Trim is the argument trim_output: how many names to report, or 0 for all.
type Trim int

// UnmarshalArg takes True for 100.
func (t *Trim) UnmarshalArg(v value.Value) error {
	count, _ := v.(int)
	if v == true {
		count = 100
	}
	*t = Trim(max(count, 0))
	return nil
}

// Of returns the names to report.
func (t Trim) Of(names []string) []string {
	if t == 0 {
		return names
	}
	return names[:min(int(t), len(names))]
}
