package mount

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/system/mounts"
	"natron/internal/value"
	"natron/state"
)

type entryArgs struct {
	Device string `arg:"name" doc:"The device."`
	Point  string `arg:"fs_file,required" doc:"The mount point."`
	Config string `arg:"config" default:"/etc/fstab" doc:"The fstab."`
	NameBy string `arg:"mount_by" doc:"How fstab names the device: device, label, uuid, partlabel or partuuid."`
}

// source returns the device as mount_by has it named.
func (a entryArgs) source(ctx context.Context, env state.Env) (string, error) {
	tag := strings.ToUpper(a.NameBy)
	if tag == "" || tag == "DEVICE" && filepath.IsAbs(a.Device) || strings.HasPrefix(a.Device, tag+"=") {
		return a.Device, nil
	}
	devices, err := mounts.Tags(ctx, env.Env, a.Device)
	for path := range devices.Named() {
		if id := devices.Dict(path).Text(tag); devices.Len() == 1 && id != "" {
			return tag + "=" + id, nil
		} else if devices.Len() == 1 && tag == "DEVICE" {
			return path, nil
		}
	}
	return "", cmp.Or[error](err, &program.NotReady{Err: fmt.Errorf("Device %s cannot be converted to %s", a.Device, a.NameBy)})
}

func entryPresent(ctx context.Context, env state.Env, a struct {
	entryArgs
	Type    string   `arg:"fs_vfstype,required" doc:"The kind of file system."`
	Options []string `arg:"fs_mntops" doc:"The mount options."`
	Dump    string   `arg:"fs_freq" default:"0" doc:"The fifth field of fstab."`
	Pass    string   `arg:"fs_passno" default:"0" doc:"The order in which it is checked at boot."`
	Mount   bool     `arg:"mount" default:"true" doc:"Mount it when its entry changes."`
	mounts.Matching
	_ args.Ignored `arg:"fs_mount"`
}) (state.Plan, error) {
	source, unnamed := a.source(ctx, env)
	table, err := mounts.LoadTable(a.Config)
	if err = cmp.Or(err, unnamed); err != nil {
		return state.Plan{}, err
	}
	entry := mounts.Entry{Point: a.Point, Device: source, Type: a.Type, Options: a.Options, Dump: a.Dump, Pass: a.Pass}
	outcome, err := table.Set(entry, a.Matching)
	if err != nil || outcome == "present" {
		return state.Unchanged("%s entry was already in %s.", a.Point, a.Config), err
	}
	changes, verb := value.DictOf("persist", outcome), "added"
	if outcome == "change" {
		verb = "updated"
	}
	return state.Change(state.Would(changes, "%s entry will be %s in %s.", a.Point, verb, a.Config), state.Done(changes, "%s entry %s in %s.", a.Point, verb, a.Config),
		func(ctx context.Context) error {
			active, err := mounts.At(a.Point)
			if err == nil && active == nil && a.Mount && filepath.IsAbs(a.Point) {
				err = entry.Mount(ctx, env.Env, "")
			}
			if err != nil {
				return fmt.Errorf("Error while mounting %s: %w", a.Point, err)
			}
			return table.Save(env.Env)
		}), nil
}

func entryAbsent(ctx context.Context, env state.Env, a entryArgs) (state.Plan, error) {
	source, unnamed := a.source(ctx, env)
	table, err := mounts.LoadTable(a.Config)
	if err = cmp.Or(err, unnamed); err != nil || !table.Remove(a.Point, source) {
		return state.Unchanged("%s entry is already missing in %s.", a.Point, a.Config), err
	}
	changes := value.DictOf("persist", "removed")
	return state.Change(state.Would(changes, "%s entry will be removed from %s.", a.Point, a.Config), state.Done(changes, "%s entry removed from %s.", a.Point, a.Config),
		func(context.Context) error { return table.Save(env.Env) }), nil
}
