// Package mount has the states for mounts, swap and fstab.
package mount

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/system/mounts"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the mount states.
func Functions() []state.Function {
	return []state.Function{
		state.Watching("mount.mounted", "Mounts a file system, and remounts it when a watched state changes.", mounted, remount),
		state.Define("mount.unmounted", "Unmounts a file system.", unmounted),
		state.Define("mount.swap", "Activates a swap space.", swap),
		plans.Define("mount.fstab_present", "Adds or updates an entry of fstab.", entryPresent),
		plans.Define("mount.fstab_absent", "Removes an entry of fstab.", entryAbsent),
	}
}

// steps gathers what a state does, and how a dry run and a real one word it.
type steps struct {
	env         state.Env
	changes     *value.Dict
	would, done []string
	actions     plans.Steps
}

func newSteps(env state.Env) *steps { return &steps{env: env, changes: value.NewDict(2)} }

func (s *steps) say(would, done string) {
	s.would, s.done = append(s.would, would), append(s.done, done)
}

func (s *steps) do(key string, change value.Value, action func(context.Context) error) {
	s.changes.Set(key, change)
	s.actions = append(s.actions, action)
}

func (s *steps) plan() state.Plan {
	done := state.Done(s.changes, "%s", strings.Join(s.done, ". "))
	if len(s.actions) == 0 {
		return state.Plan{Preview: done}
	}
	return state.Change(state.Would(s.changes, "%s", strings.Join(s.would, ". ")), done, s.actions.Run)
}

// persist comes last, so that an entry that does not mount never reaches fstab.
func (s *steps) persist(config string, entry mounts.Entry, by mounts.Matching) (present bool, err error) {
	table, err := mounts.LoadTable(config)
	if err != nil {
		return false, err
	}
	outcome, err := table.Set(entry, by)
	save := func(context.Context) error { return table.Save(s.env.Env) }
	switch outcome {
	case "new":
		s.do("persist", "new", save)
		s.say("Entry needs to be written to the fstab", "Added new entry to the fstab.")
	case "change":
		s.do("persist", "update", save)
		s.say("Entry needs to be updated in the fstab", "Updated the entry in the fstab.")
	}
	return outcome == "present", err
}

type mountedArgs struct {
	mounts.Entry
	MakePoint    bool        `arg:"mkmnt" doc:"Create the mount point."`
	Config       string      `arg:"config" default:"/etc/fstab" doc:"The fstab."`
	Persist      bool        `arg:"persist" default:"true" doc:"Keep the mount in fstab."`
	Mount        bool        `arg:"mount" default:"true" doc:"Mount it now."`
	User         string      `arg:"user" doc:"The user to mount it as."`
	MatchOn      []string    `arg:"match_on" doc:"The fields by which its line in fstab is known."`
	OtherNames   []string    `arg:"device_name_regex" doc:"Patterns for other names under which the device may be mounted."`
	Hidden       []string    `arg:"hidden_opts" doc:"Options that never cause a remount."`
	Invisible    []string    `arg:"extra_mount_invisible_options" doc:"More options that never cause a remount."`
	HiddenKeys   []string    `arg:"extra_mount_invisible_keys" doc:"Options whose values never cause a remount."`
	HiddenByType *value.Dict `arg:"extra_mount_ignore_fs_keys" doc:"The same, for each kind of file system."`

	_ args.Ignored `arg:"extra_mount_translate_options|bind_mount_copy_active_opts"`
}

func mounted(_ context.Context, env state.Env, a mountedArgs) (state.Plan, error) {
	if a.Type == "" {
		return state.Plan{}, errors.New("Must provide fstype to mount.mounted")
	}
	active, err := mounts.At(a.Point)
	s := newSteps(env)
	if a.MakePoint && !files.Exists(a.Point) {
		s.do("mkmnt", a.Point, func(context.Context) error { return files.MkdirAll(env.Env, a.Point, files.Perms{}) })
	}
	switch {
	case a.Mount:
		a.planMount(s, active)
	case files.Exists(a.Point):
		s.say(a.Point+" would not be mounted", a.Point+" not mounted")
	case a.MakePoint:
		s.say(a.Point+" would be created, but not mounted", a.Point+" was created, not mounted")
	default:
		s.say(a.Point+" does not exist and would neither be created nor mounted", a.Point+" not present and not mounted")
	}
	if err == nil && a.Persist {
		var present bool
		if present, err = s.persist(a.Config, a.Entry, mounts.Matching{Fields: a.MatchOn}); present {
			s.say("Entry already exists in the fstab.", "Entry already exists in the fstab.")
		}
	}
	return s.plan(), err
}

func (a mountedArgs) planMount(s *steps, active *mounts.Entry) {
	if active != nil && (a.Shows(*active) || a.isOtherName(active.Device)) {
		lacking := strings.Join(slices.DeleteFunc(a.Lacking(*active), a.isHidden), ",")
		if lacking == "" {
			s.say("Target was already mounted", "Target was already mounted")
			return
		}
		s.do("umount", fmt.Sprintf("Forced remount because options (%s) changed", lacking), func(ctx context.Context) error { return a.Entry.Mount(ctx, s.env.Env, a.User, "remount") })
		s.say(fmt.Sprintf("Remount would be forced because options (%s) changed", lacking), "Target was already mounted")
		return
	}
	if active != nil {
		s.do("umount", fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s", a.Device, active.Device),
			func(ctx context.Context) error { return mounts.Unmount(ctx, s.env.Env, a.Point, a.User) })
	}
	s.changes.Delete("mkmnt")
	s.do("mount", true, func(ctx context.Context) error { return a.Entry.Mount(ctx, s.env.Env, a.User) })
	s.say(a.Point+" would be mounted", "Target was successfully mounted")
}

func (a mountedArgs) isHidden(option string) bool {
	key, _, _ := strings.Cut(option, "=")
	hidden := slices.Concat(a.Hidden, a.Invisible, a.HiddenKeys, value.Strings(a.HiddenByType.Get(a.Type)))
	return slices.Contains(hidden, option) || slices.Contains(hidden, key)
}

func (a mountedArgs) isOtherName(device string) bool {
	return slices.ContainsFunc(a.OtherNames, func(pattern string) bool {
		expression, err := pyre.Compile(pattern, 0)
		if err != nil {
			return true // a broken pattern must not cause an unmount
		}
		match, _ := expression.Search(device)
		return match != nil
	})
}

func remount(_ context.Context, env state.Env, a mountedArgs) (state.Plan, error) {
	s := newSteps(env)
	if a.Mount {
		s.do("remount", true, func(ctx context.Context) error { return a.Entry.Mount(ctx, env.Env, a.User, "remount") })
		s.say(a.Point+" would be remounted", a.Point+" remounted")
	}
	return s.plan(), nil
}

func unmounted(_ context.Context, env state.Env, a struct {
	Point   string `arg:"name" doc:"The mount point."`
	Device  string `arg:"device" doc:"Only if this device is mounted there."`
	Config  string `arg:"config" default:"/etc/fstab" doc:"The fstab."`
	Persist bool   `arg:"persist" doc:"Remove it from fstab too."`
	User    string `arg:"user" doc:"The user to unmount it as."`
}) (state.Plan, error) {
	active, err := mounts.At(a.Point)
	s := newSteps(env)
	if active == nil || a.Device != "" && !(mounts.Entry{Point: a.Point, Device: a.Device}).Shows(*active) {
		s.say("Target was already unmounted", "Target was already unmounted")
	} else {
		s.do("umount", true, func(ctx context.Context) error { return mounts.Unmount(ctx, env.Env, a.Point, a.User) })
		s.say("Mount point "+a.Point+" is mounted but should not be", "Target was successfully unmounted")
	}
	if err != nil || !a.Persist {
		return s.plan(), err
	}
	table, err := mounts.LoadTable(a.Config)
	if err == nil && table.Remove(a.Point, a.Device) {
		s.do("persist", "purged", func(context.Context) error { return table.Save(env.Env) })
		s.say("It needs to be purged from "+a.Config, "Removed target from fstab")
	} else {
		s.say("fstab entry not found", "fstab entry not found")
	}
	return s.plan(), err
}

func swap(_ context.Context, env state.Env, a struct {
	Device  string `arg:"name" doc:"The device or file."`
	Persist bool   `arg:"persist" default:"true" doc:"Keep it in fstab."`
	Config  string `arg:"config" default:"/etc/fstab" doc:"The fstab."`
}) (state.Plan, error) {
	s := newSteps(env)
	if mounts.Swaps().Has(mounts.Resolve(a.Device)) {
		s.say("Swap "+a.Device+" already active", "Swap "+a.Device+" already active")
	} else {
		s.do("swap", a.Device, func(ctx context.Context) error { return mounts.SwapOn(ctx, env.Env, a.Device, nil) })
		s.say("Swap "+a.Device+" is set to be activated", "Swap "+a.Device+" activated")
	}
	if !a.Persist {
		return s.plan(), nil
	}
	table, err := mounts.LoadTable(a.Config)
	if err == nil && !table.HasSwap(a.Device) {
		_, err = s.persist(a.Config, mounts.Entry{Point: "none", Device: a.Device, Type: "swap", Dump: "0", Pass: "0"}, mounts.Matching{})
	}
	return s.plan(), err
}
