package status

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/disks"
	"natron/internal/system/process"
	"natron/internal/value"
)

func deviceFunctions() []job.Function {
	return []job.Function{
		job.Query("disk.dump", "Returns what blockdev says of a device.", dump),
		job.Define("disk.tune", "Changes a device's settings with blockdev, and returns them.", tune),
		job.Define("disk.format", "Makes a file system on a device.", format),
		job.Define("disk.wipe", "Erases the signatures of a device's file system or partition table.", onDevice("wipefs", "--all")),
		job.Define("disk.resize2fs", "Grows an ext file system to the size of its device.", onDevice("resize2fs")),
	}
}

type deviceArgs struct {
	Device string `arg:"device,required" doc:"The device."`
}

// run is not cut short when the job is killed, which could leave a file system half changed.
func (a deviceArgs) run(ctx context.Context, env *job.Env, words ...string) (string, error) {
	if err := program.CheckNames(a.Device); err != nil {
		return "", err
	}
	return process.Output(context.WithoutCancel(ctx), env, slices.Concat(words, []string{a.Device})...)
}

func onDevice(words ...string) func(context.Context, *job.Env, deviceArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a deviceArgs) (value.Value, error) {
		_, err := a.run(ctx, env, words...)
		return true, err
	}
}

type dumpArgs struct {
	deviceArgs
	Names []string `arg:"args" doc:"The only figures to return, such as getsize64."`
}

func dump(ctx context.Context, env *job.Env, a dumpArgs) (value.Value, error) {
	names := strings.Fields("getro getsz getss getpbsz getiomin getioopt getalignoff getmaxsect getsize getsize64 getra getfra")
	if len(a.Names) > 0 {
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(a.Names, name) })
	}
	if len(names) < len(a.Names) {
		return nil, errors.New("args has a name that disk.dump does not return")
	}
	listing, err := a.run(ctx, env, strings.Fields("blockdev --"+strings.Join(names, " --"))...)
	figures := &value.Dict{}
	for i, figure := range strings.Fields(listing) {
		figures.Set(names[i], figure)
	}
	return figures, err
}

func tune(ctx context.Context, env *job.Env, a struct {
	deviceArgs
	Ahead     string `arg:"read-ahead,keyword" doc:"The sectors to read ahead."`
	FileAhead string `arg:"filesystem-read-ahead,keyword" doc:"The sectors that the file system reads ahead."`
	ReadOnly  bool   `arg:"read-only,keyword" doc:"Refuse writes."`
	ReadWrite bool   `arg:"read-write,keyword" doc:"Allow writes."`
}) (value.Value, error) {
	options := slices.Concat(argv.When(a.Ahead != "", "--setra", a.Ahead), argv.When(a.FileAhead != "", "--setfra", a.FileAhead),
		argv.When(a.ReadOnly, "--setro"), argv.When(a.ReadWrite, "--setrw"))
	if len(options) > 0 {
		if _, err := a.run(ctx, env, append([]string{"blockdev"}, options...)...); err != nil {
			return nil, err
		}
	}
	return dump(ctx, env, dumpArgs{a.deviceArgs, slices.Concat(argv.When(a.Ahead != "", "getra"), argv.When(a.FileAhead != "", "getfra"),
		argv.When(a.ReadOnly || a.ReadWrite, "getro"))})
}

func format(ctx context.Context, env *job.Env, a struct {
	deviceArgs
	disks.Format
}) (value.Value, error) {
	held, err := disks.Contents(ctx, env, a.Device)
	if err = cmp.Or(err, a.CheckOver(a.Device, held)); err != nil {
		return nil, err
	}
	return true, a.Mkfs(env).Do(ctx, a.Device)
}
