package cp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/transport"
)

// pushesAtOnce keeps a minion's pieces within what the master serves it at a time.
const pushesAtOnce = 4

type pushArgs struct {
	Path         string `arg:"path,required" doc:"The file."`
	KeepSymlinks bool   `arg:"keep_symlinks" doc:"Store it under the path as it is given, not under the one that its links lead to."`
	UploadPath   string `arg:"upload_path" doc:"Another path to store it under."`
	RemoveSource bool   `arg:"remove_source" doc:"Remove the file once the master has it."`
}

// resolve returns a path without links, or "" if it is missing or if either path is unfit.
func resolve(env *job.Env, path, uploadPath string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if !filepath.IsAbs(path) || slices.Contains(strings.Split(path+"/"+uploadPath, "/"), "..") {
		err = errors.New("the path must be absolute, and without ..")
	}
	if err != nil {
		env.Log.Warn("nothing is pushed", "path", path, "error", err)
		return ""
	}
	return resolved
}

func push(ctx context.Context, env *job.Env, a pushArgs) (value.Value, error) {
	resolved := resolve(env, a.Path, a.UploadPath)
	if !files.IsFile(resolved) {
		return false, nil
	}
	name := resolved
	if a.KeepSymlinks {
		name = a.Path
	}
	if err := upload(ctx, env, a.Path, cmp.Or(a.UploadPath, name)); err != nil || !a.RemoveSource {
		return true, err
	}
	return true, files.RemoveAll(name)
}

func pushDir(ctx context.Context, env *job.Env, a struct {
	Path       string `arg:"path,required" doc:"The folder."`
	Glob       string `arg:"glob" default:"*" doc:"A pattern for the names of the only files to send."`
	UploadPath string `arg:"upload_path" doc:"Another folder to store them under."`
}) (value.Value, error) {
	folder := resolve(env, a.Path, a.UploadPath)
	if !files.IsDir(folder) {
		return push(ctx, env, pushArgs{Path: a.Path, UploadPath: a.UploadPath})
	}
	sending, ctx := errgroup.WithContext(ctx)
	sending.SetLimit(pushesAtOnce)
	found := false
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && glob.Match(a.Glob, entry.Name()) && files.IsFile(path) {
			file := pushArgs{Path: path}
			if a.UploadPath != "" {
				file.UploadPath = filepath.Join(a.UploadPath, strings.TrimPrefix(path, folder))
			}
			found = true
			sending.Go(func() error { return file.mustPush(ctx, env) })
		}
		return cmp.Or(err, ctx.Err())
	})
	return found, cmp.Or(sending.Wait(), err)
}

func (a pushArgs) mustPush(ctx context.Context, env *job.Env) error {
	pushed, err := push(ctx, env, a)
	if pushed == false {
		return fmt.Errorf("%s went away before it was pushed", a.Path)
	}
	return err
}

// upload sends a file piece by piece, up to wherever it ends by then: a log grows, and /proc has no sizes.
func upload(ctx context.Context, env *job.Env, path, name string) error {
	file, err := files.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, _ := files.Stat(path)
	transfer, name := rand.Text(), filepath.Join("/", name)[1:]
	for offset, last := 0, false; !last; offset += transport.PartSize {
		data, err := io.ReadAll(io.LimitReader(file, transport.PartSize))
		if last = len(data) < transport.PartSize; err == nil {
			_, err = env.Ask(ctx, "cp.push", value.DictOf("transfer", transfer, "path", name, "size", int(info.Size),
				"offset", offset, "data", value.Bytes(data), "last", last))
		}
		if err != nil {
			return fmt.Errorf("%s was not pushed: %w", path, err)
		}
	}
	return nil
}
