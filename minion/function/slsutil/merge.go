package slsutil

import (
	"context"
	"fmt"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// strictDict is a dict argument for which None or a list is a mistake, not an empty dict.
type strictDict struct{ *value.Dict }

// UnmarshalArg implements args.Unmarshaler.
func (s *strictDict) UnmarshalArg(v value.Value) error {
	var ok bool
	if s.Dict, ok = v.(*value.Dict); !ok {
		return notADict(v)
	}
	return nil
}

func notADict(v value.Value) error {
	return fmt.Errorf("cannot merge a %s, only dicts", value.TypeName(v))
}

type updateArgs struct {
	Into       strictDict `arg:"dest,required" doc:"The dict to change."`
	From       strictDict `arg:"upd,required" doc:"The dict whose values win."`
	Recursive  bool       `arg:"recursive_update" default:"true" doc:"Whether to merge the dicts inside too."`
	MergeLists bool       `arg:"merge_lists" doc:"Whether lists gain items instead of being replaced."`
}

func update(_ context.Context, _ *job.Env, a updateArgs) (value.Value, error) {
	switch {
	case a.Into.Dict == nil || a.From.Dict == nil:
		return nil, notADict(nil)
	case a.Recursive:
		value.MergeInto(a.Into.Dict, a.From.Dict, a.MergeLists)
	default:
		a.Into.Update(a.From.Dict)
	}
	return a.Into.Dict, nil
}

type mergeOptions struct {
	Strategy   string       `arg:"strategy" default:"smart" doc:"smart, recurse, overwrite, aggregate, list or none."`
	_          args.Ignored `arg:"renderer"`
	MergeLists bool         `arg:"merge_lists" doc:"Whether lists gain items instead of being replaced."`
}

type mergeArgs struct {
	First  strictDict `arg:"obj_a,required" doc:"The dict to start from."`
	Second strictDict `arg:"obj_b,required" doc:"The dict whose values win."`
	mergeOptions
}

func merge(_ context.Context, _ *job.Env, a mergeArgs) (value.Value, error) {
	return a.merge(a.First.Dict, a.Second.Dict)
}

type mergeAllArgs struct {
	Dicts []strictDict `arg:"lst,required" doc:"The dicts; later ones win."`
	mergeOptions
}

func mergeAll(_ context.Context, _ *job.Env, a mergeAllArgs) (result value.Value, err error) {
	merged := &value.Dict{}
	for _, next := range a.Dicts {
		if merged, err = a.merge(merged, next.Dict); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (o mergeOptions) merge(first, second *value.Dict) (*value.Dict, error) {
	if first == nil || second == nil {
		return nil, notADict(nil)
	}
	merged := first.Clone()
	switch o.Strategy {
	case "list":
		for key, mine := range first.All() {
			if theirs, ok := second.Lookup(key); ok {
				merged.Put(key, value.ListOf(mine, theirs))
			}
		}
	case "overwrite", "aggregate":
		merged.Update(second.Clone())
	default:
		value.MergeInto(merged, second, o.MergeLists && o.Strategy != "none")
	}
	return merged, nil
}
