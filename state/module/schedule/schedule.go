// Package schedule is the schedule.* states, which keep jobs in a minion's schedule.
package schedule

import (
	"context"
	"errors"
	"fmt"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the family.
func Functions() []state.Function {
	return []state.Function{
		state.Define("schedule.present", "Keeps a job in the schedule, with the keys that the schedule setting takes.", present),
		state.Define("schedule.absent", "Keeps a job out of the schedule.", absent),
		state.Define("schedule.enabled", "Lets a scheduled job run.", switching(true, "enable")),
		state.Define("schedule.disabled", "Keeps a scheduled job from running.", switching(false, "disable")),
	}
}

type named struct {
	Name string       `arg:"name" doc:"The job's name."`
	_    args.Ignored `arg:"persist|offline"`
}

// held returns the job's definition, which is empty if there is none.
func (a named) held(ctx context.Context, env state.Env) (*value.Dict, error) {
	answer, err := env.Call(ctx, "schedule.is_enabled", args.Of(a.Name))
	definition, _ := answer.(*value.Dict)
	return definition, err
}

func (a named) change(env state.Env, function string, keywords, changes *value.Dict, would, done string) state.Plan {
	return state.Change(state.Would(changes, "Job: %s would be %s schedule.", a.Name, would), state.Done(changes, "%s", done), func(ctx context.Context) error {
		_, err := env.CallForReport(ctx, function, args.Call{Positional: []value.Value{a.Name}, Keywords: keywords})
		return err
	})
}

func present(ctx context.Context, env state.Env, a struct {
	named
	Definition *value.Dict `arg:",extra"`
}) (state.Plan, error) {
	old, err := a.held(ctx, env)
	wanted, fault := env.Call(ctx, "schedule.build_schedule_item", args.Call{Positional: []value.Value{a.Name}, Keywords: a.Definition})
	switch err = errors.Join(err, fault); {
	case err != nil || value.Equal(old, wanted):
		return state.Unchanged("Job %s in correct state", a.Name), err
	case old.Len() == 0:
		return a.change(env, "schedule.add", a.Definition, value.DictOf(a.Name, "added"), "added to", "Adding new job "+a.Name+" to schedule"), nil
	}
	changes := value.DictOf(a.Name, value.DictOf("old", old, "new", wanted))
	return a.change(env, "schedule.modify", a.Definition, changes, "modified in", "Modifying job "+a.Name+" in schedule"), nil
}

func absent(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if old, err := a.held(ctx, env); err != nil || old.Len() == 0 {
		return state.Unchanged("Job %s not present in schedule", a.Name), err
	}
	return a.change(env, "schedule.delete", nil, value.DictOf(a.Name, "removed"), "deleted from", "Removed job "+a.Name+" from schedule"), nil
}

func switching(on bool, verb string) func(context.Context, state.Env, named) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a named) (state.Plan, error) {
		old, err := a.held(ctx, env)
		if err != nil || old.Len() == 0 {
			return state.Unchanged("Job %s not present in schedule", a.Name), err
		} else if value.Truth(old.Get("enabled")) == on {
			return state.Unchanged("Job %s in correct state", a.Name), nil
		}
		done := fmt.Sprintf("Job %s is %sd in the schedule", a.Name, verb)
		return a.change(env, "schedule."+verb+"_job", nil, value.DictOf(a.Name, verb+"d"), verb+"d in", done), nil
	}
}
