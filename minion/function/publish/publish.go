// Package publish is the functions by which a minion runs something on its peers or on the master.
package publish

import (
	"context"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("publish.publish", "Runs a function on other minions, if the master's peer setting allows.", publish),
		job.Define("publish.full_data", "Is publish.publish, with each result's exit code and job id.", fullData),
		job.Define("publish.runner", "Calls a runner function, if the master's peer_run setting allows.", runner),
	}
}

type callArgs struct {
	Function  string      `arg:"fun,required" doc:"The function."`
	Arguments value.Value `arg:"arg" doc:"Its arguments: a list, or text with commas."`
}

func (a callArgs) request() *value.Dict {
	items, isList := value.Items(a.Arguments)
	call := args.FromMixed(items, nil)
	if text, ok := a.Arguments.(string); ok {
		call = args.ParseWords(strings.Split(text, ","))
	} else if !isList && a.Arguments != nil {
		call = args.Of(a.Arguments)
	}
	return value.DictOf("fun", a.Function, "arg", call.List())
}

type publishArgs struct {
	Target value.Value `arg:"tgt,required" doc:"The minions."`
	callArgs
	Kind    string           `arg:"tgt_type" doc:"The kind of target."`
	_       args.Unsupported `arg:"returner"`
	Timeout float64          `arg:"timeout" default:"5" doc:"The seconds to wait for results."`
	_       args.Unsupported `arg:"via_master"`
}

func fullData(ctx context.Context, env *job.Env, a publishArgs) (value.Value, error) {
	request := a.request()
	request.Update(value.DictOf("tgt", a.Target, "tgt_type", a.Kind, "timeout", a.Timeout))
	return env.Ask(ctx, "publish.publish", request)
}

func publish(ctx context.Context, env *job.Env, a publishArgs) (value.Value, error) {
	answer, err := fullData(ctx, env, a)
	byMinion, _ := answer.(*value.Dict)
	for id := range byMinion.Named() {
		byMinion.Set(id, byMinion.Dict(id).Get("ret"))
	}
	return answer, err
}

func runner(ctx context.Context, env *job.Env, a struct {
	callArgs
	_ args.Ignored `arg:"timeout"`
}) (value.Value, error) {
	return env.Ask(ctx, "publish.runner", a.request())
}
