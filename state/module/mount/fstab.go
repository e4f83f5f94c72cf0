package mount

import (
	"context"
	"fmt"
	"path/filepath"

	"natron/internal/args"
	"natron/internal/system/mounts"
	"natron/internal/value"
	"natron/state"
)

type entryArgs struct {
	Device string `arg:"name" doc:"The device."`
	Point  string `arg:"fs_file,required" doc:"The mount point."`
	Config string `arg:"config" default:"/etc/fstab" doc:"The fstab."`

	_ args.Unsupported `arg:"mount_by|not_change"`
}

func entryPresent(_ context.Context, env state.Env, a struct {
	entryArgs
	Type    string   `arg:"fs_vfstype,required" doc:"The kind of file system."`
	Options []string `arg:"fs_mntops" doc:"The mount options."`
	Dump    string   `arg:"fs_freq" default:"0" doc:"The fifth field of fstab."`
	Pass    string   `arg:"fs_passno" default:"0" doc:"The order in which it is checked at boot."`
	Mount   bool     `arg:"mount" default:"true" doc:"Mount it when its entry changes."`
	MatchOn []string `arg:"match_on" doc:"The fields by which its line is known."`
}) (state.Plan, error) {
	table, err := mounts.LoadTable(a.Config)
	if err != nil {
		return state.Plan{}, err
	}
	entry := mounts.Entry{Point: a.Point, Device: a.Device, Type: a.Type, Options: a.Options, Dump: a.Dump, Pass: a.Pass}
	outcome, err := table.Set(entry, a.MatchOn)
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

func entryAbsent(_ context.Context, env state.Env, a entryArgs) (state.Plan, error) {
	table, err := mounts.LoadTable(a.Config)
	if err != nil || !table.Remove(a.Point, a.Device) {
		return state.Unchanged("%s entry is already missing in %s.", a.Point, a.Config), err
	}
	changes := value.DictOf("persist", "removed")
	return state.Change(state.Would(changes, "%s entry will be removed from %s.", a.Point, a.Config), state.Done(changes, "%s entry removed from %s.", a.Point, a.Config),
		func(context.Context) error { return table.Save(env.Env) }), nil
}
