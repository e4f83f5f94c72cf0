// Package settings holds the config functions, which look a key up in the configuration, the
// grains and the pillar.
package settings

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("config.get", "Returns a nested key from the configuration, the grains or the pillar.", get),
		job.Query("config.option", "Returns a top-level key from the configuration, the grains or the pillar.", option),
		job.Query("config.merge", "Returns a key with its lists or dicts from the configuration and the pillar joined.", merge),
		job.Query("config.items", "Returns the whole configuration.", items),
		job.Query("config.dot_vals", "Returns the settings whose names start with a word and a dot.", dotValues),
		job.Query("config.backup_mode", "Returns the backup mode for managed files.", backupMode),
		job.Query("config.manage_mode", "Returns a file mode as four digits.", manageMode),
		job.Query("config.valid_fileproto", "Says whether a URL can be the source of a file.", validSource),
	}
}

// omissions say which sources to pass over.
type omissions struct{ opts, grains, pillar, master bool }

// source is one place where settings are kept.
type source struct {
	*value.Dict
	shared bool // other jobs read it too
}

func (s source) own(v value.Value) value.Value {
	if s.shared {
		return value.Clone(v)
	}
	return v
}

// search shows each source to visit, the strongest first, until it returns true. The pillar is
// fetched only if it is reached.
func search(ctx context.Context, env *job.Env, omit omissions, visit func(source) bool) error {
	if (!omit.opts && visit(source{env.Config.Values(), true})) || (!omit.grains && visit(source{Dict: env.Grains})) {
		return nil
	}
	pillar, err := env.Pillar(ctx)
	if err != nil || (!omit.pillar && visit(source{Dict: pillar})) || (!omit.master && visit(source{Dict: pillar.Dict("master")})) {
		return err
	}
	visit(source{Dict: value.DictOf("hosts.file", "/etc/hosts", "aliases.file", "/etc/aliases", "test.foo", "unconfigured")})
	return nil
}

type getArgs struct {
	Key        string        `arg:"key,required" doc:"The key, with colons between its levels."`
	Default    args.Optional `arg:"default" doc:"The result if there is no such key."`
	Delimiter  string        `arg:"delimiter" default:":" doc:"What separates the levels."`
	Merge      string        `arg:"merge" doc:"recurse or overwrite, to merge all the sources first."`
	OmitOpts   bool          `arg:"omit_opts" doc:"Passes over the configuration."`
	OmitPillar bool          `arg:"omit_pillar" doc:"Passes over the pillar."`
	OmitMaster bool          `arg:"omit_master" doc:"Passes over the pillar's key master."`
	OmitGrains bool          `arg:"omit_grains" doc:"Passes over the grains."`
}

func get(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	if a.Merge != "" {
		return getMerged(ctx, env, a)
	}
	result, isGrain := a.Default.Or(""), false
	err := search(ctx, env, omissions{a.OmitOpts, a.OmitGrains, a.OmitPillar, a.OmitMaster}, func(s source) bool {
		found, ok := value.Traverse(s.Dict, a.Key, a.Delimiter)
		if ok {
			result, isGrain = s.own(found), s.Dict == env.Grains
		}
		return ok
	})
	// A minion chooses its grains, and must not have the master look its own secrets up.
	untrusted := isGrain && env.Config.Text("__role") == "master"
	if text, ok := result.(string); ok && err == nil && !untrusted && strings.HasPrefix(text, "sdb://") {
		return env.Call(ctx, "sdb.get", args.Of(text))
	}
	return result, err
}

func getMerged(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	top, _, _ := strings.Cut(a.Key, a.Delimiter)
	var layers []*value.Dict
	err := search(ctx, env, omissions{}, func(s source) bool {
		if found, ok := s.Find(top); ok {
			layers = append(layers, value.DictOf(top, value.Clone(found)))
		}
		return a.Merge == "overwrite" && len(layers) > 0
	})
	merged := &value.Dict{}
	for _, layer := range slices.Backward(layers) {
		value.MergeInto(merged, layer, env.Config.Bool("pillar_merge_lists"))
	}
	if found, ok := value.Traverse(merged, a.Key, a.Delimiter); ok {
		return found, err
	}
	return a.Default.Or(""), err
}

type optionArgs struct {
	Key        string      `arg:"value,required" doc:"The key."`
	Default    value.Value `arg:"default" doc:"The result if there is no such key."`
	OmitOpts   bool        `arg:"omit_opts" doc:"Passes over the configuration."`
	OmitGrains bool        `arg:"omit_grains" doc:"Passes over the grains."`
	OmitPillar bool        `arg:"omit_pillar" doc:"Passes over the pillar."`
	OmitMaster bool        `arg:"omit_master" doc:"Passes over the pillar's key master."`
	OmitAll    bool        `arg:"omit_all" doc:"Reads only the built-in defaults."`
	Wildcard   bool        `arg:"wildcard" doc:"Takes the key for a glob, and returns a dict of the matches."`
}

func option(ctx context.Context, env *job.Env, a optionArgs) (value.Value, error) {
	omit := omissions{a.OmitOpts || a.OmitAll, a.OmitGrains || a.OmitAll, a.OmitPillar || a.OmitAll, a.OmitMaster || a.OmitAll}
	if a.Wildcard {
		found, err := matching(ctx, env, omit, func(key string) bool { return glob.Match(a.Key, key) })
		if found.Len() == 0 && a.Default != nil {
			return a.Default, err
		}
		return found, err
	}
	result := args.Optional{Value: a.Default, Given: a.Default != nil}.Or("")
	err := search(ctx, env, omit, func(s source) bool {
		found, ok := s.Find(a.Key)
		if ok {
			result = s.own(found)
		}
		return ok
	})
	return result, err
}

func matching(ctx context.Context, env *job.Env, omit omissions, wanted func(key string) bool) (*value.Dict, error) {
	found := &value.Dict{}
	return found, search(ctx, env, omit, func(s source) bool {
		for _, key := range value.Strings(value.Tuple(s.Keys())) {
			if wanted(key) && !found.Has(key) {
				found.Set(key, s.own(s.Get(key)))
			}
		}
		return false
	})
}

type mergeArgs struct {
	Key        string        `arg:"value,required" doc:"The key."`
	Default    args.Optional `arg:"default" doc:"The result if there is no such key."`
	OmitOpts   bool          `arg:"omit_opts" doc:"Passes over the configuration."`
	OmitMaster bool          `arg:"omit_master" doc:"Passes over the pillar's key master."`
	OmitPillar bool          `arg:"omit_pillar" doc:"Passes over the pillar."`
}

func merge(ctx context.Context, env *job.Env, a mergeArgs) (value.Value, error) {
	var result value.Value
	err := search(ctx, env, omissions{a.OmitOpts, true, a.OmitPillar, a.OmitMaster}, func(s source) bool {
		result = joined(result, value.Clone(s.Get(a.Key)))
		return false
	})
	if result == nil {
		result = a.Default.Or("")
	}
	return result, err
}

func joined(stronger, weaker value.Value) value.Value {
	switch stronger := stronger.(type) {
	case nil:
		return weaker
	case *value.List:
		more, _ := value.Items(weaker)
		stronger.Append(more...)
	case *value.Dict:
		if base, ok := weaker.(*value.Dict); ok {
			base.Update(stronger)
			return base
		}
	}
	return stronger
}

func items(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return env.Config.Values().Clone(), nil
}

type prefixArgs struct {
	Prefix string `arg:"value,required" doc:"The word before the dot."`
}

func dotValues(ctx context.Context, env *job.Env, a prefixArgs) (value.Value, error) {
	return matching(ctx, env, omissions{grains: true, pillar: true}, func(key string) bool { return strings.HasPrefix(key, a.Prefix+".") })
}

type backupArgs struct {
	Backup string `arg:"backup" doc:"A mode that overrides the setting."`
}

func backupMode(ctx context.Context, env *job.Env, a backupArgs) (value.Value, error) {
	if a.Backup != "" {
		return a.Backup, nil
	}
	return option(ctx, env, optionArgs{Key: "backup_mode"})
}

type modeArgs struct {
	Mode *string `arg:"mode,required" doc:"The mode."`
}

func manageMode(_ context.Context, _ *job.Env, a modeArgs) (value.Value, error) {
	if a.Mode == nil {
		return nil, nil
	}
	return fmt.Sprintf("%04s", strings.TrimLeft(strings.Trim(*a.Mode, `"'`), "0o")), nil
}

type urlArgs struct {
	URL string `arg:"uri,required" doc:"The URL."`
}

func validSource(_ context.Context, _ *job.Env, a urlArgs) (value.Value, error) {
	scheme, _, _ := strings.Cut(a.URL, ":")
	return slices.Contains([]string{"salt", "file", "http", "https", "ftp", "swift", "s3"}, scheme), nil
}
