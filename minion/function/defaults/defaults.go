// Package defaults holds the defaults functions, which formulas use to layer their settings.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/serialize"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("defaults.get", "Returns a value from a formula's defaults.yaml or defaults.json.", get),
		job.Query("defaults.merge", "Merges one dict into another.", merge),
		job.Query("defaults.update", "Merges defaults under each value of a dict.", update),
		job.Query("defaults.deepcopy", "Returns a copy that shares nothing.", deepCopy),
	}
}

type getArgs struct {
	Key     string        `arg:"key,required" doc:"The formula's folder, then keys, with colons between."`
	Default args.Optional `arg:"default" doc:"The result if there is no such key."`
}

func get(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	formula, key, _ := strings.Cut(a.Key, ":")
	all, err := load(ctx, env, formula)
	if key == "" || err != nil {
		return all, err
	}
	if found, ok := value.Traverse(all, key, ":"); ok {
		return found, nil
	}
	return a.Default.Or(""), nil
}

func load(ctx context.Context, env *job.Env, formula string) (value.Value, error) {
	for _, format := range []string{"yaml", "json"} {
		name := formula + "/defaults." + format
		text, err := env.Files.Read(ctx, env.DefaultSaltenv(), name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		all, err := serialize.Load(format, string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return all, nil
	}
	return nil, nil
}

type placement struct {
	InPlace     bool `arg:"in_place" default:"true" doc:"Whether to change dest itself, or a copy."`
	ConvertNone bool `arg:"convert_none" default:"true" doc:"Whether None counts as an empty dict."`
}

func (p placement) target(dest, other *value.Dict) (*value.Dict, error) {
	if (dest == nil && p.InPlace) || (!p.ConvertNone && (dest == nil || other == nil)) {
		return nil, errors.New("cannot merge None, only dicts")
	} else if p.InPlace {
		return dest, nil
	}
	return dest.Clone(), nil
}

type mergeArgs struct {
	Into       *value.Dict `arg:"dest,required" doc:"The dict to merge into."`
	From       *value.Dict `arg:"src,required" doc:"The dict whose values win."`
	MergeLists bool        `arg:"merge_lists" doc:"Whether lists gain items instead of being replaced."`
	placement
}

func merge(_ context.Context, _ *job.Env, a mergeArgs) (value.Value, error) {
	merged, err := a.target(a.Into, a.From)
	if err != nil {
		return nil, err
	}
	value.MergeInto(merged, a.From, a.MergeLists)
	return merged, nil
}

type updateArgs struct {
	Nodes      *value.Dict `arg:"dest,required" doc:"A dict of dicts."`
	Defaults   *value.Dict `arg:"defaults,required" doc:"What each of them starts from."`
	MergeLists bool        `arg:"merge_lists" default:"true" doc:"Whether lists gain items instead of being replaced."`
	placement
}

func update(_ context.Context, _ *job.Env, a updateArgs) (value.Value, error) {
	nodes, err := a.target(a.Nodes, a.Defaults)
	for name, node := range nodes.All() {
		var own *value.Dict
		if err := args.Convert(node, &own); err != nil {
			return nil, fmt.Errorf("key %s: %w", value.Repr(name), err)
		}
		merged := a.Defaults.Clone()
		value.MergeInto(merged, own, a.MergeLists)
		nodes.Put(name, merged)
	}
	return nodes, err
}

type deepCopyArgs struct {
	Source value.Value `arg:"source,required" doc:"The value to copy."`
}

func deepCopy(_ context.Context, _ *job.Env, a deepCopyArgs) (value.Value, error) {
	return value.Clone(a.Source), nil
}
