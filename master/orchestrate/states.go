package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/state"
)

// States returns the salt.* states.
func States() []state.Function {
	runs := state.Define("salt.runner", "Calls a runner function, in an orchestration.", planRunner)
	return []state.Function{
		state.Watching("salt.state", "Applies states on minions, in an orchestration.", planState, planState),
		state.Define("salt.function", "Runs a function on minions, in an orchestration.", planFunction),
		runs, runs.Alias("salt.wheel"),
		state.Define("salt.wait_for_event", "Waits until an event has come from each of some minions.", planWait),
	}
}

// steering is the arguments of a state that runs something on minions.
type steering struct {
	Name string `arg:"name" doc:"For salt.function, the function."`
	master.OrderArgs
	MayFail       []string `arg:"fail_minions" doc:"Minions whose failure does not fail the state."`
	ExpectMinions bool     `arg:"expect_minions" default:"true" doc:"Whether a minion that is down, or a target that selects nobody, fails the state."`
}

// ran is how a job ended on its minions.
type ran struct {
	jid      string
	minions  []string
	outcomes map[string]job.Outcome
}

func (s steering) run(ctx context.Context, host *master.Host, step job.Step, failhard bool) (ran, error) {
	order, err := s.Order(step)
	if err != nil {
		return ran{}, err
	}
	order.Failhard = failhard
	head, err := host.Publish(ctx, host.Operator.User, order)
	if errors.Is(err, master.ErrNoMinions) {
		return ran{}, nil
	} else if err != nil {
		return ran{}, err
	}
	view, err := host.Jobs.Wait(ctx, head)
	r := ran{jid: head.Job.JID, minions: head.Targets, outcomes: map[string]job.Outcome{}}
	for id, standing := range view.Minions {
		r.outcomes[id] = standing.Outcome.Decode()
	}
	return r, err
}

func (s steering) runForState(ctx context.Context, env state.Env, step job.Step) (ran, error) {
	r, err := s.run(ctx, master.HostOf(env.Env), step, env.Declared.Get("failhard") == true || env.Config.Bool("failhard"))
	if !s.ExpectMinions {
		r.minions = slices.DeleteFunc(slices.Clone(r.minions), func(id string) bool { return r.outcomes[id].Status == job.Expired })
	}
	return r, err
}

func (r ran) failed(id string) bool { return r.outcomes[id].Status != job.Succeeded }

func (r ran) those(keep func(id string) bool) []string {
	return slices.DeleteFunc(slices.Clone(r.minions), func(id string) bool { return !keep(id) })
}

func (r ran) values(ids []string) *value.Dict {
	values := &value.Dict{}
	for _, id := range ids {
		values.Set(id, r.outcomes[id].Value)
	}
	return values
}

func (s steering) mayFail(id string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(s.MayFail, ","), ","), func(listed string) bool { return strings.TrimSpace(listed) == id })
}

type stateArgs struct {
	steering
	Highstate  bool        `arg:"highstate" doc:"Whether to apply the highstate."`
	SLS        []string    `arg:"sls" doc:"The SLS to apply."`
	Top        string      `arg:"top" doc:"A top file to apply."`
	Saltenv    string      `arg:"saltenv" doc:"The environment of the states."`
	Test       *bool       `arg:"test" doc:"True for a dry run on the minions, even in a real orchestration."`
	Pillar     *value.Dict `arg:"pillar" doc:"Data to merge over the minions' pillar."`
	Pillarenv  string      `arg:"pillarenv" doc:"The environment of the pillar."`
	Exclude    value.Value `arg:"exclude" doc:"SLS to leave out."`
	AllowFail  int         `arg:"allow_fail" doc:"How many minions may fail without failing the state."`
	Concurrent bool        `arg:"concurrent" doc:"Whether to run beside another state run on a minion."`
	Queue      value.Value `arg:"queue" doc:"Whether to wait for another state run on a minion."`
}

func (a stateArgs) step(dry bool) (job.Step, error) {
	step := job.Step{Function: "state.highstate", Call: args.Call{Keywords: &value.Dict{}}}
	switch {
	case a.Highstate:
	case a.Top != "":
		step.Function, step.Call.Positional = "state.top", []value.Value{a.Top}
	case len(a.SLS) > 0:
		step.Function, step.Call.Positional = "state.sls", []value.Value{strings.Join(a.SLS, ",")}
	default:
		return step, errors.New("No highstate or sls specified, no execution made")
	}
	for name, v := range value.DictOf("saltenv", a.Saltenv, "pillar", a.Pillar, "pillarenv", a.Pillarenv, "exclude", a.Exclude,
		"concurrent", a.Concurrent, "queue", a.Queue).Named() {
		if value.Truth(v) {
			step.Call.Keywords.Set(name, v)
		}
	}
	// In Salt, "test: False" makes real changes during a dry run.
	if dry || a.Test != nil {
		step.Call.Keywords.Set("test", dry || *a.Test)
	}
	return step, nil
}

func planState(_ context.Context, env state.Env, a stateArgs) (state.Plan, error) {
	apply := func(dry bool) func(context.Context) (state.Result, error) {
		return func(ctx context.Context) (state.Result, error) {
			step, err := a.step(dry)
			if err != nil {
				return state.Result{}, err
			}
			r, err := a.runForState(ctx, env, step)
			if err == nil && len(r.minions) == 0 && a.ExpectMinions {
				err = errors.New("No minions returned")
			}
			return a.result(r, step.Call.Keywords.Get("test") == true), err
		}
	}
	return state.Plan{Preview: state.Would(nil, "States would be applied"), Apply: apply(false), DryRun: apply(true)}, nil
}

func (a stateArgs) result(r ran, dry bool) state.Result {
	isShown := func(id string) bool { return r.failed(id) || hasChanges(r.outcomes[id].Value) }
	shown := r.those(isShown)
	result := state.Result{Status: state.Succeeded, Comment: "States ran successfully.", Extra: value.DictOf("__jid__", r.jid)}
	if len(shown) > 0 {
		result.Changes = value.DictOf("out", "highstate", "ret", r.values(shown))
		result.Comment += fmt.Sprintf(" Updating %s.", strings.Join(shown, ", "))
		if dry {
			result.Status = state.Pending
		}
	}
	if quiet := r.those(func(id string) bool { return !isShown(id) }); len(quiet) > 0 {
		result.Comment += fmt.Sprintf(" No changes made to %s.", strings.Join(quiet, ", "))
	}
	if failed := r.those(func(id string) bool { return r.failed(id) && !a.mayFail(id) }); len(failed) > a.AllowFail {
		result.Status, result.Comment = state.Failed, "Run failed on minions: "+strings.Join(failed, ", ")
	}
	return result
}

func hasChanges(run value.Value) bool {
	byTag, _ := run.(*value.Dict)
	for tag := range byTag.Named() {
		if value.Truth(byTag.Dict(tag).Get("changes")) {
			return true
		}
	}
	return false
}

func planFunction(_ context.Context, env state.Env, a struct {
	steering
	callArgs
	Judge string `arg:"fail_function" doc:"A function that is given each result, and says whether it is good."`
}) (state.Plan, error) {
	preview := state.Would(nil, "Function %s would be executed on target %s", a.Name, value.Str(a.Target))
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		r, err := a.runForState(ctx, env, a.step(a.Name))
		if err == nil && len(r.minions) == 0 {
			err = errors.New("No minions responded")
		}
		if err != nil {
			return state.Result{}, err
		}
		failed := r.those(func(id string) bool {
			good := !r.failed(id) && r.outcomes[id].Value != false
			if good && a.Judge != "" {
				verdict, err := env.Call(ctx, a.Judge, args.Of(r.outcomes[id].Value))
				good = err == nil && value.Truth(verdict)
			}
			return !good && !a.mayFail(id)
		})
		result := state.Done(value.DictOf("ret", r.values(r.minions)), "Function ran successfully.")
		if len(failed) > 0 {
			result.Status, result.Comment = state.Failed, fmt.Sprintf("Running function %s failed on minions: %s", a.Name, strings.Join(failed, ", "))
		}
		result.Comment += fmt.Sprintf(" Function %s ran on %s.", a.Name, strings.Join(r.minions, ", "))
		result.Extra = value.DictOf("__jid__", r.jid)
		return result, nil
	}}, nil
}

func planRunner(_ context.Context, env state.Env, a runnerArgs) (state.Plan, error) {
	kind := "Runner"
	if env.Declared.Get("fun") == "wheel" {
		kind = "Wheel"
	}
	return state.Plan{Preview: state.Would(nil, "%s function '%s' would be executed.", kind, a.Name), Apply: func(ctx context.Context) (state.Result, error) {
		outcome := a.run(ctx, master.HostOf(env.Env))
		result := state.Done(value.DictOf("return", outcome.Value), "%s function '%s' executed.", kind, a.Name)
		if outcome.Status != job.Succeeded {
			result.Status, result.Comment = state.Failed, fmt.Sprintf("%s function '%s' failed.", kind, a.Name)
		}
		return result, nil
	}}, nil
}

type waitArgs struct {
	Name    string   `arg:"name" doc:"A glob of the events' tags."`
	IDs     []string `arg:"id_list,required" doc:"The ids to wait for."`
	Key     string   `arg:"event_id" default:"id" doc:"The key of an event's data that holds the id."`
	Timeout float64  `arg:"timeout" default:"300" doc:"The seconds to wait."`
}

func planWait(_ context.Context, env state.Env, a waitArgs) (state.Plan, error) {
	return state.Plan{Preview: state.Would(nil, "Orchestration would wait for event '%s'", a.Name), Apply: func(ctx context.Context) (state.Result, error) {
		start := time.Now()
		ctx, cancel := context.WithTimeoutCause(ctx, clock.Seconds(a.Timeout), errors.New("Timeout value reached."))
		defer cancel()
		ctx, queue, stop := master.HostOf(env.Env).Events.Follow(ctx, func(tag string) bool { return glob.Match(a.Name, tag) })
		defer stop()
		seen, missing := &value.List{}, slices.Clone(a.IDs)
		var result state.Result
		for len(missing) > 0 {
			_, data, err := queue.Take(ctx)
			if err != nil {
				return result, err
			}
			named := data.Get(a.Key)
			if named == nil {
				named = data.Dict("data").Get(a.Key)
			}
			for _, id := range value.Strings(named) {
				if at := slices.Index(missing, id); at >= 0 {
					missing = slices.Delete(missing, at, at+1)
					seen.Append(id)
					result.Changes = value.DictOf("minions_seen", seen)
				}
			}
		}
		return state.Done(result.Changes, "All events seen in %v seconds.", time.Since(start).Seconds()), nil
	}}, nil
}
