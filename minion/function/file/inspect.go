package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/args"
	"natron/internal/diff"
	"natron/internal/digest"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/source"
)

func inspecting() []job.Function {
	return []job.Function{
		predicate("file.file_exists", "Return whether a path is a file.", files.IsFile),
		predicate("file.directory_exists", "Return whether a path is a folder.", files.IsDir),
		predicate("file.is_link", "Return whether a path is a symbolic link.", files.IsLink),
		predicate("file.is_hardlink", "Return whether a file has more than one name.", func(path string) bool { info, _ := files.Lstat(path); return info.Nlink > 1 }),
		predicate("file.is_fifo", "Return whether a path is a named pipe.", ofKind(unix.S_IFIFO)),
		predicate("file.is_chrdev", "Return whether a path is a character device.", ofKind(unix.S_IFCHR)),
		predicate("file.is_blkdev", "Return whether a path is a block device.", ofKind(unix.S_IFBLK)),
		predicate("file.path_exists_glob", "Return whether a glob matches any path.", func(pattern string) bool { return len(glob.Paths(pattern)) > 0 }),
		job.Query("file.stats", "Return a path's type, size, owner, mode and times.", func(ctx context.Context, env *job.Env, a statsArgs) (value.Value, error) { return a.stats(ctx, env) }),
		statField("user", "Return the user that owns a path."), statField("uid", "Return the number of the user that owns a path."),
		statField("group", "Return the group that owns a path."), statField("gid", "Return the number of the group that owns a path."),
		statField("mode", "Return a path's mode."),
		query("file.lstat", "Return what the system says of a path, without following a link.", lstat),
		query("file.statvfs", "Return the size and use of a path's file system.", statvfs),
		query("file.access", "Return whether the minion may find, read, write or run a path.", access),
		query("file.read", "Return a file's content.", read),
		query("file.readdir", "List the names in a folder.", readdir),
		job.Query("file.readlink", "Return what a link leads to.", readlink),
		query("file.get_hash", "Return a file's checksum.", getHash),
		query("file.get_sum", "Return a file's checksum.", getHash),
		query("file.check_hash", "Return whether a file has a checksum.", checkHash),
		query("file.diskusage", "Return the bytes of all the files below a path.", diskusage),

		job.Query("file.get_diff", "Return the diff of two files, each a path or a URL.", getDiff),
		job.Query("file.get_source_sum", "Return the checksum that a source_hash gives.", getSourceSum).Ordered("file_name", "source", "source_hash", "source_hash_name", "saltenv", "verify_ssl"),
		job.Query("file.extract_hash", "Return the checksum that a file of checksums has for a name, or None.", extractHash),
		query("file.get_devmm", "Return a device's major and minor numbers.", deviceNumbers),
		job.Query("file.apply_template_on_contents", "Render text as a template.", applyTemplate),
		job.Define("file.find", "List the paths below a folder that meet some tests.", find),
	}
}

func predicate(name, doc string, holds func(path string) bool) job.Function {
	return query(name, doc, func(path string, _ pathArgs) (value.Value, error) { return holds(path), nil })
}

func ofKind(kind uint32) func(string) bool {
	return func(path string) bool { info, _ := files.Stat(path); return info.Mode&unix.S_IFMT == kind }
}

func seconds(t unix.Timespec) float64 { return float64(t.Sec) + float64(t.Nsec)*1e-9 }

func kindOf(info files.Info) string {
	return map[uint32]string{
		unix.S_IFREG: "file", unix.S_IFDIR: "dir", unix.S_IFCHR: "char", unix.S_IFBLK: "block", unix.S_IFLNK: "link", unix.S_IFIFO: "pipe", unix.S_IFSOCK: "socket",
	}[info.Mode&unix.S_IFMT]
}

type statsArgs struct {
	pathArgs
	HashType string `arg:"hash_type" doc:"Also return this checksum."`
	Follow   bool   `arg:"follow_symlinks" default:"true" doc:"Describe what a link leads to."`
}

func (a statsArgs) stats(ctx context.Context, env *job.Env) (*value.Dict, error) {
	path := a.expanded(ctx, env)
	info, found := files.Lstat(path)
	if !found {
		return nil, fmt.Errorf("Path not found: %s", path)
	}
	if a.Follow && files.Exists(path) {
		info, _ = files.Stat(path)
	}
	target, _ := filepath.EvalSymlinks(path)
	stats := value.DictOf("inode", int(info.Ino), "uid", int(info.Uid), "gid", int(info.Gid),
		"group", namer((*accounts.Directory).GroupName).of(ctx, env, int(info.Gid)), "user", namer((*accounts.Directory).UserName).of(ctx, env, int(info.Uid)),
		"atime", seconds(info.Atim), "mtime", seconds(info.Mtim), "ctime", seconds(info.Ctim),
		"size", int(info.Size), "mode", info.Perm().String(), "type", kindOf(info), "target", cmp.Or(target, path))
	if a.HashType == "" {
		return stats, nil
	}
	sum, err := digest.OfFile(a.HashType, path)
	stats.Set("sum", sum)
	return stats, err
}

type followArgs struct {
	pathArgs
	Follow bool `arg:"follow_symlinks" default:"true" doc:"Describe what a link leads to."`
}

func statField(field, doc string) job.Function {
	return job.Query("file.get_"+field, doc, func(ctx context.Context, env *job.Env, a followArgs) (value.Value, error) {
		stats, err := statsArgs{pathArgs: a.pathArgs, Follow: a.Follow}.stats(ctx, env)
		return stats.Get(field), err
	})
}

func lstat(path string, _ pathArgs) (value.Value, error) {
	info, found := files.Lstat(path)
	if !found {
		return &value.Dict{}, nil
	}
	return value.DictOf("st_atime", seconds(info.Atim), "st_ctime", seconds(info.Ctim), "st_gid", int(info.Gid), "st_mode", int(info.Mode),
		"st_mtime", seconds(info.Mtim), "st_nlink", int(info.Nlink), "st_size", int(info.Size), "st_uid", int(info.Uid)), nil
}

func statvfs(path string, _ pathArgs) (value.Value, error) {
	const flagsAreValid = 0x20 // the kernel's mark, which statvfs drops
	var s unix.Statfs_t
	if err := unix.Statfs(path, &s); err != nil {
		return nil, fmt.Errorf("Could not statvfs '%s': %w", path, err)
	}
	return value.DictOf("f_bavail", int(s.Bavail), "f_bfree", int(s.Bfree), "f_blocks", int(s.Blocks), "f_bsize", int(s.Bsize), "f_favail", int(s.Ffree),
		"f_ffree", int(s.Ffree), "f_files", int(s.Files), "f_flag", int(s.Flags&^flagsAreValid), "f_frsize", int(s.Frsize), "f_namemax", int(s.Namelen)), nil
}

type accessArgs struct {
	pathArgs
	Mode string `arg:"mode,required" doc:"f, r, w or x."`
}

func access(path string, a accessArgs) (value.Value, error) {
	bits, known := map[string]uint32{"f": unix.F_OK, "r": unix.R_OK, "w": unix.W_OK, "x": unix.X_OK}[a.Mode]
	if !known {
		return nil, errors.New("Invalid mode specified.")
	}
	return unix.Access(path, bits) == nil, nil
}

type readArgs struct {
	pathArgs
	Binary bool `arg:"binary" doc:"Return bytes, not text."`
}

func read(path string, a readArgs) (value.Value, error) {
	text, err := files.ReadText(path)
	if a.Binary {
		return value.Bytes(text), err
	}
	return text, err
}

func readdir(path string, _ pathArgs) (value.Value, error) {
	entries, err := os.ReadDir(path)
	names := value.ListOf(".", "..")
	for _, entry := range entries {
		names.Append(entry.Name())
	}
	return names, err
}

type readlinkArgs struct {
	pathArgs
	Canonicalize bool `arg:"canonicalize" doc:"Follow every link, to an absolute path."`
}

func readlink(ctx context.Context, env *job.Env, a readlinkArgs) (value.Value, error) {
	path := a.expanded(ctx, env)
	if !files.IsLink(path) {
		return nil, fmt.Errorf("A valid link was not specified: %s", path)
	} else if a.Canonicalize {
		resolved, err := process.Output(ctx, env, "realpath", "--canonicalize-missing", "--", path)
		return strings.TrimSuffix(resolved, "\n"), err
	}
	return os.Readlink(path)
}

type hashArgs struct {
	pathArgs
	Form string       `arg:"form" default:"sha256" doc:"The hash."`
	_    args.Ignored `arg:"chunk_size"`
}

func getHash(path string, a hashArgs) (value.Value, error) { return digest.OfFile(a.Form, path) }

type checkArgs struct {
	pathArgs
	Hash string `arg:"file_hash,required" doc:"The checksum, alone or as type:checksum."`
}

func checkHash(path string, a checkArgs) (value.Value, error) {
	want, ok := digest.Parse(strings.Replace(a.Hash, ":", "=", 1))
	if !ok {
		return nil, fmt.Errorf("Hash %s could not be matched to a supported hash type", a.Hash)
	}
	have, err := digest.OfFile(want.Type, path)
	return have == want.Hex, err
}

func diskusage(root string, _ pathArgs) (value.Value, error) {
	total, seen := 0, map[uint64]bool{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		if info, found := files.Lstat(path); found && !info.IsDir() && !seen[info.Ino] {
			total, seen[info.Ino] = total+int(info.Size), true
		}
		return nil
	})
	return total, err
}

type diffArgs struct {
	From      string `arg:"file1,required" doc:"The old file."`
	To        string `arg:"file2,required" doc:"The new file."`
	Saltenv   string `arg:"saltenv" doc:"The environment of a salt:// URL."`
	ShowNames bool   `arg:"show_filenames" default:"true" doc:"Name the files in the diff."`
	Show      bool   `arg:"show_changes" default:"true" doc:"False keeps the content out of the result."`
	Template  bool   `arg:"template" doc:"The files came from a template, so that obfuscate_templates hides the diff."`
	FromHash  string `arg:"source_hash_file1" doc:"The checksum that the old file must have."`
	ToHash    string `arg:"source_hash_file2" doc:"The checksum that the new file must have."`
}

func getDiff(ctx context.Context, env *job.Env, a diffArgs) (value.Value, error) {
	var texts [2]string
	for i, url := range []string{a.From, a.To} {
		hash := []string{a.FromHash, a.ToHash}[i]
		content, err := source.Find(ctx, source.WithSaltenv(env, a.Saltenv), url, source.Options{Hash: hash, SkipVerify: hash == ""}, "")
		if err == nil {
			texts[i], err = content.Read(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	switch binary := diff.Binary(texts[0], texts[1]); {
	case texts[0] == texts[1]:
		return "", nil
	case a.Template && env.Config.Bool("obfuscate_templates"):
		return "<Obfuscated Template>", nil
	case !a.Show:
		return "<show_changes=False>", nil
	case binary != "":
		return binary, nil
	case !a.ShowNames:
		a.From, a.To = "", ""
	}
	return diff.Named(a.From, a.To, texts[0], texts[1]), nil
}

type sumArgs struct {
	FileName string `arg:"file_name" doc:"The destination's name."`
	Source   string `arg:"source" doc:"The source's URL."`
	source.Options
	Saltenv string `arg:"saltenv,keyword" doc:"The environment of a salt:// URL."`
}

func getSourceSum(ctx context.Context, env *job.Env, a sumArgs) (value.Value, error) {
	sum, err := source.ResolveHash(ctx, source.WithSaltenv(env, a.Saltenv), a.Options, a.FileName, a.Source)
	return value.DictOf("hash_type", sum.Type, "hsum", sum.Hex), err
}

func extractHash(_ context.Context, _ *job.Env, a struct {
	Path     string       `arg:"hash_fn|path,required" doc:"The file of checksums."`
	_        args.Ignored `arg:"hash_type"`
	FileName string       `arg:"file_name" doc:"The destination's name."`
	Source   string       `arg:"source" doc:"The source's URL."`
	HashName string       `arg:"source_hash_name" doc:"The name to look for first."`
}) (value.Value, error) {
	listing, err := files.ReadText(a.Path)
	if sum, found := source.ExtractHash(listing, a.HashName, filepath.Base(a.FileName), filepath.Base(a.Source)); found {
		return value.DictOf("hash_type", sum.Type, "hsum", sum.Hex), nil
	}
	return nil, err
}

func deviceNumbers(path string, _ pathArgs) (value.Value, error) {
	info, _ := files.Stat(path)
	return value.Tuple{int(unix.Major(info.Rdev)), int(unix.Minor(info.Rdev))}, nil
}

type templateArgs struct {
	Contents string      `arg:"contents,required" doc:"The template's text."`
	Template string      `arg:"template,required" doc:"The engine."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables for the template, where context does not set them."`
	Saltenv  string      `arg:"saltenv" doc:"The environment of its imports."`
}

func applyTemplate(ctx context.Context, env *job.Env, a templateArgs) (value.Value, error) {
	return source.RenderText(ctx, source.WithSaltenv(env, a.Saltenv), a.Template, a.Contents, source.Variables{Context: a.Context, Defaults: a.Defaults}.Over(nil))
}
