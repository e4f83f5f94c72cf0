package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/mounts"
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
		job.Query("disk.fstype", "Returns the kind of file system on a device.", deviceType),
		job.Query("disk.get_fstype_from_path", "Returns the kind of file system that a path lies on.", pathType),
		job.Query("ps.disk_usage", "Returns the bytes on a path's file system.", func(_ context.Context, _ *job.Env, a pathArgs) (value.Value, error) {
			return space(a.Path)
		}),
		job.Query("ps.disk_partitions", "Describes what is mounted.", func(_ context.Context, _ *job.Env, a partitionArgs) (value.Value, error) {
			return a.list(false)
		}),
		job.Query("ps.disk_partition_usage", "Describes what is mounted, with its bytes.", func(_ context.Context, _ *job.Env, a partitionArgs) (value.Value, error) {
			return a.list(true)
		}),
		job.Query("status.diskusage", "Returns the bytes on the file systems of some paths or kinds.", diskUsage),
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
	Device string `arg:"device" doc:"Only this device."`
	Tag    string `arg:"token" doc:"Only devices with a tag, such as TYPE=ext4."`
}) (value.Value, error) {
	return mounts.Tags(ctx, env, cmp.Or(a.Device, a.Tag))
}

func deviceType(ctx context.Context, env *job.Env, a deviceArgs) (value.Value, error) {
	devices, err := mounts.Tags(ctx, env, a.Device)
	return devices.Dict(a.Device).Text("TYPE"), err
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"The path."`
}

func pathType(_ context.Context, _ *job.Env, a pathArgs) (value.Value, error) {
	entry, err := mounts.Holding(a.Path)
	if err != nil {
		return nil, err
	}
	return entry.Type, nil
}

func space(path string) (*value.Dict, error) {
	var s unix.Statfs_t
	if err := unix.Statfs(path, &s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	block := int(s.Frsize)
	used, free := int(s.Blocks-s.Bfree)*block, int(s.Bavail)*block
	return value.DictOf("total", int(s.Blocks)*block, "used", used, "free", free, "percent", percentage(used, used+free)), nil
}

type partitionArgs struct {
	All bool `arg:"all" doc:"Include file systems that have no device."`
}

func (a partitionArgs) list(withSpace bool) (value.Value, error) {
	entries, err := mounts.Read("")
	partitions := &value.List{}
	for _, e := range entries {
		if !a.All && !strings.HasPrefix(e.Device, "/dev/") && e.Type != "zfs" {
			continue
		}
		partition := value.DictOf("device", e.Device, "mountpoint", e.Point, "fstype", e.Type, "opts", e.OptionText())
		if partitions.Append(partition); withSpace {
			figures, _ := space(e.Point) // one unreadable mount spoils nothing
			partition.Update(figures)
		}
	}
	return partitions, err
}

func diskUsage(_ context.Context, _ *job.Env, a struct {
	Choices []string `arg:",rest" doc:"Paths, or patterns for kinds of file system; every mount point by default."`
}) (value.Value, error) {
	entries, err := mounts.Read("")
	paths := slices.DeleteFunc(slices.Clone(a.Choices), func(choice string) bool { return !strings.HasPrefix(choice, "/") })
	for _, entry := range entries {
		if len(a.Choices) == 0 || slices.ContainsFunc(a.Choices, func(kind string) bool { return glob.Match(kind, entry.Type) }) {
			paths = append(paths, entry.Point)
		}
	}
	usage := value.NewDict(len(paths))
	for _, path := range paths {
		if figures, err := space(path); !errors.Is(err, fs.ErrNotExist) { // an unreadable one has None
			usage.Set(path, value.DictOf("available", figures.Get("free"), "total", figures.Get("total")))
		}
	}
	return usage, err
}
