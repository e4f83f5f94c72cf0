// Package blockdev holds the state that makes file systems.
package blockdev

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/system/process"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the blockdev family.
func Functions() []state.Function {
	return []state.Function{plans.Define("blockdev.formatted", "Makes a file system on a device.", formatted)}
}

type formatArgs struct {
	Name      string `arg:"name" doc:"The device."`
	Type      string `arg:"fs_type" default:"ext4" doc:"The kind of file system."`
	Force     bool   `arg:"force" doc:"Overwrite another file system or a partition table."`
	InodeSize string `arg:"inode_size" doc:"The bytes for each inode on ext, or the size of one on xfs."`
	LazyInit  string `arg:"lazy_itable_init" doc:"On ext, 1 to fill the inode tables later or 0 to do it now."`
	FAT       string `arg:"fat" doc:"The size of a FAT's entries: 12, 16 or 32."`
}

func formatted(ctx context.Context, env state.Env, a formatArgs) (state.Plan, error) {
	held, err := contents(ctx, env, a.Name)
	if err != nil || held == a.Type {
		return state.Unchanged("%s already formatted with %s", a.Name, a.Type), err
	} else if held != "" && !a.Force {
		return state.Plan{}, fmt.Errorf("%s holds %s, which only force: True overwrites", a.Name, held)
	}
	changes := plans.OldNew(held, a.Type)
	return state.Change(state.Would(changes, "Changes to %s will be applied ", a.Name),
		state.Done(changes, "%s has been formatted with %s", a.Name, a.Type), a.mkfs(env).Step(a.Name)), nil
}

// contents returns the kind of a device's file system or partition table, or "" if it has neither.
func contents(ctx context.Context, env state.Env, device string) (string, error) {
	if _, err := os.Stat(device); err != nil {
		return "", &program.NotReady{Err: fmt.Errorf("%s does not exist", device)}
	}
	const nothingFound = 2
	result, err := program.New(env.Env, "blkid", "--probe", "--output=export", "--").Try(ctx, device)
	if err == nil && result.Code != 0 && (result.Code != nothingFound || result.Stderr != "") {
		err = &process.ExitError{Program: "blkid", Result: result}
	}
	tags := map[string]string{}
	for line := range strings.Lines(result.Stdout) {
		tag, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		tags[tag] = text
	}
	return cmp.Or(tags["TYPE"], tags["PTTYPE"]), cmp.Or(program.CheckNames(device), err)
}

func (a formatArgs) mkfs(env state.Env) program.Tool {
	tool := program.New(env.Env, "mkfs", "-t", a.Type)
	switch {
	case strings.HasPrefix(a.Type, "ext"):
		return tool.Option("-i", a.InodeSize).Flag("-Elazy_itable_init="+a.LazyInit, a.LazyInit != "").Flag("-F", a.Force)
	case a.Type == "xfs":
		return tool.Flag("-isize="+a.InodeSize, a.InodeSize != "").Flag("-f", a.Force)
	case strings.HasSuffix(a.Type, "fat"):
		return tool.Option("-F", a.FAT)
	}
	return tool.Flag("-f", a.Force && a.Type == "btrfs")
}
