package status

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

type flagArgs struct {
	Flags string `arg:"args" doc:"Letters of df's options, such as l or h."`
}

func diskFunctions() []job.Function {
	return []job.Function{
		job.Query("disk.usage", "Returns the space on each file system.", func(ctx context.Context, env *job.Env, a flagArgs) (value.Value, error) {
			return df(ctx, env, a.Flags, "1K-blocks", "used", "available", "capacity")
		}),
		job.Query("disk.inodeusage", "Returns the inodes on each file system.", func(ctx context.Context, env *job.Env, a flagArgs) (value.Value, error) {
			return df(ctx, env, "i"+a.Flags, "inodes", "used", "free", "use")
		}),
		job.Query("disk.percent", "Returns how full each file system is, or one of them.", percent),
		job.Query("disk.blkid", "Describes the block devices.", blockDevices),
		job.Query("status.diskusage", "Returns the bytes on the file systems of some paths.", diskUsage),
	}
}

func df(ctx context.Context, env *job.Env, flags string, columns ...string) (*value.Dict, error) {
	result, err := process.Command{Argv: []string{"df", "-P" + flags}}.Run(ctx, env)
	if err == nil && result.Stdout == "" { // one unreadable mount fails df, and spoils nothing
		err = &process.ExitError{Program: "df", Result: result}
	}
	usage := value.NewDict(8)
	_, table, _ := strings.Cut(result.Stdout, "\n")
	for line := range strings.Lines(table) {
		figures, point, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		words := strings.Fields(figures)
		if first := len(words) - len(columns); first > 0 {
			entry := value.DictOf("filesystem", strings.Join(words[:first], " "))
			for i, column := range columns {
				entry.Set(column, words[first+i])
			}
			usage.Set("/"+point, entry)
		}
	}
	return usage, err
}

func percent(ctx context.Context, env *job.Env, a struct {
	Point string `arg:"args" doc:"A mount point."`
}) (value.Value, error) {
	usage, err := df(ctx, env, "", "size", "used", "available", "capacity")
	shares := value.NewDict(usage.Len())
	for point := range usage.Named() {
		shares.Set(point, usage.Dict(point).Get("capacity"))
	}
	if a.Point == "" {
		return shares, err
	} else if !shares.Has(a.Point) {
		return value.NewDict(0), err
	}
	return shares.Get(a.Point), err
}

func blockDevices(ctx context.Context, env *job.Env, a struct {
	Devices []string `arg:"device" doc:"Only this device."`
}) (value.Value, error) {
	result, err := process.Command{Argv: append([]string{"blkid", "--"}, a.Devices...)}.Run(ctx, env) // it fails if there are none
	devices := value.NewDict(0)
	for line := range strings.Lines(result.Stdout) {
		device, rest, _ := strings.Cut(line, ": ")
		tags, _ := process.Split(rest)
		devices.Set(device, value.NewDict(len(tags)))
		for _, tag := range tags {
			key, text, _ := strings.Cut(tag, "=")
			devices.Dict(device).Set(key, text)
		}
	}
	return devices, err
}

func diskUsage(ctx context.Context, env *job.Env, a struct {
	Paths []value.Value `arg:",rest" doc:"The paths; every mount point by default."`
}) (value.Value, error) {
	if len(a.Paths) == 0 {
		all, err := df(ctx, env, "", "size", "used", "available", "capacity")
		if err != nil {
			return nil, err
		}
		a.Paths = all.Keys()
	}
	usage := value.NewDict(len(a.Paths))
	for _, path := range a.Paths {
		var space unix.Statfs_t
		if err := unix.Statfs(value.Str(path), &space); err != nil {
			return nil, fmt.Errorf("%s: %w", value.Str(path), err)
		}
		usage.Set(value.Str(path), value.DictOf("available", int(space.Bavail)*int(space.Bsize), "total", int(space.Blocks)*int(space.Bsize)))
	}
	return usage, nil
}
