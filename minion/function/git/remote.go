package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/gitclient"
)

// reaching returns the functions that talk to another repository.
func reaching() []job.Function {
	return []job.Function{
		job.Define("git.clone", "Clone a repository.", clone).Ordered("cwd", "url", "name", "opts", "git_opts", "user"),
		job.Define("git.remote_refs", "Return the id of each reference of a repository.", remoteRefs).Ordered("url", "heads", "tags", "user"),
		job.Define("git.ls_remote", "Return the id of each reference of a remote.", listRemote).Ordered("cwd", "remote", "ref", "opts", "git_opts", "user"),
		command("fetch", fetched, fetch, "remote", "force", "refspecs"),
		command("pull", output, func(a commandArgs) []string { return a.line("pull") }),
		command("push", output, push, "remote", "ref"),
	}
}

func clone(ctx context.Context, env *job.Env, a struct {
	Cwd  string `arg:"cwd,required" doc:"The folder of the clone, or its parent if name is given."`
	URL  string `arg:"url,required" doc:"The repository."`
	Name string `arg:"name" doc:"The clone's name within cwd."`
	optionArgs
	gitclient.Access
}) (value.Value, error) {
	repo, err := a.Open(ctx, env, "", a.URL)
	if repo.Options = a.GitOpts; err == nil {
		_, err = repo.Exec(ctx, a.line("clone", "--", a.URL, filepath.Join(a.Cwd, a.Name))...)
	}
	return true, err
}

func remoteRefs(ctx context.Context, env *job.Env, a struct {
	URL    string `arg:"url,required" doc:"The repository."`
	Heads  bool   `arg:"heads" doc:"List branches."`
	Tags   bool   `arg:"tags" doc:"List tags."`
	Filter string `arg:"filter" doc:"A pattern for the only references to list."`
	gitclient.Access
}) (value.Value, error) {
	repo, err := a.Open(ctx, env, "", a.URL)
	if err != nil {
		return nil, err
	}
	return repo.MatchingRefs(ctx, a.URL, a.Filter, slices.Concat(argv.When(a.Heads, "--heads"), argv.When(a.Tags, "--tags"))...)
}

func listRemote(ctx context.Context, env *job.Env, a struct {
	Cwd    string `arg:"cwd" doc:"The checkout, if remote is a name."`
	Remote string `arg:"remote" default:"origin" doc:"The remote's name or URL."`
	Ref    string `arg:"ref" doc:"A pattern for the only references to list."`
	optionArgs
	gitclient.Access
}) (value.Value, error) {
	repo, err := a.Open(ctx, env, a.Cwd, a.Remote)
	if err != nil {
		return nil, err
	}
	repo.Options = a.GitOpts
	return repo.MatchingRefs(ctx, a.Remote, a.Ref, a.Opts...)
}

func fetch(a struct {
	commandArgs
	Remote   string         `arg:"remote" doc:"The remote."`
	Force    bool           `arg:"force" doc:"Accept branches that were rewritten."`
	Refspecs args.CommaList `arg:"refspecs" doc:"What to fetch, and where to."`
}) []string {
	return a.line("fetch", slices.Concat(argv.When(a.Force, "--force"), []string{a.Remote}, a.Refspecs)...)
}

// fetched reads lines such as " * [new tag]  v1 -> v1" and "   1a2b..3c4d  main -> origin/main".
func fetched(r process.Result) value.Value {
	report := &value.Dict{}
	for line := range strings.Lines(r.Stderr) {
		head, _, isRef := strings.Cut(line, " -> ")
		words := strings.Fields(head)
		if !isRef || len(words) < 2 {
			continue
		}
		name := words[len(words)-1]
		for mark, kind := range map[string]string{"[new tag]": "new tags", "[new branch]": "new branches", "[tag update]": "updated tags"} {
			if strings.Contains(head, mark) {
				appendTo(report, kind, name)
			}
		}
		if old, now, moved := strings.Cut(words[len(words)-2], ".."); moved {
			value.MergeInto(report, value.DictOf("updated branches", value.DictOf(name, value.DictOf("old", old, "new", strings.TrimPrefix(now, ".")))), false)
		}
	}
	return report
}

func push(a struct {
	commandArgs
	Remote string `arg:"remote" doc:"The remote."`
	Ref    string `arg:"ref" doc:"The branch, or what to push where."`
}) []string {
	return a.line("push", a.Remote, a.Ref)
}
