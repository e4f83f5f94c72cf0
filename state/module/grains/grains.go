// Package grains is the grains.* states, which keep values in the grains file.
package grains

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the family.
func Functions() []state.Function {
	return []state.Function{
		state.Define("grains.exists", "Fails unless a grain is set.", exists),
		state.Define("grains.present", "Sets a grain.", present),
		state.Define("grains.absent", "Sets a grain to None, or deletes it.", absent),
		state.Define("grains.list_present", "Keeps values in a grain that is a list.", listPresent),
		state.Define("grains.list_absent", "Keeps values out of a grain that is a list.", listAbsent),
		state.Define("grains.append", "Adds a value to a list that exists.", appendValue),
	}
}

type grain struct {
	Name      string `arg:"name" doc:"The grain's path."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}

func (g grain) path() string { return strings.ReplaceAll(g.Name, g.Delimiter, ":") }

func (g grain) lookup(env state.Env) (value.Value, bool) {
	return value.Traverse(env.Grains, g.path(), ":")
}

// change plans setting the grain. Done is given the top-level grain as it then is.
func (g grain) change(env state.Env, preview state.Result, call args.Call, done func(changed *value.Dict) state.Result) state.Plan {
	call.Positional = append([]value.Value{g.path()}, call.Positional...)
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		report, err := env.CallForReport(ctx, "grains.set", call)
		if err != nil {
			return state.Result{}, err
		}
		return done(report.Dict("changes")), nil
	}}
}

func always(result state.Result) func(*value.Dict) state.Result {
	return func(*value.Dict) state.Result { return result }
}

func exists(_ context.Context, env state.Env, a grain) (state.Plan, error) {
	if _, ok := a.lookup(env); !ok {
		return state.Plan{}, errors.New("Grain does not exist")
	}
	return state.Unchanged("Grain exists"), nil
}

type valueArgs struct {
	grain
	Value value.Value `arg:"value,required" doc:"The value, or for a list, one or several items."`
}

func present(_ context.Context, env state.Env, a struct {
	valueArgs
	Force bool `arg:"force" doc:"Whether to replace a dict or a list, or put one in a plain value's place."`
}) (state.Plan, error) {
	old, ok := a.lookup(env)
	preview := state.Would(value.DictOf("new", a.path()), "Grain %s is set to be added", a.path())
	if ok && value.Equal(old, a.Value) {
		return state.Unchanged("Grain is already set"), nil
	} else if ok {
		preview = state.Would(value.DictOf("changed", value.DictOf(a.path(), a.Value)), "Grain %s is set to be changed", a.path())
	}
	return a.change(env, preview, args.Of(a.Value).With("force", a.Force), func(changed *value.Dict) state.Result {
		return state.Done(changed, "Set grain %s to %s", a.path(), value.Str(a.Value))
	}), nil
}

func absent(_ context.Context, env state.Env, a struct {
	grain
	Destructive bool `arg:"destructive" doc:"Whether to delete the key too."`
	Force       bool `arg:"force" doc:"Whether to delete a dict or a list."`
}) (state.Plan, error) {
	old, ok := a.lookup(env)
	call := args.Of(nil).With("destructive", a.Destructive, "force", a.Force)
	switch {
	case !ok:
		return state.Unchanged("Grain %s does not exist", a.path()), nil
	case a.Destructive:
		changes := value.DictOf("deleted", a.path())
		return a.change(env, state.Would(changes, "Grain %s is set to be deleted", a.path()), call,
			always(state.Done(changes, "Grain %s was deleted", a.path()))), nil
	case old == nil:
		return state.Unchanged("Grain is already set"), nil
	}
	changes := value.DictOf("grain", a.path(), "value", nil)
	return a.change(env, state.Would(changes, "Value for grain %s is set to be deleted (None)", a.path()), call,
		always(state.Done(changes, "Value for grain %s was set to None", a.path()))), nil
}

// list returns the grain's items and the state's.
func (a valueArgs) list(env state.Env) (held, wanted []value.Value, err error) {
	old, _ := a.lookup(env)
	held, isList := value.Items(old)
	if !isList && value.Truth(old) {
		return nil, nil, fmt.Errorf("Grain %s is not a valid list", a.path())
	}
	wanted, isList = value.Items(a.Value)
	if !isList {
		wanted = []value.Value{a.Value}
	}
	return held, wanted, nil
}

func among(items []value.Value) func(value.Value) bool {
	return func(v value.Value) bool {
		return slices.ContainsFunc(items, func(item value.Value) bool { return value.Equal(item, v) })
	}
}

func replaceWith(items []value.Value) args.Call {
	return args.Of(value.ListOf(items...)).With("force", true)
}

func listPresent(_ context.Context, env state.Env, a valueArgs) (state.Plan, error) {
	held, wanted, err := a.list(env)
	missing := slices.DeleteFunc(slices.Clone(wanted), among(held))
	if err != nil || len(missing) == 0 {
		return state.Unchanged("Value %s is already in grain %s", value.Str(a.Value), a.path()), err
	}
	preview := state.Would(value.DictOf("new", ""), "Grain %s is set to be added", a.path())
	if len(held) > 0 {
		preview = state.Would(value.DictOf("new", value.ListFrom(held)), "Value %s is set to be appended to grain %s", value.Str(a.Value), a.path())
	}
	return a.change(env, preview, replaceWith(slices.Concat(held, missing)), func(changed *value.Dict) state.Result {
		return state.Done(value.DictOf("new", changed), "Append value %s to grain %s", value.Str(a.Value), a.path())
	}), nil
}

func listAbsent(_ context.Context, env state.Env, a valueArgs) (state.Plan, error) {
	held, unwanted, err := a.list(env)
	if err != nil || len(held) == 0 {
		return state.Unchanged("Grain %s does not exist", a.path()), err
	}
	comment := func(ifHeld string) string {
		var lines []string
		for _, item := range unwanted {
			format := "Value %s is absent from grain %s"
			if among(held)(item) {
				format = ifHeld
			}
			lines = append(lines, fmt.Sprintf(format, value.Str(item), a.path()))
		}
		return strings.Join(lines, "\n")
	}
	deleted := slices.DeleteFunc(slices.Clone(unwanted), func(item value.Value) bool { return !among(held)(item) })
	if len(deleted) == 0 {
		return state.Unchanged("%s", comment("")), nil
	}
	changes := value.DictOf("deleted", value.ListOf(deleted...))
	return a.change(env, state.Would(changes, "%s", comment("Value %s in grain %s is set to be deleted")),
		replaceWith(slices.DeleteFunc(slices.Clone(held), among(deleted))),
		always(state.Done(changes, "%s", comment("Value %s was deleted from grain %s")))), nil
}

func appendValue(_ context.Context, env state.Env, a struct {
	valueArgs
	Convert bool `arg:"convert" doc:"Whether to make a list of a grain that is not one."`
}) (state.Plan, error) {
	old, ok := a.lookup(env)
	held, isList := value.Items(old)
	text, changes := value.Str(a.Value), value.DictOf("added", a.Value)
	preview := state.Would(changes, "Value %s in grain %s is set to be added", text, a.path())
	switch {
	case !ok:
		return state.Plan{}, fmt.Errorf("Grain %s does not exist", a.path())
	case !isList && !a.Convert:
		return state.Plan{}, fmt.Errorf("Grain %s is not a valid list", a.path())
	case among(held)(a.Value):
		return state.Unchanged("Value %s is already in the list for grain %s", text, a.path()), nil
	case !isList:
		preview = state.Would(changes, "Grain %s is set to be converted to list and value %s will be added", a.path(), text)
		if old != nil {
			held = []value.Value{old}
		}
	}
	return a.change(env, preview, replaceWith(append(slices.Clone(held), a.Value)),
		always(state.Done(changes, "Value %s was added to grain %s", text, a.path()))), nil
}
