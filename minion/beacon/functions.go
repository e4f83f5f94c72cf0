package beacon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/yaml"
)

// Functions returns the family beacons.
func Functions() []job.Function {
	return []job.Function{
		job.Query("beacons.list", "Lists the configured beacons.", list),
		job.Query("beacons.list_available", "Lists the kinds of beacon.", listKinds),
		job.Define("beacons.add", "Adds a beacon, with the list that the beacons setting takes.", add),
		job.Define("beacons.modify", "Replaces a beacon's settings.", modify),
		job.Define("beacons.delete", "Deletes a beacon.", remove),
		job.Define("beacons.enable_beacon", "Lets a beacon run again.", switchOne(true, "Enabled", "enabled")),
		job.Define("beacons.disable_beacon", "Keeps a beacon from running.", switchOne(false, "Disabled", "disabled")),
		job.Define("beacons.enable", "Turns the beacons on.", switchAll(true, "Enabled")),
		job.Define("beacons.disable", "Turns the beacons off.", switchAll(false, "Disabled")),
		job.Query("beacons.save", "Confirms that the beacons are stored, as each change is at once.", save),
	}
}

func current(ctx context.Context, env *job.Env) (*value.Dict, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return setting.Merged(env.Config, pillar)
}

func report(ok bool, format string, a ...any) *value.Dict {
	return value.DictOf("comment", fmt.Sprintf(format, a...), "result", ok)
}

type listArgs struct {
	AsYAML bool `arg:"return_yaml" default:"true" doc:"Whether to return text instead of data."`
}

func (a listArgs) show(beacons value.Value) (value.Value, error) {
	if !a.AsYAML {
		return beacons, nil
	}
	return yaml.Dump(value.DictOf("beacons", beacons), yaml.DumpOptions{SortKeys: true})
}

func list(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	all, err := current(ctx, env)
	if err != nil {
		return nil, err
	}
	return a.show(all)
}

func listKinds(_ context.Context, _ *job.Env, a listArgs) (value.Value, error) {
	return a.show(value.ListFrom(kinds()))
}

func save(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return report(true, "Beacons saved to %s.", env.Config.DataPath(string(setting))), nil
}

type named struct {
	Name string       `arg:"name,required" doc:"The beacon's name."`
	Test bool         `arg:"test,keyword" doc:"Whether only to say what would change."`
	_    args.Ignored `arg:"timeout,keyword"`
}

// change stores a definition and returns done, or in a dry run says that the beacon would be so.
func (a named) change(env *job.Env, definition value.Value, would string, done *value.Dict) (value.Value, error) {
	if a.Test {
		return report(true, "Beacon: %s would be %s.", a.Name, would), nil
	}
	return done, setting.Store(env, a.Name, definition)
}

type defined struct {
	named
	Definition value.Value `arg:"beacon_data,required" doc:"Its settings, as a list of dicts."`
}

func (a defined) check() error {
	o, err := parse(a.Name, a.Definition)
	if err != nil {
		return err
	} else if a.Definition == nil || a.Name == switchKey {
		return errors.New("a beacon needs settings, and a name other than 'enabled'")
	} else if !slices.Contains(kinds(), o.Kind) {
		return unknownKind(o.Kind)
	}
	return nil
}

func add(ctx context.Context, env *job.Env, a defined) (value.Value, error) {
	all, err := current(ctx, env)
	if err = errors.Join(err, a.check()); err != nil || all.Has(a.Name) {
		return report(true, "Beacon %s is already configured.", a.Name), err
	}
	return a.change(env, a.Definition, "added", report(true, "Added beacon: %s.", a.Name))
}

func modify(ctx context.Context, env *job.Env, a defined) (value.Value, error) {
	all, err := current(ctx, env)
	if err = errors.Join(err, a.check()); err != nil || !all.Has(a.Name) {
		return report(false, "Beacon %s is not configured.", a.Name), err
	} else if value.Equal(all.Get(a.Name), a.Definition) {
		return report(true, "Job %s in correct state", a.Name), nil
	}
	return a.change(env, a.Definition, "modified", report(true, "Modified beacon: %s.", a.Name))
}

func remove(ctx context.Context, env *job.Env, a named) (value.Value, error) {
	all, err := current(ctx, env)
	own, fault := setting.Merged(env.Config, nil)
	if err = errors.Join(err, fault); err != nil || all.Has(a.Name) && !own.Has(a.Name) {
		return report(false, "Beacon %s comes from the pillar; remove it there, or disable it.", a.Name), err
	}
	return a.change(env, nil, "deleted", report(true, "Deleted beacon: %s.", a.Name))
}

func switchOne(on bool, title, word string) func(context.Context, *job.Env, named) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a named) (value.Value, error) {
		all, err := current(ctx, env)
		if err != nil || !all.Has(a.Name) {
			return report(false, "Beacon %s is not currently configured.", a.Name), err
		}
		var settings *value.Dict
		if err := args.Convert(all.Get(a.Name), &settings); err != nil {
			return nil, err
		}
		settings = settings.Copy()
		settings.Set(switchKey, on)
		definition := &value.List{}
		for key, v := range settings.All() {
			definition.Append(value.DictOf(key, v))
		}
		return a.change(env, definition, word, report(true, "%s beacon %s on minion.", title, a.Name))
	}
}

func switchAll(on bool, title string) func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		return report(true, "%s beacons on minion.", title), setting.Store(env, switchKey, on)
	}
}
