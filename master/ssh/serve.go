package ssh

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"natron/fileserver"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/state/custom"
	"natron/state/pillar"
	"natron/transport"
)

// handlers are all that a host may ask for.
func (v *visit) handlers() transport.Handlers {
	handlers := fileserver.NewService(v.files.View).Handlers()
	handlers[transport.OpPillar] = transport.Handle(v.pillar)
	return handlers
}

func (v *visit) pillar(ctx context.Context, id string, request transport.PillarRequest) (transport.PillarReply, error) {
	v.synced.Do(func() { v.syncPython(ctx) })
	reply, err := master.AnswerPillar(ctx, func(id string, grains *value.Dict) *job.Env {
		value.MergeInto(grains, v.host.Grains.Clone(), false) // the roster's word outweighs the host's
		return v.newEnv(id, grains)
	}, id, request)
	if err != nil {
		fmt.Fprintln(&v.notes, err)
		return reply, master.PublicPillarError(err)
	}
	return reply, nil
}

// syncPython fetches the site's modules that a pillar may use, as there is no master to sync them.
func (c *Client) syncPython(ctx context.Context) {
	env := c.newEnv("", &value.Dict{})
	defer env.Job.Close()
	selection := custom.Selection{Kinds: []string{"modules", "pillar", "utils"}, Saltenvs: slices.Compact([]string{"base", env.DefaultSaltenv()})}
	if _, err := custom.Sync(context.WithoutCancel(ctx), env, selection); err != nil {
		c.Log.Error("the site's Python is not available to pillar", "error", err)
	}
}

// minionSettings returns the remote end's configuration. In Salt, salt-ssh compiles states with the
// master's settings, so more of them count than for a minion.
func (v *visit) minionSettings() *value.Dict {
	settings := master.StateSettings(v.Config)
	for _, key := range []string{
		"test", "saltenv", "lock_saltenv", "pillarenv", "pillarenv_from_saltenv", "pillar_merge_lists", "pillar_raise_on_missing",
		"pillar_source_merging_strategy", "master_tops_first", "allow_undefined", "disabled_requisites", "log_level",
	} {
		if setting := v.Config.Get(key); value.Truth(setting) {
			settings.Set(key, setting)
		}
	}
	settings = settings.Clone()
	for _, layer := range []*value.Dict{v.Config.Dict("ssh_minion_opts"), v.host.MinionOptions, value.DictOf("id", v.host.ID, "grains", v.host.Grains)} {
		value.MergeInto(settings, layer.Clone(), false)
	}
	return settings
}

// newEnv returns the surroundings in which a pillar or the roster is rendered. The caller closes env.Job.
func (c *Client) newEnv(id string, grains *value.Dict) *job.Env {
	settings := c.Config.With(value.DictOf("id", id, "cachedir", c.Config.CachePath("ssh"))) // apart from a running master's
	env := &job.Env{ID: id, Config: settings, Grains: grains, Files: c.files.View(),
		Functions: c.Functions, Log: c.Log, Job: &job.Store{}, Process: &c.process}
	env.Host, env.Site = rendering{env}, rendering{env}
	own := &value.Dict{}
	env.Pillar = func(context.Context) (*value.Dict, error) { return own, nil }
	return env
}

// rendering is the job.Host and job.Site of what is rendered on the operator's machine.
type rendering struct{ env *job.Env }

func (rendering) CompilePillar(context.Context, string) (*value.Dict, error) {
	return nil, errors.New("a pillar or a roster cannot ask for the pillar while it is being compiled")
}

func (r rendering) Tops(ctx context.Context) (*value.Dict, error) { return pillar.Tops(ctx, r.env) }

func (r rendering) Pillar(ctx context.Context) (*value.Dict, error) { return r.CompilePillar(ctx, "") }

func (r rendering) RefreshPillar(ctx context.Context) (*value.Dict, error) { return r.Pillar(ctx) }

func (r rendering) RefreshGrains(context.Context) (*value.Dict, error) {
	return r.env.Grains.Clone(), nil
}

func (rendering) Progress(string, string) {}

func (rendering) SendEvent(context.Context, string, *value.Dict) error { return job.ErrNoMaster }
