// Package alternatives has the functions that choose between programs of one name.
package alternatives

import (
	"context"

	"natron/internal/job"
	"natron/internal/system/alternatives"
	"natron/internal/value"
)

type nameArgs struct {
	Name string `arg:"name,required" doc:"The name of the group of alternatives."`
}

type pathArgs struct {
	nameArgs
	Path string `arg:"path,required" doc:"The alternative."`
}

type installArgs struct {
	nameArgs
	Link     string `arg:"link,required" doc:"The link that leads to the chosen alternative."`
	Path     string `arg:"path,required" doc:"The alternative."`
	Priority string `arg:"priority,required" doc:"The highest is chosen, unless one is set."`
}

// Functions returns the alternatives functions.
func Functions() []job.Function {
	return []job.Function{
		job.Query("alternatives.show_current", "Returns the chosen path, or False.", current),
		job.Query("alternatives.check_installed", "Reports whether a path is the chosen one.", func(_ context.Context, _ *job.Env, a pathArgs) (value.Value, error) {
			return alternatives.Current(a.Name) == a.Path, nil
		}),
		job.Query("alternatives.check_exists", "Reports whether a path is registered.", func(ctx context.Context, env *job.Env, a pathArgs) (value.Value, error) {
			group, err := alternatives.Look(ctx, env, a.Name)
			return group.Has(a.Path), err
		}),
		job.Query("alternatives.show_link", "Returns the link that leads to the chosen path, or False.", link),
		job.Query("alternatives.display", "Describes a group of alternatives.", run(func(a nameArgs) []string { return []string{"--display", a.Name} })),
		job.Define("alternatives.auto", "Lets the priorities choose.", run(func(a nameArgs) []string { return []string{"--auto", a.Name} })),
		job.Define("alternatives.set", "Chooses an alternative.", run(func(a pathArgs) []string { return []string{"--set", a.Name, a.Path} })),
		job.Define("alternatives.remove", "Removes an alternative.", run(func(a pathArgs) []string { return []string{"--remove", a.Name, a.Path} })),
		job.Define("alternatives.install", "Registers an alternative.", run(func(a installArgs) []string {
			return []string{"--install", a.Link, a.Name, a.Path, a.Priority}
		})),
	}
}

func run[T any](words func(T) []string) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		return alternatives.Run(ctx, env, words(a)...)
	}
}

func current(_ context.Context, _ *job.Env, a nameArgs) (value.Value, error) {
	if path := alternatives.Current(a.Name); path != "" {
		return path, nil
	}
	return false, nil
}

func link(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
	group, err := alternatives.Look(ctx, env, a.Name)
	if group.Link == "" {
		return false, err
	}
	return group.Link, err
}
