// Package supervisord holds the execution functions for Supervisor.
package supervisord

import (
	"context"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/apps/supervisor"
	"natron/internal/job"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Functions returns the supervisord family.
func Functions() []job.Function {
	return []job.Function{
		action("start", "Starts a process or a group."),
		action("stop", "Stops a process or a group."),
		action("restart", "Restarts a process or a group."),
		job.Define("supervisord.reread", "Has Supervisor read its configuration, and returns what changed.", func(ctx context.Context, env *job.Env, c supervisor.Control) (value.Value, error) {
			return run(ctx, env, c, "reread")
		}),
		job.Define("supervisord.update", "Applies changes in the configuration.", update),
		job.Query("supervisord.status", "Returns the state of each process.", status),
	}
}

func run(ctx context.Context, env *job.Env, c supervisor.Control, command string, names ...string) (value.Value, error) {
	defer observed.Forget(env)
	if err := program.CheckNames(names...); err != nil {
		return nil, err
	}
	output, err := c.Tool(env).With(command).Read(ctx, names...)
	return strings.TrimSpace(output), err
}

type nameArgs struct {
	Name string `arg:"name" default:"all" doc:"The process, or a group with a colon after it."`
	supervisor.Control
}

func action(verb, doc string) job.Function {
	return job.Define("supervisord."+verb, doc, func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
		return run(ctx, env, a.Control, verb, a.Name)
	})
}

func update(ctx context.Context, env *job.Env, a struct {
	supervisor.Control
	Name string `arg:"name" default:"all" doc:"Only this group."`
}) (value.Value, error) {
	return run(ctx, env, a.Control, "update", strings.TrimRight(a.Name, ":*"))
}

func status(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
	if err := program.CheckNames(a.Name); err != nil {
		return nil, err
	}
	observed.Forget(env)
	listing, err := a.Status(ctx, env, a.Name)
	all := &value.Dict{}
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) > 1 {
			all.Set(f[0], value.DictOf("state", f[1], "reason", strings.Join(f[2:], " ")))
		}
	}
	return all, err
}
