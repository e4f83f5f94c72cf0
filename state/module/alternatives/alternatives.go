// Package alternatives has the states that choose between programs of one name.
package alternatives

import (
	"context"
	"fmt"
	"strconv"

	"natron/internal/system/alternatives"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the alternatives states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("alternatives.install", "Registers an alternative.", install),
		state.Define("alternatives.remove", "Removes an alternative.", remove),
		state.Define("alternatives.set", "Chooses an alternative.", set),
		state.Define("alternatives.auto", "Lets the priorities choose.", auto),
	}
}

type pathArgs struct {
	Name string `arg:"name" doc:"The name of the group of alternatives."`
	Path string `arg:"path,required" doc:"The alternative."`
}

// change returns a plan that runs update-alternatives and then reports. Salt adds arguments to each result.
func change(env state.Env, extra *value.Dict, preview state.Result, words []string, report func() state.Result) state.Plan {
	preview.Extra = extra
	if preview.Status != state.Pending {
		return state.Plan{Preview: preview}
	}
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (result state.Result, err error) {
		if _, err = alternatives.Run(ctx, env.Env, words...); err == nil {
			result = report()
		}
		result.Extra = extra
		return result, err
	}}
}

func install(ctx context.Context, env state.Env, a struct {
	pathArgs
	Link     string `arg:"link,required" doc:"The link that leads to the chosen alternative."`
	Priority int    `arg:"priority,required" doc:"The highest is chosen, unless one is set."`
}) (state.Plan, error) {
	group, err := alternatives.Look(ctx, env.Env, a.Name)
	changes := value.DictOf("name", a.Name, "link", a.Link, "path", a.Path, "priority", a.Priority)
	preview := state.Would(changes, "Alternative will be set for %s to %s with priority %d", a.Name, a.Path, a.Priority)
	if group.Has(a.Path) {
		preview = state.Done(nil, "Alternative %s for %s is already registered", a.Path, a.Name)
	}
	return change(env, changes.Without("name"), preview, []string{"--install", a.Link, a.Name, a.Path, strconv.Itoa(a.Priority)}, func() state.Result {
		if alternatives.Current(a.Name) == a.Path {
			return state.Done(changes, "Alternative for %s set to path %s with priority %d", a.Name, a.Path, a.Priority)
		}
		return state.Done(changes, "Alternative %s for %s registered with priority %d and not set to default", a.Path, a.Name, a.Priority)
	}), err
}

func remove(ctx context.Context, env state.Env, a pathArgs) (state.Plan, error) {
	group, err := alternatives.Look(ctx, env.Env, a.Name)
	preview := state.Would(value.DictOf("removed", a.Path), "Alternative for %s will be removed", a.Name)
	if current := alternatives.Current(a.Name); !group.Has(a.Path) && current != "" {
		preview = state.Done(nil, "Alternative for %s is set to it's default path %s", a.Name, current)
	} else if !group.Has(a.Path) {
		preview = state.Done(nil, "Alternative for %s doesn't exist", a.Name)
	}
	return change(env, value.DictOf("path", a.Path), preview, []string{"--remove", a.Name, a.Path}, func() state.Result {
		if current := alternatives.Current(a.Name); current != "" {
			return state.Done(value.DictOf("path", current), "Alternative for %s removed. Falling back to path %s", a.Name, current)
		}
		return state.Done(preview.Changes, "Alternative for %s removed", a.Name)
	}), err
}

func set(_ context.Context, env state.Env, a pathArgs) (state.Plan, error) {
	changes := value.DictOf("path", a.Path)
	preview := state.Would(changes, "Alternative for %s will be set to path %s", a.Name, a.Path)
	if alternatives.Current(a.Name) == a.Path {
		preview = state.Done(nil, "Alternative for %s already set to %s", a.Name, a.Path)
	}
	return change(env, changes.Copy(), preview, []string{"--set", a.Name, a.Path}, func() state.Result {
		return state.Done(changes, "Alternative for %s set to path %s", a.Name, a.Path)
	}), nil
}

func auto(ctx context.Context, env state.Env, a struct {
	Name string `arg:"name" doc:"The name of the group of alternatives."`
}) (state.Plan, error) {
	group, err := alternatives.Look(ctx, env.Env, a.Name)
	if group.Auto {
		return state.Unchanged("%s already in auto mode", a.Name), err
	}
	preview := state.Would(value.DictOf("result", "auto mode"), "%s will be put in auto mode", a.Name)
	return change(env, nil, preview, []string{"--auto", a.Name}, func() state.Result {
		return state.Done(value.DictOf("result", fmt.Sprintf("using %s in auto mode", alternatives.Current(a.Name))), "")
	}), err
}
