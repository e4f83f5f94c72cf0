// Package disks makes file systems.
package disks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
)

// Format holds the arguments that describe a new file system.
type Format struct {
	Type      string `arg:"fs_type" default:"ext4" doc:"The kind of file system."`
	InodeSize string `arg:"inode_size" doc:"The bytes for each inode on ext, or the size of one on xfs."`
	LazyInit  string `arg:"lazy_itable_init" doc:"On ext, 1 to fill the inode tables later or 0 to do it now."`
	FAT       string `arg:"fat" doc:"The size of a FAT's entries: 12, 16 or 32."`
	Force     bool   `arg:"force" doc:"Overwrite another file system or a partition table."`
}

// Contents returns the kind of a device's file system or partition table, or "" if it has neither.
func Contents(ctx context.Context, env *job.Env, device string) (string, error) {
	if _, err := os.Stat(device); err != nil {
		return "", &program.NotReady{Err: fmt.Errorf("%s does not exist", device)}
	}
	const nothingFound = 2
	result, err := program.New(env, "blkid", "--probe", "--output=export", "--").Try(ctx, device)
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

// CheckOver refuses to format a device that has some Contents, unless that is forced.
func (f Format) CheckOver(device, held string) error {
	if held != "" && !f.Force {
		return fmt.Errorf("%s holds %s, which only force: True overwrites", device, held)
	}
	return nil
}

// Mkfs returns the command, without its device.
func (f Format) Mkfs(env *job.Env) program.Tool {
	tool := program.New(env, "mkfs", "-t", f.Type)
	switch {
	case strings.HasPrefix(f.Type, "ext"):
		return tool.Option("-i", f.InodeSize).Flag("-Elazy_itable_init="+f.LazyInit, f.LazyInit != "").Flag("-F", f.Force)
	case f.Type == "xfs":
		return tool.Flag("-isize="+f.InodeSize, f.InodeSize != "").Flag("-f", f.Force)
	case strings.HasSuffix(f.Type, "fat"):
		return tool.Option("-F", f.FAT)
	}
	return tool.Flag("-f", f.Force && f.Type == "btrfs")
}
