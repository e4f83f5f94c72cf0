// Package blockdev holds the state that makes file systems.
package blockdev

import (
	"context"

	"natron/internal/system/disks"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the blockdev family.
func Functions() []state.Function {
	return []state.Function{plans.Define("blockdev.formatted", "Makes a file system on a device.", formatted)}
}

type formatArgs struct {
	Name string `arg:"name" doc:"The device."`
	disks.Format
}

func formatted(ctx context.Context, env state.Env, a formatArgs) (state.Plan, error) {
	held, err := disks.Contents(ctx, env.Env, a.Name)
	if err != nil || held == a.Type {
		return state.Unchanged("%s already formatted with %s", a.Name, a.Type), err
	} else if err := a.CheckOver(a.Name, held); err != nil {
		return state.Plan{}, err
	}
	changes := plans.OldNew(held, a.Type)
	return state.Change(state.Would(changes, "Changes to %s will be applied ", a.Name),
		state.Done(changes, "%s has been formatted with %s", a.Name, a.Type), a.Mkfs(env.Env).Step(a.Name)), nil
}
