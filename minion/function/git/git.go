// Package git holds the functions that run git.
package git

import (
	"context"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/gitclient"
)

// Functions returns the git family.
func Functions() []job.Function {
	return slices.Concat(inspecting(), configuring(), changing(), reaching(), worktrees())
}

type repoArgs struct {
	Cwd string `arg:"cwd,required" doc:"The checkout."`
	gitclient.Local
}

func (a repoArgs) open(_ context.Context, env *job.Env) (gitclient.Repo, error) {
	return a.In(env, a.Cwd), nil
}

// optionArgs are the arguments that pass options on.
type optionArgs struct {
	Opts    gitclient.Words `arg:"opts,keyword" doc:"More options for the git command."`
	GitOpts gitclient.Words `arg:"git_opts,keyword" doc:"Options for git itself, which come before the command."`
}

// commandArgs are the arguments of the functions that run one of git's commands in a checkout.
type commandArgs struct {
	Cwd string `arg:"cwd,required" doc:"The checkout."`
	optionArgs
	gitclient.Access
}

func (a commandArgs) open(ctx context.Context, env *job.Env) (gitclient.Repo, error) {
	var origin string
	if a.HTTPSUser != "" {
		origin = a.In(env, a.Cwd).Ask(ctx, "ls-remote", "--get-url")
	}
	repo, err := a.Open(ctx, env, a.Cwd, origin)
	repo.Options = a.GitOpts
	return repo, err
}

// line returns a command with its options, and then those of the operands that are not empty.
func (a optionArgs) line(command string, operands ...string) []string {
	return slices.Concat(strings.Fields(command), a.Opts, slices.DeleteFunc(operands, func(word string) bool { return word == "" }))
}

type opener interface {
	open(ctx context.Context, env *job.Env) (gitclient.Repo, error)
}

// in returns a function that works in the repository which its arguments name.
func in[T opener](work func(context.Context, gitclient.Repo, T) (value.Value, error)) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		repo, err := a.open(ctx, env)
		if err != nil {
			return nil, err
		}
		return work(ctx, repo, a)
	}
}

// running returns a function that runs one git command, and reads its result.
func running[T opener](read func(process.Result) value.Value, words func(T) []string) func(context.Context, *job.Env, T) (value.Value, error) {
	return in(func(ctx context.Context, repo gitclient.Repo, a T) (value.Value, error) {
		result, err := repo.Exec(ctx, words(a)...)
		return read(result), err
	})
}

func output(r process.Result) value.Value { return strings.TrimRight(r.Stdout, " \n") }

// talk is output for the commands that report on standard error.
func talk(r process.Result) value.Value { return strings.TrimRight(r.Stderr+r.Stdout, " \n") }

func lines(r process.Result) value.Value { return value.ListFrom(strings.Fields(r.Stdout)) }

func done(process.Result) value.Value { return true }
