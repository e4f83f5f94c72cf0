package file

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/procs"
	"natron/internal/value"
)

func nodes() []job.Function {
	return []job.Function{
		action("file.mknod", "Make a device or a named pipe, and the folders that it lies in.", mknod).Ordered("name", "ntype", "major", "minor", "user", "group", "mode"),
		action("file.mknod_chrdev", "Make a character device.", making("c")).Ordered("name", "major", "minor", "user", "group", "mode"),
		action("file.mknod_blkdev", "Make a block device.", making("b")).Ordered("name", "major", "minor", "user", "group", "mode"),
		action("file.mknod_fifo", "Make a named pipe.", making("p")).Ordered("name", "user", "group", "mode"),
		job.Query("file.open_files", "Return the ids of the processes that have each file open.", openFiles),
	}
}

type nodeArgs struct {
	ownerArgs
	Mode  *files.Mode `arg:"mode" doc:"The mode; 0660 by default, and 0600 for file.mknod."`
	Major int         `arg:"major" doc:"A device's major number."`
	Minor int         `arg:"minor" doc:"A device's minor number."`
}

func mknod(ctx context.Context, env *job.Env, path string, a struct {
	nodeArgs
	Kind string `arg:"ntype,required" doc:"c for a character device, b for a block device or p for a pipe."`
}) (value.Value, error) {
	if !slices.Contains([]string{"c", "b", "p"}, a.Kind) {
		return nil, fmt.Errorf("Node type unavailable: '%s'. Available node types are character ('c'), block ('b'), and pipe ('p').", a.Kind)
	}
	if _, err := makedirs(ctx, env, path, mkdirArgs{ownerArgs: a.ownerArgs}); err != nil {
		return nil, err
	}
	a.Mode = cmp.Or(a.Mode, new(files.Mode(0o600)))
	return making(a.Kind)(ctx, env, path, a.nodeArgs)
}

func making(letter string) func(context.Context, *job.Env, string, nodeArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, path string, a nodeArgs) (value.Value, error) {
		kind := map[string]uint32{"c": unix.S_IFCHR, "b": unix.S_IFBLK, "p": unix.S_IFIFO}[letter]
		noun := map[string]string{"c": "Character device", "b": "Block device", "p": "Fifo pipe"}[letter]
		perms, err := a.perms(ctx, env)
		if err != nil {
			return nil, err
		} else if _, found := files.Lstat(path); found {
			return value.DictOf("name", path, "changes", &value.Dict{}, "comment", "File "+path+" exists and cannot be overwritten", "result", false), nil
		}
		perms.Mode = cmp.Or(a.Mode, new(files.Mode(0o660)))
		return value.DictOf("name", path, "changes", value.DictOf("new", noun+" "+path+" created."), "comment", "", "result", true),
			files.Mknod(path, kind, unix.Mkdev(uint32(a.Major), uint32(a.Minor)), perms)
	}
}

func openFiles(_ context.Context, _ *job.Env, a struct {
	ByPID bool `arg:"by_pid" doc:"Return the files of each process instead."`
}) (value.Value, error) {
	all, err := procs.List()
	byPath, byPID := &value.Dict{}, &value.Dict{}
	for _, p := range all {
		paths := openedBy(p.PID)
		byPID.Put(p.PID, value.ListFrom(paths))
		for _, path := range paths {
			pids, _ := value.Items(byPath.Get(path))
			byPath.Set(path, value.ListOf(append(pids, p.PID)...))
		}
	}
	if a.ByPID {
		return byPID, err
	}
	return byPath, err
}

// openedBy leaves out what has no name, such as a socket or a deleted file.
func openedBy(pid int) (paths []string) {
	folder := "/proc/" + strconv.Itoa(pid)
	links, _ := filepath.Glob(folder + "/fd/*") // the pattern is sound
	for _, link := range append(links, folder+"/exe") {
		if path, _ := os.Readlink(link); filepath.IsAbs(path) && files.Exists(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
