package file

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type mknodArgs struct {
	Name  string `arg:"name,required" doc:"The path."`
	Type  string `arg:"ntype,required" doc:"c for a character device, b for a block device, p for a pipe."`
	Major int    `arg:"major" doc:"The device's major number."`
	Minor int    `arg:"minor" doc:"The device's minor number."`
	Owner
	Mode *files.Mode `arg:"mode" default:"0600" doc:"Its mode."`
}

func nodeKind(letter string) (name string, bits uint32) {
	switch letter {
	case "c":
		return "Character device", unix.S_IFCHR
	case "b":
		return "Block device", unix.S_IFBLK
	case "p":
		return "Fifo pipe", unix.S_IFIFO
	}
	return "", 0
}

func mknod(ctx context.Context, env state.Env, a mknodArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	kind, bits := nodeKind(a.Type)
	device := unix.Mkdev(uint32(a.Major), uint32(a.Minor))
	perms, ownerErr := a.Perms(ctx, env, a.Mode)
	info, found := files.Lstat(path)
	changes := a.Differences(&value.Dict{}, &info, perms)
	preview := state.Would(changes, "%s %s is set to be changed", kind, path)
	switch {
	case err != nil:
		return state.Plan{}, err
	case kind == "":
		return state.Plan{}, fmt.Errorf("Node type unavailable: '%s'. Available node types are character ('c'), block ('b'), and pipe ('p')", a.Type)
	case !found:
		changes = a.Differences(value.DictOf("new", kind+" "+path+" created."), newFile(*a.Mode), perms)
		preview = state.Would(changes, "%s %s is set to be created", kind, path)
	case info.Mode&unix.S_IFMT != bits:
		return state.Plan{}, fmt.Errorf("File %s exists and is not a %s. Refusing to continue", path, strings.ToLower(kind))
	case a.Type != "p" && info.Rdev != device:
		return state.Plan{}, fmt.Errorf("%s %s exists and has a different major/minor %d/%d. Refusing to continue", kind, path, unix.Major(info.Rdev), unix.Minor(info.Rdev))
	case changes.Len() == 0:
		return state.Unchanged("%s %s is in the correct state", kind, path), nil
	}
	return state.Change(preview, state.Done(changes, ""), func(context.Context) error {
		if ownerErr != nil {
			return ownerErr
		} else if found {
			return files.SetPerms(path, perms, false)
		}
		return files.Mknod(path, bits, device, perms)
	}), nil
}
