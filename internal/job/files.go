package job

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"strings"
)

// Files is a job's view of the served trees. Paths are relative, with slashes. A missing file is an
// error that wraps fs.ErrNotExist; any other error must not be taken for that. It is safe for
// concurrent use.
type Files interface {
	// Envs returns the environments, in their configured order.
	Envs(ctx context.Context) ([]string, error)
	// Stat describes a regular file, following links.
	Stat(ctx context.Context, saltenv, path string) (FileInfo, error)
	// Read returns a file of at most MaxReadSize. The caller must not change the bytes.
	Read(ctx context.Context, saltenv, path string) ([]byte, error)
	// Open streams a file of any size. Reading fails, before io.EOF, if the content is damaged.
	Open(ctx context.Context, saltenv, path string) (io.ReadCloser, error)
	// List returns every file and folder below a folder ("" for all), sorted by path.
	List(ctx context.Context, saltenv, folder string) ([]Entry, error)
	// Prefetch says that these paths, which need not exist, will soon be asked for, so that one
	// round trip can serve them all.
	Prefetch(ctx context.Context, saltenv string, paths []string)
}

// MaxReadSize bounds a file that is read whole: an SLS, a template or data.
const MaxReadSize = 64 << 20

// FileInfo describes a served file.
type FileInfo struct {
	Size int64
	Mode fs.FileMode // permission bits
	Hash [sha256.Size]byte
}

// Entry is one item of a listing.
type Entry struct {
	Path string // from the root of the environment
	Dir  bool
	Link string // the target, if the entry is a symbolic link
}

// ParseURL splits salt://path?saltenv=name. The environment is fallback if the URL names none.
func ParseURL(url, fallback string) (saltenv, path string, ok bool) {
	path, ok = strings.CutPrefix(url, "salt://")
	if !ok {
		return "", "", false
	}
	path, saltenv, _ = strings.Cut(path, "?saltenv=")
	if saltenv == "" {
		saltenv = fallback
	}
	return saltenv, strings.TrimLeft(path, "|/"), true
}
