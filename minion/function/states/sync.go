package states

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/state/custom"
	"natron/state/top"
)

// syncFirst syncs the site's Python if sync_mods asks for it, or if no earlier sync can have happened.
func (o compileOptions) syncFirst(ctx context.Context, env *job.Env, saltenv string) error {
	if o.Sync == nil {
		return custom.SyncIfTransient(ctx, env)
	}
	kinds := custom.MinionKinds(env)
	for _, kind := range o.Sync {
		if kind != "all" && !slices.Contains(kinds, kind) {
			return fmt.Errorf("sync_mods: '%s' is none of all, %s", kind, strings.Join(kinds, ", "))
		}
	}
	if !slices.Contains(o.Sync, "all") {
		kinds = o.Sync
	}
	_, err := custom.SyncForRun(ctx, env, custom.Selection{Kinds: kinds, Saltenvs: []string{saltenv}})
	return err
}

// syncedTop selects the highstate, and syncs the Python of its environments. If that changes
// anything, the pillar and the selection are made again, as they may rest on it.
func (o compileOptions) syncedTop(ctx context.Context, env *job.Env) (top.Selection, error) {
	selection, topErr := selectTop(ctx, env)
	if env.Config.Get("autoload_dynamic_modules") == false {
		return selection, topErr
	}
	wanted := custom.Selection{Kinds: custom.MinionKinds(env), Saltenvs: value.Strings(value.Tuple(selection.Value().Keys()))}
	if len(selection) == 0 { // perhaps for want of a module; an unknown environment's modules must stay
		wanted.Saltenvs, wanted.KeepOthers = []string{env.DefaultSaltenv()}, true
	}
	changed, err := custom.SyncForRun(ctx, env, wanted)
	if err != nil && topErr == nil {
		return nil, fmt.Errorf("syncing the site's Python: %w", err)
	} else if !changed {
		return selection, topErr
	}
	pillar, err := o.compilePillar(ctx, env)
	if err != nil {
		return nil, pillarRefusal(err)
	}
	*env = *env.WithPillar(pillar)
	return selectTop(ctx, env)
}
