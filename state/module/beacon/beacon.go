// Package beacon is the beacon.* states, which keep a minion's beacons.
package beacon

import (
	"context"
	"fmt"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the family.
func Functions() []state.Function {
	return []state.Function{
		state.Define("beacon.present", "Keeps a beacon, with the keys that the beacons setting takes.", present),
		state.Define("beacon.absent", "Removes a beacon.", absent),
		state.Define("beacon.enabled", "Lets a beacon run.", switching(true, "enable", "Enabled")),
		state.Define("beacon.disabled", "Keeps a beacon from running.", switching(false, "disable", "Disabled")),
	}
}

type named struct {
	Name string       `arg:"name" doc:"The beacon's name."`
	_    args.Ignored `arg:"save"`
}

// held returns the beacon's settings, or nil if there is no such beacon.
func (a named) held(ctx context.Context, env state.Env) (settings *value.Dict, err error) {
	answer, err := env.Call(ctx, "beacons.list", args.Of(false))
	if all, _ := answer.(*value.Dict); err == nil && all.Has(a.Name) {
		err = args.Convert(all.Get(a.Name), &settings)
	}
	return settings, err
}

func (a named) change(env state.Env, function, what, done string, more ...value.Value) state.Plan {
	changes := value.DictOf(a.Name, what)
	return state.Change(state.Would(changes, "Beacon: %s would be %s.", a.Name, what), state.Done(changes, "%s", done), func(ctx context.Context) error {
		_, err := env.CallForReport(ctx, function, args.Of(append([]value.Value{a.Name}, more...)...))
		return err
	})
}

func present(ctx context.Context, env state.Env, a struct {
	named
	Settings *value.Dict `arg:",extra"`
}) (state.Plan, error) {
	definition := &value.List{}
	for key, v := range a.Settings.All() {
		definition.Append(value.DictOf(key, v))
	}
	switch old, err := a.held(ctx, env); {
	case err != nil || old != nil && value.Equal(old, a.Settings):
		return state.Unchanged("Job %s in correct state", a.Name), err
	case old == nil:
		return a.change(env, "beacons.add", "added", "Adding "+a.Name+" to beacons", definition), nil
	}
	return a.change(env, "beacons.modify", "modified", "Modifying "+a.Name+" in beacons", definition), nil
}

func absent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if old, err := a.held(ctx, env); err != nil || old == nil {
		return state.Unchanged("%s not configured in beacons", a.Name), err
	}
	return a.change(env, "beacons.delete", "deleted", "Removed "+a.Name+" from beacons"), nil
}

func switching(on bool, verb, title string) func(context.Context, state.Env, named) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a named) (state.Plan, error) {
		old, err := a.held(ctx, env)
		if err != nil || old == nil {
			return state.Unchanged("%s not a configured beacon", a.Name), err
		} else if (old.Get("enabled") != false) == on {
			return state.Unchanged("Job %s in correct state", a.Name), nil
		}
		return a.change(env, "beacons."+verb+"_beacon", verb+"d", fmt.Sprintf("%s %s from beacons", title, a.Name)), nil
	}
}
