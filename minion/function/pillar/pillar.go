// Package pillar is the pillar.* execution functions.
package pillar

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/lookup"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state/pillar"
)

// Functions returns the family pillar.
func Functions() []job.Function {
	get := job.Query("pillar.get", "Returns the value at a path in the pillar, or a default.", get)
	items := job.Query("pillar.items", "Compiles the pillar afresh, and returns it.", items)
	return []job.Function{
		get, get.Alias("pillar.fetch"), items, items.Alias("pillar.data"),
		job.Query("pillar.item", "Returns the values at several paths in the pillar.", item),
		job.Query("pillar.obfuscate", "Returns the pillar's shape, with each value replaced by its type.", obfuscate),
		job.Query("pillar.ls", "Lists the pillar's top keys.", list),
		job.Query("pillar.keys", "Lists the keys of the dict at a path in the pillar.", keys),
		job.Query("pillar.filter_by", "Picks the entry of a table whose key matches a pillar value.", filterBy),
		job.Query("pillar.raw", "Returns the pillar as of its last refresh, or one top key of it.", raw),
		job.Query("pillar.file_exists", "Reports whether a file is in this machine's pillar_roots.", fileExists),
		job.Query("pillar.explain", "Shows which file and line set a value, and what that overrode.", explain),
	}
}

// choice names the environments to compile a pillar for, in place of the one that the job has.
type choice struct {
	Pillarenv string `arg:"pillarenv" doc:"The environment to compile the pillar from."`
	Saltenv   string `arg:"saltenv" doc:"The same, if pillarenv_from_saltenv is set."`
}

func (c choice) pillar(ctx context.Context, env *job.Env) (*value.Dict, error) {
	if c == (choice{}) {
		return env.Pillar(ctx)
	}
	return c.fresh(ctx, env, pillar.Inline{})
}

func (c choice) fresh(ctx context.Context, env *job.Env, inline pillar.Inline) (*value.Dict, error) {
	return pillar.Fresh(ctx, env, pillar.Environment(env.Config, c.Pillarenv, c.Saltenv), inline)
}

type getArgs struct {
	Key        string        `arg:"key,required" doc:"The path, such as app:port."`
	Default    args.Optional `arg:"default" doc:"What to return if nothing is there; empty text by default."`
	Merge      bool          `arg:"merge" doc:"Whether to merge the value over a default that is a dict or a list."`
	MergeLists *bool         `arg:"merge_nested_lists" doc:"Whether that merge joins lists; pillar_merge_lists by default."`
	Delimiter  string        `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
	choice
}

func get(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	data, err := a.pillar(ctx, env)
	if err != nil {
		return nil, err
	}
	found, ok := value.Traverse(data, a.Key, a.Delimiter)
	switch {
	case !ok && !a.Default.Given && env.Config.Bool("pillar_raise_on_missing"):
		return nil, fmt.Errorf("Pillar key not found: %s", a.Key)
	case !ok && a.Merge:
		return value.Clone(a.Default.Or("")), nil
	case !ok:
		return a.Default.Or(""), nil
	case !a.Merge:
		return found, nil
	}
	_, joinLists := found.(*value.List)
	if a.MergeLists == nil {
		a.MergeLists = new(env.Config.Bool("pillar_merge_lists"))
	}
	merged := value.DictOf("", value.Clone(a.Default.Value))
	value.MergeInto(merged, value.DictOf("", found), joinLists || *a.MergeLists)
	return merged.Get(""), nil
}

type itemArgs struct {
	Keys      []value.Value `arg:",rest"`
	Default   args.Optional `arg:"default" doc:"What to return where nothing is; empty text by default."`
	Delimiter string        `arg:"delimiter" default:":" doc:"What separates the parts of a path."`
	choice
}

func item(ctx context.Context, env *job.Env, a itemArgs) (value.Value, error) {
	data, err := a.pillar(ctx, env)
	return a.pick(data), err
}

func (a itemArgs) pick(data *value.Dict) *value.Dict {
	picked := value.NewDict(len(a.Keys))
	for _, key := range a.Keys {
		found, ok := value.Traverse(data, value.Str(key), a.Delimiter)
		if !ok {
			found = a.Default.Or("")
		}
		picked.Set(value.Str(key), found)
	}
	return picked
}

type itemsArgs struct {
	itemArgs
	pillar.Inline
}

func (a itemsArgs) data(ctx context.Context, env *job.Env) (*value.Dict, error) {
	if len(a.Keys) == 0 {
		return a.fresh(ctx, env, a.Inline)
	}
	data, err := a.pillar(ctx, env)
	return a.pick(data), err
}

func items(ctx context.Context, env *job.Env, a itemsArgs) (value.Value, error) {
	return a.data(ctx, env)
}

func list(ctx context.Context, env *job.Env, a itemsArgs) (value.Value, error) {
	data, err := a.data(ctx, env)
	return value.ListOf(data.Keys()...), err
}

func obfuscate(ctx context.Context, env *job.Env, a itemsArgs) (value.Value, error) {
	data, err := a.data(ctx, env)
	return shapeOf(data, 0), err
}

func shapeOf(v value.Value, depth int) value.Value {
	if d, ok := v.(*value.Dict); ok && depth < value.MaxDepth {
		shape := value.NewDict(d.Len())
		for key, item := range d.All() {
			shape.Put(key, shapeOf(item, depth+1))
		}
		return shape
	}
	if items, ok := value.Items(v); ok && depth < value.MaxDepth {
		shape := value.ListOf()
		for _, item := range items {
			shape.Append(shapeOf(item, depth+1))
		}
		return shape
	}
	return "<" + value.TypeName(v) + ">"
}

type pathArgs struct {
	Key       string `arg:"key,required" doc:"The path, such as app:log."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}

func keys(ctx context.Context, env *job.Env, a pathArgs) (value.Value, error) {
	data, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	found, ok := value.Traverse(data, a.Key, a.Delimiter)
	if !ok {
		return nil, fmt.Errorf("Pillar key not found: %s", a.Key)
	}
	d, ok := found.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("Pillar value in key %s is not a dict", a.Key)
	}
	return value.ListOf(d.Keys()...), nil
}

type filterArgs struct {
	Table *value.Dict `arg:"lookup_dict,required" doc:"Entries by the pillar's value, which may be a glob."`
	Key   string      `arg:"pillar,required" doc:"The path of that value."`
	lookup.Options
}

func filterBy(ctx context.Context, env *job.Env, a filterArgs) (value.Value, error) {
	data, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return lookup.FilterBy(a.Table, data, a.Key, a.Options)
}

type rawArgs struct {
	Key value.Value `arg:"key" doc:"The one top key to return."`
}

func raw(ctx context.Context, env *job.Env, a rawArgs) (value.Value, error) {
	data, err := env.Pillar(ctx)
	if !value.Truth(a.Key) || !value.Hashable(a.Key) {
		return data.Copy(), err
	}
	if found, ok := data.Lookup(a.Key); ok {
		return found, nil
	}
	return &value.Dict{}, err
}

type fileArgs struct {
	Path    string `arg:"path,required" doc:"The file's path within a root."`
	Saltenv string `arg:"saltenv" doc:"The one environment to look in."`
}

func fileExists(_ context.Context, env *job.Env, a fileArgs) (value.Value, error) {
	for _, root := range env.Config.Roots("pillar_roots") {
		if (a.Saltenv == "" || root.Env == a.Saltenv) && slices.ContainsFunc(root.Folders, func(folder string) bool {
			return files.IsFile(filepath.Join(folder, a.Path))
		}) {
			return true, nil
		}
	}
	return false, nil
}

type explainArgs struct {
	pathArgs
	choice
}

func explain(ctx context.Context, env *job.Env, a explainArgs) (value.Value, error) {
	if !env.Config.Masterless() {
		return nil, errors.New("a minion is not told where its pillar comes from; run 'salt-run pillar.explain KEY MINION' on the master")
	}
	return pillar.Explain(ctx, env, pillar.Environment(env.Config, a.Pillarenv, a.Saltenv), a.Key, a.Delimiter)
}
