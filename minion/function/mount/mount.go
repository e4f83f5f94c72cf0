// Package mount has the functions for mounts, swap and fstab.
package mount

import (
	"context"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/mounts"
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
		job.Query("mount.active", "Describes what is mounted.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return describe("") }),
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
		job.Define("mount.mount", "Mounts a file system.", mount()),
		job.Define("mount.remount", "Mounts a mounted file system with other options.", mount("remount")),
		job.Define("mount.umount", "Unmounts a file system.", func(ctx context.Context, env *job.Env, a pointArgs) (value.Value, error) {
			return true, mounts.Unmount(ctx, env, a.Point, "")
		}),
		job.Define("mount.set_fstab", "Adds or updates an entry of fstab.", setEntry),
		job.Define("mount.rm_fstab", "Removes an entry of fstab.", removeEntry),
	}
}

func describe(path string) (value.Value, error) {
	entries, err := mounts.Read(path)
	all := value.NewDict(len(entries))
	for _, e := range entries {
		if all.Set(e.Point, value.DictOf("device", e.Device, "fstype", e.Type, "opts", value.ListFrom(e.Options))); path != "" {
			all.Dict(e.Point).Update(value.DictOf("dump", e.Dump, "pass", e.Pass))
		}
	}
	return all, err
}

type mountArgs struct {
	pointArgs
	Device    string   `arg:"device,required" doc:"The device."`
	MakePoint bool     `arg:"mkmnt" doc:"Create the mount point."`
	Type      string   `arg:"fstype" doc:"The kind of file system."`
	Options   []string `arg:"opts" doc:"The mount options."`
	User      string   `arg:"user" doc:"The user to mount it as."`
}

func mount(further ...string) func(context.Context, *job.Env, mountArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a mountArgs) (value.Value, error) {
		if a.MakePoint {
			if err := files.MkdirAll(env, a.Point, files.Perms{}); err != nil {
				return nil, err
			}
		}
		return true, mounts.Entry{Point: a.Point, Device: a.Device, Type: a.Type, Options: a.Options}.Mount(ctx, env, a.User, further...)
	}
}

func setEntry(_ context.Context, env *job.Env, a struct {
	mounts.Entry
	configArgs
	MatchOn []string `arg:"match_on,keyword" doc:"The fields by which its line is known."`
}) (value.Value, error) {
	table, err := mounts.LoadTable(a.Config)
	if err != nil {
		return nil, err
	}
	outcome, err := table.Set(a.Entry, a.MatchOn)
	if err != nil {
		return nil, err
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
