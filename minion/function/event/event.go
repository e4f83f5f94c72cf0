// Package event is the functions that send events to the master.
package event

import (
	"context"
	"errors"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("event.send", "Puts an event on the master's bus.", send),
		job.Define("event.fire_master", "Puts an event on the master's bus.", fireMaster),
	}
}

type sendArgs struct {
	Tag        string           `arg:"tag,required" doc:"The event's tag."`
	Data       *value.Dict      `arg:"data" doc:"Its data; further keywords are added to it."`
	_          args.Unsupported `arg:"preload"`
	WithEnv    value.Value      `arg:"with_env" doc:"True to add the environment variables, or a list of the ones to add."`
	WithGrains value.Value      `arg:"with_grains" doc:"True to add the grains, or a list of the ones to add."`
	WithPillar value.Value      `arg:"with_pillar" doc:"True to add the pillar, or a list of the keys to add."`
	WithEnvs   bool             `arg:"with_env_opts" doc:"Add the configured saltenv and pillarenv."`
	More       *value.Dict      `arg:",extra"`
}

func send(ctx context.Context, env *job.Env, a sendArgs) (value.Value, error) {
	if a.More.Has("test") {
		return nil, errors.New("event.send has no dry run; put a key named 'test' in data")
	}
	data := &value.Dict{}
	if value.Truth(a.WithEnv) {
		variables, err := env.Call(ctx, "environ.items", args.Call{})
		if err != nil {
			return nil, err
		}
		all, _ := variables.(*value.Dict)
		data.Set("environ", some(all, a.WithEnv))
	}
	if value.Truth(a.WithGrains) {
		data.Set("grains", some(env.Grains, a.WithGrains))
	}
	if value.Truth(a.WithPillar) {
		pillar, err := env.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		data.Set("pillar", some(pillar, a.WithPillar))
	}
	if a.WithEnvs {
		data.Update(value.DictOf("saltenv", env.Config.Get("saltenv"), "pillarenv", env.Config.Get("pillarenv")))
	}
	data.Update(a.More)
	data.Update(a.Data)
	return deliver(ctx, env, a.Tag, data)
}

func some(all *value.Dict, names value.Value) *value.Dict {
	if names == true {
		return all
	}
	chosen := &value.Dict{}
	for _, name := range value.Strings(names) {
		if v, ok := all.Find(name); ok {
			chosen.Set(name, v)
		}
	}
	return chosen
}

func fireMaster(ctx context.Context, env *job.Env, a struct {
	Data *value.Dict `arg:"data,required" doc:"The event's data."`
	Tag  string      `arg:"tag,required" doc:"Its tag."`
}) (value.Value, error) {
	return deliver(ctx, env, a.Tag, a.Data.Copy())
}

// deliver returns False without a master, as trees that run both ways expect.
func deliver(ctx context.Context, env *job.Env, tag string, data *value.Dict) (value.Value, error) {
	err := env.Host.SendEvent(ctx, tag, data)
	if errors.Is(err, job.ErrNoMaster) {
		return false, nil
	}
	return true, err
}
