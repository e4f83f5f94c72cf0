// Package mount has the functions for mounts, swap and fstab.
package mount

import (
	"cmp"
	"context"
	"os"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/mounts"
	"natron/internal/system/process"
	"natron/internal/value"
)

type pointArgs struct {
	Point string `arg:"name,required" doc:"The mount point."`
}

type configArgs struct {
	Config string `arg:"config" default:"/etc/fstab" doc:"The fstab."`
}

// Functions returns the mount functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("mount.active", "Describes what is mounted.", active),
		job.Query("mount.fstab", "Describes the entries of fstab.", func(_ context.Context, _ *job.Env, a configArgs) (value.Value, error) {
			return describe(a.Config)
		}),
		job.Query("mount.swaps", "Describes the active swap spaces.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
			return mounts.Swaps(), nil
		}),
		job.Query("mount.is_mounted", "Reports whether something is mounted at a point.", func(_ context.Context, _ *job.Env, a pointArgs) (value.Value, error) {
			active, err := mounts.At(a.Point)
			return active != nil, err
		}),
		holding("mount.get_mount_from_path", "Returns the mount point under which a path lies.", func(e *mounts.Entry) string { return e.Point }),
		holding("mount.get_device_from_path", "Returns the device on which a path lies.", func(e *mounts.Entry) string { return e.Device }),
		job.Define("mount.mount", "Mounts a file system.", mount),
		job.Define("mount.remount", "Mounts a file system with other options, whether it is mounted or not.", remount),
		job.Define("mount.umount", "Unmounts a file system.", unmount),
		job.Define("mount.swapon", "Activates a swap space.", swapOn),
		job.Define("mount.swapoff", "Deactivates a swap space, or returns None if it is not active.", swapOff),
		job.Define("mount.set_fstab", "Adds or updates an entry of fstab.", setEntry),
		job.Define("mount.rm_fstab", "Removes an entry of fstab.", removeEntry),
	}
}

func describe(path string) (value.Value, error) {
	entries, err := mounts.Read(path)
	all := value.NewDict(len(entries))
	for _, e := range entries {
		if path == "" {
			all.Set(e.Point, value.DictOf("device", e.Device, "alt_device", e.Device, "fstype", e.Type, "opts", value.ListFrom(e.Options)))
			continue
		}
		key := e.Point
		for all.Has(key) { // swap spaces share a name
			key += "_"
		}
		all.Set(key, value.DictOf("device", e.Device, "fstype", e.Type, "opts", value.ListFrom(e.Options), "dump", e.Dump, "pass", e.Pass))
	}
	return all, err
}

func active(ctx context.Context, env *job.Env, a struct {
	Extended bool `arg:"extended" doc:"Add the numbers, tags and options of each device."`
}) (value.Value, error) {
	if !a.Extended {
		return describe("")
	}
	text, err := os.ReadFile("/proc/self/mountinfo")
	tags, _ := mounts.Tags(ctx, env, "") // blkid may not be installed
	all := &value.Dict{}
	for row := range strings.Lines(string(text)) {
		before, after, _ := strings.Cut(strings.TrimSuffix(row, "\n"), " - ")
		mount, system := strings.Split(before, " "), strings.Split(after, " ")
		major, minor, _ := strings.Cut(mount[2], ":")
		device := mounts.Unescape(system[1])
		all.Set(mounts.Unescape(mount[4]), value.DictOf("mountid", mount[0], "parentid", mount[1], "major", major, "minor", minor, "root", mount[3],
			"opts", value.ListFrom(strings.Split(mount[5], ",")), "fstype", system[0], "device", device, "alt_device", device,
			"superopts", value.ListFrom(strings.Split(system[2], ",")), "device_uuid", tags.Dict(device).Get("UUID"), "device_label", tags.Dict(device).Get("LABEL")))
	}
	return all, err
}

func holding(name, doc string, pick func(*mounts.Entry) string) job.Function {
	return job.Query(name, doc, func(_ context.Context, _ *job.Env, a struct {
		Path string `arg:"path,required" doc:"The path."`
	}) (value.Value, error) {
		entry, err := mounts.Holding(a.Path)
		if err != nil {
			return nil, err
		}
		return pick(entry), nil
	})
}

type mountArgs struct {
	pointArgs
	Device    string   `arg:"device" doc:"The device, if not the one in /etc/fstab."`
	MakePoint bool     `arg:"mkmnt" doc:"Create the mount point."`
	Type      string   `arg:"fstype" doc:"The kind of file system."`
	Options   []string `arg:"opts" doc:"The mount options."`
	User      string   `arg:"user" doc:"The user to mount it as."`
}

func (a mountArgs) mount(ctx context.Context, env *job.Env, further ...string) error {
	if a.MakePoint {
		if err := files.MkdirAll(env, a.Point, files.Perms{}); err != nil {
			return err
		}
	}
	return mounts.Entry{Point: a.Point, Device: a.Device, Type: a.Type, Options: a.Options}.Mount(ctx, env, a.User, further...)
}

func mount(ctx context.Context, env *job.Env, a mountArgs) (value.Value, error) {
	return true, a.mount(ctx, env)
}

func remount(ctx context.Context, env *job.Env, a mountArgs) (value.Value, error) {
	if active, err := mounts.At(a.Point); err != nil {
		return nil, err
	} else if active == nil {
		return mount(ctx, env, a)
	}
	return true, a.mount(ctx, env, "remount")
}

func unmount(ctx context.Context, env *job.Env, a struct {
	pointArgs
	Device string `arg:"device" doc:"Unmount this device, in place of the point."`
	User   string `arg:"user" doc:"The user to unmount it as."`
}) (value.Value, error) {
	if active, err := mounts.At(a.Point); active == nil {
		return a.Point + " does not have anything mounted", err
	}
	return true, mounts.Unmount(ctx, env, cmp.Or(a.Device, a.Point), a.User)
}

type swapArgs struct {
	Device string `arg:"name,required" doc:"The device or file."`
}

func (a swapArgs) figures() *value.Dict { return mounts.Swaps().Dict(mounts.Resolve(a.Device)) }

func swapOn(ctx context.Context, env *job.Env, a struct {
	swapArgs
	Priority *int `arg:"priority" doc:"Its priority."`
}) (_ value.Value, err error) {
	isNew := a.figures() == nil
	if isNew {
		err = mounts.SwapOn(ctx, env, a.Device, a.Priority)
	}
	if err != nil {
		return nil, err
	}
	return value.DictOf("stats", a.figures(), "new", isNew), nil
}

func swapOff(ctx context.Context, env *job.Env, a swapArgs) (value.Value, error) {
	if a.figures() == nil {
		return nil, nil
	}
	_, err := process.Output(ctx, env, "swapoff", "--", a.Device)
	return true, err
}

func setEntry(_ context.Context, env *job.Env, a struct {
	mounts.Entry
	configArgs
	Test bool `arg:"test" doc:"Only say what would happen."`
	mounts.Matching
}) (value.Value, error) {
	table, err := mounts.LoadTable(a.Config)
	if err != nil {
		return nil, err
	}
	outcome, err := table.Set(a.Entry, a.Matching)
	if err != nil || a.Test || outcome == "present" {
		return outcome, err
	}
	return outcome, table.Save(env)
}

func removeEntry(_ context.Context, env *job.Env, a struct {
	pointArgs
	Device string `arg:"device" doc:"Only this device's entry."`
	configArgs
}) (value.Value, error) {
	table, err := mounts.LoadTable(a.Config)
	if err != nil || !table.Remove(a.Point, a.Device) {
		return true, err
	}
	return true, table.Save(env)
}
