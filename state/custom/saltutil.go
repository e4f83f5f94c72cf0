package custom

import (
	"context"
	"os"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/python"
	"natron/internal/value"
	"natron/state"
)

// otherKinds are those that Salt's sync_all also names. Natron runs no Python of these kinds.
func otherKinds() []string {
	return strings.Fields("beacons clouds engines executors log_handlers matchers output proxymodules renderers sdb serializers thorium")
}

func allKinds() []string {
	return []string{"modules", "states", "grains", "utils", "returners", "pillar", "runners"}
}

type syncArgs struct {
	Saltenv value.Value  `arg:"saltenv" doc:"The environments, as a list or with commas. The default is those of the top file, or base."`
	Refresh bool         `arg:"refresh" default:"true" doc:"Whether a minion collects its grains and compiles its pillar again."`
	Only    value.Value  `arg:"extmod_whitelist" doc:"The only modules to sync: names with commas, or lists by kind."`
	Never   value.Value  `arg:"extmod_blacklist" doc:"The modules not to sync: names with commas, or lists by kind."`
	_       args.Ignored `arg:"clean_pillar_cache"`
}

func byKind(names value.Value, kinds []string) *value.Dict {
	lists, ok := names.(*value.Dict)
	if !ok && names != nil {
		lists = &value.Dict{}
		for _, kind := range kinds {
			lists.Set(kind, value.ListFrom(value.CommaList(names)))
		}
	}
	return lists
}

// Syncer is the saltutil.sync_* functions of a minion or of a master.
type Syncer struct {
	// Saltenvs returns the environments to sync if the caller names none. It is nil on a master.
	Saltenvs func(ctx context.Context, env *job.Env) []string
}

// Functions returns the functions.
func (s Syncer) Functions() []job.Function {
	all := []job.Function{job.Define("saltutil.sync_all", "Copies all of the site's Python from the served trees.", s.syncAll)}
	for _, kind := range allKinds() {
		if kind != "runners" || s.Saltenvs == nil {
			all = append(all, job.Define("saltutil.sync_"+kind, "Copies the site's _"+kind+" from the served trees.",
				func(ctx context.Context, env *job.Env, a syncArgs) (value.Value, error) {
					synced, err := s.sync(ctx, env, a, []string{kind})
					return value.ListFrom(synced.Written[kind]), err
				}))
		}
	}
	for _, kind := range otherKinds() {
		all = append(all, job.Define("saltutil.sync_"+kind, "Copies nothing, and warns if the site has _"+kind+", which Natron does not run.",
			func(ctx context.Context, env *job.Env, a syncArgs) (value.Value, error) {
				warnOfKinds(ctx, env, []string{kind}, s.saltenvs(ctx, env, a))
				return &value.List{}, nil
			}))
	}
	return all
}

func (s Syncer) saltenvs(ctx context.Context, env *job.Env, a syncArgs) []string {
	saltenvs := value.CommaList(a.Saltenv)
	if len(saltenvs) == 0 && s.Saltenvs != nil {
		saltenvs = s.Saltenvs(ctx, env)
	}
	if len(saltenvs) == 0 {
		return []string{"base"}
	}
	return saltenvs
}

func (s Syncer) syncAll(ctx context.Context, env *job.Env, a syncArgs) (value.Value, error) {
	kinds := MinionKinds(env)
	if s.Saltenvs == nil {
		kinds = allKinds()
	}
	synced, err := s.sync(ctx, env, a, kinds)
	result := &value.Dict{}
	for _, kind := range slices.Sorted(slices.Values(append(kinds, otherKinds()...))) {
		result.Set(kind, value.ListFrom(synced.Written[kind]))
	}
	return result, err
}

func (s Syncer) sync(ctx context.Context, env *job.Env, a syncArgs, kinds []string) (Synced, error) {
	selection := Selection{Kinds: kinds, Saltenvs: s.saltenvs(ctx, env, a), Only: byKind(a.Only, kinds), Never: byKind(a.Never, kinds)}
	synced, err := Sync(ctx, env, selection)
	if err == nil && len(kinds) > 1 {
		warnOfKinds(ctx, env, otherKinds(), selection.Saltenvs)
	}
	if err != nil || !a.Refresh || s.Saltenvs == nil || !slices.Contains(kinds, "grains") && !slices.Contains(kinds, "pillar") {
		return synced, err
	}
	if err := refreshGrains(ctx, env); err != nil {
		return synced, err
	}
	if _, err := env.Host.RefreshPillar(ctx); err != nil {
		env.Log.Error("the pillar does not compile after the sync", "error", err)
	}
	return synced, nil
}

func warnOfKinds(ctx context.Context, env *job.Env, kinds, saltenvs []string) {
	served, _ := Selection{Kinds: kinds, Saltenvs: saltenvs}.served(ctx, env) // it is only for the warning
	for kind, files := range served {
		if len(files) > 0 {
			env.Log.Warn("Natron does not run this kind of Python module", "folder", "_"+kind)
		}
	}
}

// CacheFunctions returns the functions that look after the synced modules.
func CacheFunctions() []job.Function {
	reload := job.Define("saltutil.refresh_modules", "Has this job load the site's Python again; every new job does so anyway.",
		func(_ context.Context, env *job.Env, _ struct {
			_ args.Ignored `arg:"async"`
		}) (value.Value, error) {
			python.Reload(env)
			return true, nil
		})
	return []job.Function{
		reload,
		job.Query("saltutil.list_extmods", "Lists the synced modules by kind.", listSynced),
		job.Define("saltutil.clear_cache", "Removes the synced modules.", clearSynced),
	}
}

func listSynced(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	lists := &value.Dict{}
	for _, kind := range allKinds() {
		names := &value.List{}
		for _, file := range cached(python.SyncFolder(env.Config, kind)) {
			names.Append(moduleName(file))
			lists.Set(kind, names)
		}
	}
	return lists, nil
}

func clearSynced(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	defer python.Reload(env)
	for _, kind := range allKinds() {
		if err := os.RemoveAll(python.SyncFolder(env.Config, kind)); err != nil {
			return nil, err
		}
	}
	return true, nil
}

type syncStateArgs struct {
	Name     string      `arg:"name" doc:"Not used."`
	Keywords *value.Dict `arg:",extra"`
}

// SyncStates returns the saltutil.sync_* states.
func SyncStates() (all []state.Function) {
	for _, kind := range []string{"all", "modules", "states", "grains", "utils", "returners", "pillar"} {
		name := "saltutil.sync_" + kind
		all = append(all, state.Define(name, "Calls the function of this name, and reports what it copied.",
			func(_ context.Context, env state.Env, a syncStateArgs) (state.Plan, error) {
				return state.Plan{Preview: state.Would(nil, "%s would have been run", name), Apply: func(ctx context.Context) (state.Result, error) {
					synced, err := env.Call(ctx, name, args.Call{Keywords: a.Keywords})
					return syncResult(kind, synced), err
				}}, nil
			}))
	}
	return all
}

func syncResult(kind string, synced value.Value) state.Result {
	lists, ok := synced.(*value.Dict)
	if !ok {
		lists = value.DictOf(kind, synced)
	}
	changes := &value.Dict{}
	for kind, names := range lists.Named() {
		if value.Truth(names) {
			changes.Set(kind, names)
		}
	}
	switch {
	case changes.Len() == 0:
		return state.Done(nil, "No updates to sync")
	case kind == "all":
		return state.Done(changes, "Sync performed")
	}
	return state.Done(changes, "Updated %s.", kind)
}
