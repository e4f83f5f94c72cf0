// Package received stores the files that minions send with cp.push.
package received

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/value"
	"natron/master"
	"natron/transport"
)

// Limits on one minion, beside file_recv_max_size.
const (
	maxPathLength = 2048
	maxDepth      = 64
	maxUnfinished = 32
	abandonedAge  = time.Hour
)

// Below a minion's folder, a file grows in unfinished and moves to finished once it is whole.
const unfinished, finished = "incoming", "files"

// Start offers minions the service behind cp.push.
func Start(term *master.Term) error {
	term.Offer("cp.push", func(_ context.Context, id string, request *value.Dict) (value.Value, error) {
		return true, receive(term.Config, id, request)
	})
	return nil
}

// piece is one request of a transfer. The pieces of a file come in order.
type piece struct {
	Transfer string `arg:"transfer,required"` // a name that the minion made up
	Path     string `arg:"path,required"`     // relative
	Size     int    `arg:"size"`              // as far as the minion knows, to refuse a file at its start
	Offset   int    `arg:"offset"`
	Data     string `arg:"data"`
	Last     bool   `arg:"last"`
}

var pieceSpec = args.SpecOf[piece]()

func receive(settings *config.Config, id string, request *value.Dict) error {
	if !settings.Bool("file_recv") {
		return errors.New("the master takes no files, as its file_recv is not True")
	}
	var p piece
	if _, err := pieceSpec().Decode(args.Call{Keywords: request}, &p); err != nil {
		return err
	}
	if err := errors.Join(transport.CheckID(id), p.check()); err != nil {
		return err
	}
	folder := filepath.Join(settings.Text("cachedir"), "minions", id)
	root, err := openFolder(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err = p.checkSize(folder, settings.Int("file_recv_max_size")); err == nil {
		err = p.store(root)
	}
	if err != nil {
		_ = root.Remove(p.partial()) // there may be none
	}
	return err
}

func openFolder(folder string) (*os.Root, error) {
	if err := os.MkdirAll(filepath.Join(folder, unfinished), 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(folder)
}

func (p piece) partial() string { return filepath.Join(unfinished, p.Transfer) }

func (p piece) check() error {
	switch {
	case len(p.Path) > maxPathLength || strings.Count(p.Path, "/") >= maxDepth:
		return fmt.Errorf("a pushed path has at most %d bytes and %d parts", maxPathLength, maxDepth)
	case !filepath.IsLocal(p.Path) || filepath.Clean(p.Path) != p.Path || p.Path == ".":
		return fmt.Errorf("%q is not a path inside the minion's folder", p.Path)
	case p.Offset < 0 || p.Transfer == "" || len(p.Transfer) > 64 || strings.ContainsAny(p.Transfer, "./"):
		return errors.New("malformed transfer")
	}
	return nil
}

// checkSize keeps some of the disk free, as a minion may push any number of files and the job log
// may lie beside them.
func (p piece) checkSize(folder string, mebibytes int) error {
	if most := mebibytes << 20; p.Size > most || p.Offset > most-len(p.Data) {
		return fmt.Errorf("the file is larger than the master's file_recv_max_size, %d MiB", mebibytes)
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(folder, &disk); err != nil {
		return err
	}
	block := int(disk.Frsize)
	reserve := min(int(disk.Blocks)*block/20, 1<<30)
	if int(disk.Bavail)*block-reserve < max(p.Size-p.Offset, len(p.Data)) || disk.Ffree < disk.Files/20 {
		return errors.New("the master's disk is nearly full")
	}
	return nil
}

func (p piece) store(root *os.Root) error {
	flags := os.O_WRONLY
	if p.Offset == 0 {
		dropAbandoned(root)
		flags |= os.O_CREATE | os.O_TRUNC
	}
	file, err := root.OpenFile(p.partial(), flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return errInterrupted
	} else if err != nil {
		return err
	}
	if err := errors.Join(p.write(file), file.Close()); err != nil || !p.Last {
		return err
	}
	return p.finish(root)
}

var errInterrupted = errors.New("the master lacks the start of the file, as after a failover; push it again")

// write takes a piece twice without harm: a master that restarts forgets what it has answered.
func (p piece) write(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	} else if info.Size() < int64(p.Offset) {
		return errInterrupted
	}
	if _, err := file.WriteAt([]byte(p.Data), int64(p.Offset)); err != nil || !p.Last {
		return err
	}
	return file.Sync()
}

// finish has the file on disk under its name before the minion hears so, and may remove its own.
func (p piece) finish(root *os.Root) error {
	path := filepath.Join(finished, p.Path)
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := root.Rename(p.partial(), path); err != nil {
		return err
	}
	folder, err := root.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// dropAbandoned makes room for one more transfer. Others may finish meanwhile, so errors mean nothing.
func dropAbandoned(root *os.Root) {
	entries, _ := fs.ReadDir(root.FS(), unfinished)
	var partials []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			partials = append(partials, info)
		}
	}
	slices.SortFunc(partials, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for newer, info := range partials {
		if newer >= maxUnfinished-1 || time.Since(info.ModTime()) > abandonedAge {
			_ = root.Remove(filepath.Join(unfinished, info.Name()))
		}
	}
}
