// Package supervisord holds the states that manage Supervisor's processes.
package supervisord

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/apps/program"
	"natron/internal/apps/supervisor"
	"natron/internal/system/observed"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the supervisord family.
func Functions() []state.Function {
	return []state.Function{
		state.Watching("supervisord.running", "Ensures that a process or a group runs.", plans.Patient(running), plans.Patient(restart)),
		plans.Define("supervisord.dead", "Stops a process or a group.", dead),
	}
}

type processArgs struct {
	Name string `arg:"name" doc:"The process, or a group with a colon after it."`
	supervisor.Control
}

func (a processArgs) group() string { return strings.Split(a.Name, ":")[0] }

// states returns the state of each of the name's processes.
func (a processArgs) states(ctx context.Context, env state.Env) (states []string, err error) {
	listing, err := a.Status(ctx, env.Env)
	name := strings.TrimSuffix(a.Name, "*")
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) > 1 && (f[0] == name || strings.HasSuffix(name, ":") && strings.HasPrefix(f[0]+":", name)) {
			states = append(states, f[1])
		}
	}
	return states, cmp.Or(program.CheckNames(a.Name), err)
}

// count returns how many of the name's processes run or are about to, and how many are not.
func (a processArgs) count(ctx context.Context, env state.Env) (up, down int, err error) {
	states, err := a.states(ctx, env)
	down = len(plans.Missing(states, []string{"RUNNING", "STARTING", "BACKOFF"}))
	return len(states) - down, down, err
}

// start starts what does not run. It waits for what an update has started, as supervisorctl's start would.
func (a processArgs) start(ctx context.Context, env state.Env) error {
	for {
		switch states, err := a.states(ctx, env); {
		case err != nil:
			return err
		case slices.Contains(states, "BACKOFF"):
			return fmt.Errorf("Service %s exits as soon as it starts", a.Name)
		case slices.Contains(states, "STARTING"):
			time.Sleep(250 * time.Millisecond)
			observed.Forget(env.Env)
		case len(states) > 0 && len(plans.Missing(states, []string{"RUNNING"})) == 0:
			return nil
		default:
			return a.Tool(env.Env).Do(ctx, "start", a.Name)
		}
	}
}

type runningArgs struct {
	processArgs
	Restart bool `arg:"restart" doc:"Restart it on every run."`
	Update  bool `arg:"update" doc:"First apply a change in its configuration."`
}

func running(ctx context.Context, env state.Env, a runningArgs) (state.Plan, error) {
	up, down, err := a.count(ctx, env)
	tool := a.Tool(env.Env)
	start := func(ctx context.Context) error { return a.start(ctx, env) }
	update := plans.Steps{tool.Step("update", a.group()), start}.Run
	change := func(step func(context.Context) error, verb, future string) (state.Plan, error) {
		return plans.Change(value.DictOf(a.Name, verb+" service: "+a.Name), step, "Service %s will be "+future, verb+" service: %s", a.Name), err
	}
	if up+down == 0 {
		return change(update, "Adding", "added and started")
	} else if a.Update {
		var pending string
		if pending, err = tool.Ask(ctx, "reread"); strings.Contains("\n"+pending, "\n"+a.group()+": changed") {
			return change(update, "Updating", "updated")
		}
	}
	if a.Restart && up > 0 {
		return change(tool.Step("restart", a.Name), "Restarting", "restarted")
	} else if down > 0 {
		return change(start, "Starting", "started")
	}
	return state.Settled("Service "+a.Name+" is already running", "Not starting already running service: "+a.Name), err
}

func restart(ctx context.Context, env state.Env, a runningArgs) (state.Plan, error) {
	if !env.Declared.Has("restart") {
		a.Restart = true
	}
	return running(ctx, env, a)
}

func dead(ctx context.Context, env state.Env, a processArgs) (state.Plan, error) {
	if up, down, err := a.count(ctx, env); up+down == 0 {
		return state.Unchanged("Service %s doesn't exist", a.Name), err
	} else if up == 0 {
		return state.Unchanged("Service %s is not running", a.Name), nil
	}
	return plans.Change(value.DictOf(a.Name, "Stopping service: "+a.Name), a.Tool(env.Env).Step("stop", a.Name), "Service %s is set to be stopped", "Stopping service: %s", a.Name), nil
}
