// Package orchestrate runs states on the master that steer minions: the salt.* states, and the
// functions that start them.
package orchestrate

import (
	"context"
	"errors"
	"slices"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/runner"
)

// Runners returns the functions of salt-run for orchestration and events.
func Runners() []job.Function {
	sls := job.Define("state.orchestrate", "Applies SLS on the master, whose salt.* states steer minions.", through("state.sls"))
	return []job.Function{
		sls, sls.Alias("state.orch"), sls.Alias("state.sls"),
		job.Define("state.orchestrate_single", "Calls one state function on the master.", through("state.single")),
		job.Define("state.orchestrate_high", "Applies declarations that are given as data, on the master.", through("state.high")),
		job.Query("state.orchestrate_show_sls", "Shows the declarations of an orchestration.", showSLS),
		job.Query("state.orch_show_sls", "Shows the declarations of an orchestration.", showSLS),
		job.Query("state.event", "Prints events as they happen.", runner.On(printEvents)),
		job.Query("event.send", "Puts an event on the bus.", sendEvent),
		job.Define("salt.cmd", "Calls an execution function on the master.", callOnMaster),
		job.Define("salt.execute", "Runs a function on minions, and returns their results.", runner.On(execute)),
	}
}

// Functions returns the execution functions that exist only on the master, for its templates.
func Functions() []job.Function {
	call := job.Define("saltutil.runner", "Calls a runner function; only on the master.", runner.On(callRunner))
	return []job.Function{call, call.Alias("saltutil.wheel")}
}

type passedOn struct {
	Positional []value.Value `arg:",rest"`
	Keywords   *value.Dict   `arg:",extra"`
}

// executing returns a runner's surroundings with the execution functions in place of the runners.
func executing(env *job.Env) *job.Env {
	changed := *env
	changed.Functions = master.HostOf(env).Functions
	return &changed
}

func through(function string) func(context.Context, *job.Env, passedOn) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a passedOn) (value.Value, error) {
		call := args.Call{Positional: a.Positional, Keywords: a.Keywords}.With("concurrent", true)
		if function == "state.sls" && len(a.Positional) == 2 { // here the second is the environment
			call = args.Call{Positional: a.Positional[:1], Keywords: call.Keywords}.With("saltenv", a.Positional[1])
		}
		exit, err := executing(env).CallForExit(ctx, function, call)
		code := min(exit.Code, 1)
		return job.Exit{Code: code, Outputter: "highstate",
			Value: value.DictOf("data", value.DictOf(env.ID, exit.Value), "outputter", "highstate", "retcode", code)}, err
	}
}

func showSLS(ctx context.Context, env *job.Env, a passedOn) (value.Value, error) {
	exit, err := executing(env).CallForExit(ctx, "state.show_sls", args.Call{Positional: a.Positional, Keywords: a.Keywords})
	return job.Exit{Value: value.DictOf(env.ID, exit.Value), Code: exit.Code}, err
}

func callOnMaster(ctx context.Context, env *job.Env, a struct {
	Function string `arg:"fun,required" doc:"The function."`
	passedOn
}) (value.Value, error) {
	return executing(env).CallForExit(ctx, a.Function, args.Call{Positional: a.Positional, Keywords: a.Keywords})
}

// callArgs is a function's arguments, as Salt's clients take them.
type callArgs struct {
	Arguments []value.Value `arg:"arg" doc:"The function's arguments."`
	Keywords  *value.Dict   `arg:"kwarg" doc:"Its keyword arguments."`
}

func (a callArgs) step(function string) job.Step {
	return job.Step{Function: function, Call: args.FromMixed(a.Arguments, a.Keywords)}
}

type runnerArgs struct {
	Name string `arg:"name,required" doc:"The runner function."`
	callArgs
	More *value.Dict `arg:",extra"`
}

func (a runnerArgs) run(ctx context.Context, host *master.Host) job.Outcome {
	step := a.step(a.Name)
	step.Call.Keywords.Update(a.More)
	return host.Run(ctx, master.Operator{User: host.Operator.User}, step)
}

func callRunner(ctx context.Context, host *master.Host, a runnerArgs) (value.Value, error) {
	outcome := a.run(ctx, host)
	if outcome.Fault != job.NoFault {
		return nil, errors.New(value.Str(outcome.Value))
	}
	return outcome.Value, nil
}

func execute(ctx context.Context, host *master.Host, a struct {
	Target   value.Value `arg:"tgt,required" doc:"The minions."`
	Function string      `arg:"fun,required" doc:"The function."`
	callArgs
	Timeout float64 `arg:"timeout" doc:"The seconds that a minion may be out of reach."`
	Kind    string  `arg:"tgt_type" doc:"The kind of target."`
}) (value.Value, error) {
	ran, err := steering{OrderArgs: master.OrderArgs{Target: a.Target, Kind: a.Kind, Timeout: a.Timeout}}.run(ctx, host, a.step(a.Function), false)
	exit := job.Exit{Value: ran.values(ran.minions)}
	if slices.ContainsFunc(ran.minions, ran.failed) || ran.minions == nil {
		exit.Code = 1
	}
	return exit, err
}

func sendEvent(ctx context.Context, env *job.Env, a struct {
	Tag  string      `arg:"tag,required" doc:"The event's tag."`
	Data *value.Dict `arg:"data" doc:"Its data."`
}) (value.Value, error) {
	return true, env.Host.SendEvent(ctx, a.Tag, a.Data)
}

func printEvents(ctx context.Context, host *master.Host, a struct {
	Pattern  string       `arg:"tagmatch" default:"*" doc:"A glob of the tags to print."`
	Count    int          `arg:"count" default:"-1" doc:"How many events to wait for; -1 for ever."`
	Quiet    bool         `arg:"quiet" doc:"Whether to wait without printing."`
	_        args.Ignored `arg:"sock_dir"`
	Announce bool         `arg:"announce,keyword" doc:"Whether to print an empty line once it is listening."`
	Pretty   bool         `arg:"pretty" doc:"Whether to indent the data."`
}) (value.Value, error) {
	if host.Operator.Emit == nil {
		return nil, errors.New("state.event needs an operator to print to")
	}
	ctx, queue, stop := host.Events.Follow(ctx, func(tag string) bool { return glob.Match(a.Pattern, tag) })
	defer stop()
	if a.Announce {
		if err := host.Operator.Emit(""); err != nil {
			return nil, err
		}
	}
	for ; a.Count != 0; a.Count-- {
		tag, data, err := queue.Take(ctx)
		if err != nil {
			return nil, err
		}
		text, err := value.JSON(data, value.JSONOptions{Multiline: a.Pretty, Indent: "    ", SortKeys: a.Pretty})
		if err == nil && !a.Quiet {
			err = host.Operator.Emit(tag + "\t" + text)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}
