// Package mine is the functions by which minions share data through the master.
package mine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/transport"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("mine.get", "Returns the mine data of some minions.", get),
		job.Define("mine.update", "Runs the mine_functions, and publishes their results.", update),
		job.Define("mine.send", "Runs one function, and publishes its result.", send),
		job.Define("mine.delete", "Removes one item of this minion's mine data.", remove),
		job.Define("mine.flush", "Removes all of this minion's mine data.", flush),
		job.Query("mine.valid", "Returns the mine_functions, or None if there are none.", valid),
	}
}

// KeepFresh publishes a daemon's mine_functions at its start, and then every mine_interval minutes.
func KeepFresh(ctx context.Context, daemon *minion.Daemon) {
	for daemon.Config().Bool("mine_enabled") && !daemon.Config().Masterless() {
		env := daemon.NewEnv("")
		if outcome := env.Run(ctx, "mine.update", args.Call{}); outcome.Status != job.Succeeded && ctx.Err() == nil {
			env.Log.Warn("the mine was not updated", "error", outcome.Value)
		}
		_ = env.Job.Close() // the functions only read
		if transport.Sleep(ctx, max(time.Second, 60*daemon.Config().Seconds("mine_interval"))) != nil {
			return
		}
	}
}

func get(ctx context.Context, env *job.Env, a struct {
	Target   value.Value `arg:"tgt,required" doc:"The minions."`
	Function value.Value `arg:"fun,required" doc:"The name of the data, or several."`
	Kind     string      `arg:"tgt_type|expr_form" doc:"The kind of target."`
	Others   bool        `arg:"exclude_minion" doc:"Whether to leave this minion out."`
}) (value.Value, error) {
	answer, err := env.Ask(ctx, "mine.get", value.DictOf("tgt", a.Target, "fun", a.Function, "tgt_type", a.Kind))
	if errors.Is(err, job.ErrNoMaster) {
		return &value.Dict{}, nil
	}
	if byMinion, ok := answer.(*value.Dict); ok && a.Others {
		byMinion.Delete(env.ID)
	}
	return answer, err
}

func valid(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	functions, err := configured(ctx, env)
	if functions.Len() == 0 {
		return nil, err
	}
	return functions, err
}

// configured returns the pillar's mine_functions, and over them the configuration's.
func configured(ctx context.Context, env *job.Env) (*value.Dict, error) {
	pillar, err := env.Pillar(ctx)
	functions := pillar.Dict("mine_functions").Copy()
	functions.Update(env.Config.Dict("mine_functions").Clone())
	return functions, err
}

// item runs the function that a definition describes: a dict of keywords, or a list of arguments and
// such dicts.
func item(ctx context.Context, env *job.Env, name string, definition value.Value) (*value.Dict, error) {
	var parts []value.Value
	_ = args.Convert(definition, &parts) // anything converts to a list
	call := args.Call{Keywords: &value.Dict{}}
	for _, part := range parts {
		if keywords, ok := part.(*value.Dict); ok {
			call.Keywords.Update(keywords)
		} else {
			call.Positional = append(call.Positional, part)
		}
	}
	if function, ok := call.Keywords.Delete("mine_function"); ok {
		name = value.Str(function)
	}
	allow, _ := call.Keywords.Delete("allow_tgt")
	kind, _ := call.Keywords.Delete("allow_tgt_type")
	data, err := env.Call(ctx, name, call)
	return value.DictOf("data", data, "allow_tgt", allow, "allow_tgt_type", kind), err
}

func update(ctx context.Context, env *job.Env, a struct {
	Clear     bool        `arg:"clear" doc:"Whether to remove all other items."`
	Functions *value.Dict `arg:"mine_functions" doc:"Definitions to use in place of the configured ones."`
}) (_ value.Value, err error) {
	if a.Functions == nil {
		if a.Functions, err = configured(ctx, env); err != nil || a.Functions.Len() == 0 && !a.Clear {
			return nil, err
		}
	}
	items := &value.Dict{}
	var failures error
	for name, definition := range a.Functions.Named() {
		if result, err := item(ctx, env, name, definition); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			items.Set(name, result)
		}
	}
	done, err := env.Ask(ctx, "mine.set", value.DictOf("set", items, "clear", a.Clear))
	return done, errors.Join(err, failures)
}

func send(ctx context.Context, env *job.Env, a struct {
	Name       string        `arg:"name,required" doc:"The item's name, and its function unless mine_function is given."`
	Positional []value.Value `arg:",rest"`
	Keywords   *value.Dict   `arg:",extra"`
}) (value.Value, error) {
	result, err := item(ctx, env, a.Name, value.ListOf(append(a.Positional, a.Keywords)...))
	if err != nil {
		return nil, err
	}
	return env.Ask(ctx, "mine.set", value.DictOf("set", value.DictOf(a.Name, result)))
}

func remove(ctx context.Context, env *job.Env, a struct {
	Name string `arg:"fun,required" doc:"The item's name."`
}) (value.Value, error) {
	return env.Ask(ctx, "mine.set", value.DictOf("delete", a.Name))
}

func flush(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return env.Ask(ctx, "mine.set", value.DictOf("clear", true))
}
