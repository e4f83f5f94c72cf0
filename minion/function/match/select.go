package match

import (
	"cmp"
	"context"
	"errors"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/target"
	"natron/internal/value"
)

type selector struct {
	Kind     string `arg:"tgt_type" default:"compound" doc:"The kind of the targets."`
	MinionID string `arg:"minion_id" doc:"An id to test instead of this minion's."`
}

func (s selector) matches(ctx context.Context, env *job.Env, expression value.Value, delimiter string) (bool, error) {
	matcher, err := target.ParseDelimited(s.Kind, target.Expression(s.Kind, expression), delimiter, env.Config.Dict("nodegroups"))
	if err != nil {
		// The keys of a look-up table need not all be targets, so Salt takes this for no match.
		env.Log.Error("A target is not valid, and matches nothing", "error", err)
		return false, nil
	}
	minion := target.Minion{ID: cmp.Or(s.MinionID, env.ID), Grains: env.Grains}
	if matcher.UsesPillar {
		minion.Pillar, err = env.Pillar(ctx)
	}
	return matcher.Matches(minion), err
}

type overrides struct {
	Merge      *value.Dict `arg:"merge" doc:"A dict to merge into the result."`
	MergeLists bool        `arg:"merge_lists" doc:"Whether lists gain items instead of being replaced."`
}

func (o overrides) apply(chosen value.Value) (value.Value, error) {
	switch d, isDict := chosen.(*value.Dict); {
	case o.Merge.Len() == 0:
	case chosen == nil:
		return o.Merge, nil
	case isDict:
		value.MergeInto(d, o.Merge.Clone(), o.MergeLists)
	default:
		return nil, errors.New("'merge' needs the chosen value to be a dict")
	}
	return chosen, nil
}

type filterArgs struct {
	Lookup *value.Dict `arg:"lookup,required" doc:"Values by target."`
	selector
	overrides
	Default args.Optional `arg:"default" doc:"The key to use if nothing matches; 'default' unless given."`
}

func filterBy(ctx context.Context, env *job.Env, a filterArgs) (value.Value, error) {
	for expression, chosen := range a.Lookup.All() {
		if ok, err := a.matches(ctx, env, expression, ":"); err != nil {
			return nil, err
		} else if ok {
			return a.apply(chosen)
		}
	}
	fallback, _ := a.Lookup.Lookup(a.Default.Or("default"))
	return fallback, nil
}

type searchArgs struct {
	Lookup *value.Dict `arg:"lookup,required" doc:"Lists of targets by name."`
	selector
}

func searchBy(ctx context.Context, env *job.Env, a searchArgs) (value.Value, error) {
	names := &value.List{}
	for name, expressions := range a.Lookup.All() {
		for _, expression := range value.Strings(expressions) {
			if ok, err := a.matches(ctx, env, expression, ":"); err != nil {
				return nil, err
			} else if ok {
				names.Append(name)
			}
		}
	}
	if len(names.Items) == 0 {
		return nil, nil
	}
	return names, nil
}

type ifElseArgs struct {
	Choices []value.Value `arg:",rest"`
	selector
	overrides
}

func ifElse(ctx context.Context, env *job.Env, a ifElseArgs) (value.Value, error) {
	if len(a.Choices)%2 == 0 {
		return nil, errors.New("The ifelse function must have an odd number of arguments!")
	}
	for ; len(a.Choices) > 1; a.Choices = a.Choices[2:] {
		holds, isBool := a.Choices[0].(bool)
		if !isBool {
			var err error
			if holds, err = a.matches(ctx, env, a.Choices[0], ":"); err != nil {
				return nil, err
			}
		}
		if holds {
			return a.apply(a.Choices[1])
		}
	}
	return a.Choices[0], nil
}
