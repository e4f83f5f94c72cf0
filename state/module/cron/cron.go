// Package cron has the states that edit crontabs.
package cron

import (
	"context"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/system/crontab"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the cron states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("cron.present", "Adds or updates a cron job.", present),
		state.Define("cron.absent", "Removes a cron job.", absent),
		state.Define("cron.env_present", "Sets a variable in a crontab.", envPresent),
		state.Define("cron.env_absent", "Removes a variable from a crontab.", envAbsent),
		state.Define("cron.file", "Replaces a whole crontab.", file),
	}
}

type entryArgs struct {
	Name string `arg:"name" doc:"The command, or the variable."`
	User string `arg:"user" default:"root" doc:"Whose crontab it is."`
}

type jobArgs struct {
	entryArgs
	crontab.Schedule
	Special    string        `arg:"special" doc:"A schedule such as @reboot, in place of the fields."`
	Identifier args.Optional `arg:"identifier" doc:"What the job is known by when its command changes; the command by default."`
	Comment    string        `arg:"comment" doc:"A comment above the job."`
	Commented  bool          `arg:"commented" doc:"Keep the job, but disabled."`
}

func (a jobArgs) job() crontab.Job {
	entry := crontab.Job{When: a.Fields(), Command: strings.TrimSpace(a.Name), Comment: a.Comment, Disabled: a.Commented}
	if identifier := a.Identifier.Or(false); identifier == false {
		entry.Identifier = entry.Command
	} else if identifier != nil {
		entry.Identifier = strings.TrimSpace(value.Str(identifier))
	}
	if a.Special != "" {
		entry.When = []string{a.Special}
	}
	return entry
}

func present(ctx context.Context, env state.Env, a jobArgs) (state.Plan, error) {
	return a.plan(ctx, env, "Cron", func(table *crontab.Table) (string, error) { return table.Set(a.job()) })
}

func absent(ctx context.Context, env state.Env, a jobArgs) (state.Plan, error) {
	return a.plan(ctx, env, "Cron", func(table *crontab.Table) (string, error) {
		return table.Remove(a.job().Command, a.job().Identifier), nil
	})
}

func envPresent(ctx context.Context, env state.Env, a struct {
	entryArgs
	Value string `arg:"value" doc:"The variable's value."`
}) (state.Plan, error) {
	return a.plan(ctx, env, "Cron env", func(table *crontab.Table) (string, error) { return table.SetVariable(a.Name, a.Value) })
}

func envAbsent(ctx context.Context, env state.Env, a entryArgs) (state.Plan, error) {
	return a.plan(ctx, env, "Cron env", func(table *crontab.Table) (string, error) { return table.RemoveVariable(a.Name), nil })
}

func (a entryArgs) plan(ctx context.Context, env state.Env, kind string, edit func(*crontab.Table) (string, error)) (state.Plan, error) {
	table, err := crontab.Load(ctx, env.Env, a.User)
	if err != nil {
		return state.Plan{}, err
	}
	name := strings.TrimSpace(a.Name)
	outcome, err := edit(table)
	subject, done := kind+" "+name, outcome
	switch outcome {
	case "present":
		return state.Unchanged("%s already present", subject), err
	case "absent":
		return state.Settled(subject+" is absent", subject+" already absent"), err
	case "new":
		outcome, done = "added", fmt.Sprintf("added to %s's crontab", a.User)
	case "removed":
		done = fmt.Sprintf("removed from %s's crontab", a.User)
	}
	changes := value.DictOf(a.User, name)
	return state.Change(state.Would(changes, "%s is set to be %s", subject, outcome), state.Done(changes, "%s %s", subject, done),
		func(ctx context.Context) error { return crontab.Write(ctx, env.Env, a.User, table.String()) }), err
}
