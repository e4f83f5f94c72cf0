// Package unpack lists and extracts tar, zip and rar archives. Nothing in an archive can make it write
// outside the folder that it is given.
package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"natron/internal/system/files"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/nwaples/rardecode/v2"
	"github.com/ulikunitz/xz"
)

// MaxEntries bounds the entries of an archive.
const MaxEntries = 5_000_000

const (
	xzMagic    = "\xfd7zXZ\x00"
	bzip2Magic = "BZh"
)

// Entry is one file, folder or link of an archive.
type Entry struct {
	Name       string // as the archive spells it
	Path       string // cleaned, and without the stripped folders
	Mode       fs.FileMode
	Link       string // what a symbolic link leads to, or the Path of a hard link's file
	ModTime    time.Time
	UID, GID   int
	User       string
	Group      string
	HasOwner   bool
	IsHardLink bool
}

// Archive is a file and how to read it.
type Archive struct {
	Path     string
	Format   string   // tar, zip or rar
	Password string   // of a zip or rar archive
	Flatten  bool     // drop every folder
	Strip    int      // how many leading folders to drop from each name
	Renames  []Rename // applied to each name before that
}

// GuessFormat returns tar, zip or rar by a name's suffix, or "".
func GuessFormat(name string) string {
	switch suffix := strings.ToLower(path.Ext(name)); suffix {
	case ".tar", ".tgz", ".tbz2", ".tbz", ".txz", ".tlz", ".tzst":
		return "tar"
	case ".zip", ".rar":
		return suffix[1:]
	case ".gz", ".bz2", ".xz", ".zst":
		return strings.TrimSuffix(GuessFormat(name[:len(name)-len(suffix)]), "zip")
	}
	return ""
}

type visitor func(entry Entry, open func() (io.ReadCloser, error)) error

// List returns the entries. An archive with a name that leaves its folder is an error.
func (a Archive) List(ctx context.Context) (entries []Entry, err error) {
	err = a.walk(ctx, func(entry Entry, _ func() (io.ReadCloser, error)) error {
		if entries = append(entries, entry); len(entries) > MaxEntries {
			return fmt.Errorf("the archive has more than %d entries", MaxEntries)
		}
		return nil
	})
	return entries, err
}

func (a Archive) walk(ctx context.Context, visit visitor) error {
	checked := func(entry Entry, open func() (io.ReadCloser, error)) (err error) {
		if entry.Path, err = a.place(entry.Name); err == nil && entry.IsHardLink {
			entry.Link, err = a.place(entry.Link)
		}
		if err != nil || entry.Path == "" {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		for _, rename := range a.Renames {
			if rename.inLinks && entry.Mode&fs.ModeSymlink != 0 {
				entry.Link = rename.apply(entry.Link)
			}
		}
		return visit(entry, open)
	}
	switch a.Format {
	case "tar":
		return walkTar(a.Path, checked)
	case "zip":
		return a.walkZip(checked)
	case "rar":
		return a.walkRar(checked)
	}
	return fmt.Errorf("%s archives are not supported by Natron", a.Format)
}

// place returns where a name goes, or "" if stripping leaves nothing of it.
func (a Archive) place(name string) (string, error) {
	for _, rename := range a.Renames {
		name = rename.apply(name)
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' }) // like tar, this drops a leading slash
	if a.Flatten {
		a.Strip = max(len(parts)-1, strings.Count(name, "/"))
	}
	if len(parts) <= a.Strip {
		return "", nil
	}
	relative := path.Join(parts[a.Strip:]...)
	if !filepath.IsLocal(relative) {
		return "", fmt.Errorf("the archive holds %q, which is outside the directory that it is extracted to", name)
	}
	return relative, nil
}

func walkTar(name string, visit visitor) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, err := decompress(file)
	if err != nil {
		return err
	}
	defer stream.Close()
	for reader := tar.NewReader(stream); ; {
		h, err := reader.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // the checksum comes last
			return err
		} else if err != nil {
			return fmt.Errorf("reading the tar archive: %w", err)
		} else if h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		entry := Entry{
			Name: h.Name, Mode: h.FileInfo().Mode(), Link: h.Linkname, IsHardLink: h.Typeflag == tar.TypeLink, ModTime: h.ModTime,
			HasOwner: true, UID: h.Uid, GID: h.Gid, User: h.Uname, Group: h.Gname,
		}
		if err := visit(entry, func() (io.ReadCloser, error) { return io.NopCloser(reader), nil }); err != nil {
			return err
		}
	}
}

func decompress(file *os.File) (io.ReadCloser, error) {
	stream := bufio.NewReaderSize(file, 256<<10)
	magic, _ := stream.Peek(6)
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(stream)
	case bytes.HasPrefix(magic, []byte(bzip2Magic)):
		return io.NopCloser(bzip2.NewReader(stream)), nil
	case bytes.HasPrefix(magic, []byte(xzMagic)):
		reader, err := xz.NewReader(stream)
		return io.NopCloser(reader), err
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		reader, err := zstd.NewReader(stream)
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	}
	return io.NopCloser(stream), nil
}

func (a Archive) walkZip(visit visitor) error {
	reader, err := zip.OpenReader(a.Path)
	if err != nil {
		return fmt.Errorf("reading the zip archive: %w", err)
	}
	defer reader.Close()
	if i := slices.IndexFunc(reader.File, func(f *zip.File) bool { return isEncrypted(f) && f.UncompressedSize64 > 0 }); i >= 0 {
		if err := checkPassword(reader.File[i], a.Password); err != nil {
			return err
		}
	}
	for _, file := range reader.File {
		open := func() (io.ReadCloser, error) { return openZipped(file, a.Password) }
		entry := Entry{Name: file.Name, Mode: file.Mode(), ModTime: file.Modified}
		const madeOnUnix = 3
		if file.CreatorVersion>>8 != madeOnUnix || entry.Mode.Perm() == 0 {
			entry.Mode = withDefaultPerm(entry.Mode)
		}
		if entry.Mode&fs.ModeSymlink != 0 {
			if entry.Link, err = readLink(open); err != nil {
				return err
			}
		}
		if err := visit(entry, open); err != nil {
			return err
		}
	}
	return nil
}

func (a Archive) walkRar(visit visitor) error {
	reader, err := rardecode.OpenReader(a.Path, rardecode.Password(a.Password))
	if err != nil {
		return fmt.Errorf("reading the rar archive: %w", err)
	}
	defer reader.Close()
	open := func() (io.ReadCloser, error) { return io.NopCloser(reader), nil }
	for {
		h, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the rar archive: %w", err)
		}
		entry := Entry{Name: h.Name, Mode: h.Mode(), ModTime: h.ModificationTime, Link: h.LinkTarget}
		switch isLink := entry.Mode&fs.ModeSymlink != 0; {
		case isLink && entry.Link == "":
			entry.Link, err = readLink(open)
		case !isLink && entry.Link != "":
			entry.IsHardLink = true
		case h.HostOS != rardecode.HostOSUnix:
			entry.Mode = withDefaultPerm(entry.Mode)
		}
		if err == nil {
			err = visit(entry, open)
		}
		if err != nil {
			return err
		}
	}
}

// IsEncrypted reports whether a zip archive needs a password.
func (a Archive) IsEncrypted() (bool, error) {
	reader, err := zip.OpenReader(a.Path)
	if err != nil {
		return false, fmt.Errorf("reading the zip archive: %w", err)
	}
	defer reader.Close()
	return slices.ContainsFunc(reader.File, isEncrypted), nil
}

func isEncrypted(file *zip.File) bool { return file.Flags&1 != 0 }

func withDefaultPerm(mode fs.FileMode) fs.FileMode {
	if mode.IsDir() {
		return mode.Type() | 0o755
	}
	return mode.Type() | 0o644
}

func readLink(open func() (io.ReadCloser, error)) (string, error) {
	content, err := open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, 4096))
	return string(target), err
}

// Expand returns the archive as a plain tar file in a folder if its compression is slow to read, as
// listing and extracting would each pay for that. The caller removes a Path that is new.
func (a Archive) Expand(folder string) (Archive, error) {
	file, err := os.Open(a.Path)
	if err != nil {
		return a, err
	}
	defer file.Close()
	magic := make([]byte, len(xzMagic))
	if _, err := file.ReadAt(magic, 0); err != nil || string(magic) != xzMagic && !bytes.HasPrefix(magic, []byte(bzip2Magic)) {
		return a, nil
	}
	stream, err := decompress(file)
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return a, err
	}
	defer stream.Close()
	plain, err := files.WriteTemp(folder, ".tar", stream, files.Perms{})
	if err == nil {
		a.Path = plain
	}
	return a, err
}
