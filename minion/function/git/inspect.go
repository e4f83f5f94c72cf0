package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/gitclient"
)

func inspecting() []job.Function {
	return []job.Function{
		job.Query("git.version", "Return git's version.", version),
		job.Query("git.current_branch", "Return the branch that is checked out.", asking(output, "rev-parse", "--abbrev-ref", "HEAD")).Ordered("cwd", "user"),
		job.Query("git.list_branches", "List the branches.", running(lines, listBranches)).Ordered("cwd", "remote", "user"),
		job.Query("git.list_tags", "List the tags.", asking(lines, "for-each-ref", "--format=%(refname:short)", "refs/tags/")).Ordered("cwd", "user"),
		job.Query("git.status", "Return the changed and untracked files.", asking(status, "--no-optional-locks", "status", "-z", "--porcelain", "--no-renames")).Ordered("cwd", "user"),
		job.Query("git.revision", "Return the id of a commit.", running(output, revision)).Ordered("cwd", "rev", "short", "user"),
		job.Query("git.describe", "Describe a commit by the nearest tag.", running(output, describe)).Ordered("cwd", "rev", "user"),
		job.Query("git.is_worktree", "Return whether a checkout is a further one of another repository.", in(isWorktree)).Ordered("cwd", "user"),
		job.Define("git.merge_base", "Return the best common ancestor of some commits.", in(mergeBase)),
		job.Define("git.merge_tree", "Return what merging two commits would do.", in(mergeTree)).Ordered("cwd", "ref1", "ref2", "base", "user"),
		job.Define("git.diff", "Return the differences between commits, the index and the checkout.", in(diff)).Ordered("cwd", "item1", "item2", "opts", "git_opts", "user"),
	}
}

func asking(read func(process.Result) value.Value, words ...string) func(context.Context, *job.Env, repoArgs) (value.Value, error) {
	return running(read, func(repoArgs) []string { return words })
}

func version(ctx context.Context, env *job.Env, a struct {
	AsList bool `arg:"versioninfo" doc:"Return its parts as a list."`
}) (value.Value, error) {
	banner, err := gitclient.Local{}.In(env, "").Run(ctx, "--version")
	text, parts := strings.TrimPrefix(banner, "git version "), value.ListOf()
	if !a.AsList {
		return text, err
	}
	for part := range strings.SplitSeq(text, ".") {
		parts.Append(args.ParseWord(part))
	}
	return parts, err
}

func listBranches(a struct {
	repoArgs
	Remote bool `arg:"remote" doc:"List the remotes' branches, not the local ones."`
}) []string {
	if a.Remote {
		return []string{"for-each-ref", "--format=%(refname:short)", "refs/remotes/"}
	}
	return []string{"for-each-ref", "--format=%(refname:short)", "refs/heads/"}
}

func status(r process.Result) value.Value {
	all := &value.Dict{}
	for record := range strings.SplitSeq(r.Stdout, "\x00") {
		if len(record) > 3 {
			code := strings.TrimSpace(record[:2])
			kind := cmp.Or(map[string]string{"M": "modified", "D": "deleted", "A": "new", "??": "untracked"}[code], code)
			appendTo(all, kind, record[3:])
		}
	}
	return all
}

func appendTo(lists *value.Dict, key, item string) {
	items, _ := value.Items(lists.Get(key))
	lists.Set(key, value.ListOf(append(items, item)...))
}

type revArgs struct {
	repoArgs
	Rev string `arg:"rev" default:"HEAD" doc:"The commit."`
}

func revision(a struct {
	revArgs
	Short bool `arg:"short" doc:"Shorten the id."`
}) []string {
	return slices.Concat([]string{"rev-parse", "--verify"}, argv.When(a.Short, "--short"), []string{"--end-of-options", a.Rev})
}

func describe(a revArgs) []string { return []string{"describe", "--always", "--", a.Rev} }

func isWorktree(ctx context.Context, repo gitclient.Repo, _ repoArgs) (value.Value, error) {
	return repo.Ask(ctx, "rev-parse", "--path-format=absolute", "--git-dir") != repo.Ask(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir"), nil
}

func mergeBase(ctx context.Context, repo gitclient.Repo, a struct {
	commandArgs
	Refs        args.CommaList `arg:"refs" doc:"The commits."`
	Octopus     bool           `arg:"octopus" doc:"Find the base for merging all of them at once."`
	IsAncestor  bool           `arg:"is_ancestor" doc:"Return whether the first leads to the second."`
	Independent bool           `arg:"independent" doc:"Find those that no other leads to."`
	ForkPoint   string         `arg:"fork_point" doc:"Find where the commit forked from this branch."`
	All         bool           `arg:"all,keyword" doc:"Return a list of every base."`
}) (value.Value, error) {
	result, err := repo.Exec(ctx, a.line("merge-base", slices.Concat(argv.When(a.All, "--all"), argv.When(a.Octopus, "--octopus"), argv.When(a.IsAncestor, "--is-ancestor"),
		argv.When(a.Independent, "--independent"), argv.When(a.ForkPoint != "", "--fork-point", a.ForkPoint), a.Refs)...)...)
	switch {
	case a.IsAncestor && result.Code == 1:
		return false, nil
	case a.IsAncestor:
		return true, err
	case a.All:
		return lines(result), err
	}
	first, _, _ := strings.Cut(result.Stdout, "\n")
	return first, err
}

func mergeTree(ctx context.Context, repo gitclient.Repo, a struct {
	repoArgs
	Ours   string `arg:"ref1,required" doc:"One commit."`
	Theirs string `arg:"ref2,required" doc:"The other."`
	Base   string `arg:"base" doc:"Their common ancestor; the best one by default."`
}) (_ value.Value, err error) {
	if a.Base == "" {
		if a.Base, err = repo.Run(ctx, "merge-base", "--", a.Ours, a.Theirs); err != nil {
			return nil, fmt.Errorf("Unable to determine merge base for %s and %s: %w", a.Ours, a.Theirs, err)
		}
	}
	return repo.Run(ctx, "merge-tree", a.Base, a.Ours, a.Theirs)
}

func diff(ctx context.Context, repo gitclient.Repo, a struct {
	commandArgs
	From    string         `arg:"item1" doc:"The older commit."`
	To      string         `arg:"item2" doc:"The newer commit."`
	NoIndex bool           `arg:"no_index" doc:"Compare two paths, which git need not know."`
	Cached  bool           `arg:"cached" doc:"Compare with what is staged."`
	Paths   args.CommaList `arg:"paths" doc:"The only paths to compare."`
}) (value.Value, error) {
	result, err := repo.Exec(ctx, a.line("diff", slices.Concat(argv.When(a.NoIndex, "--no-index"), argv.When(a.Cached, "--cached"), []string{a.From, a.To, "--"}, a.Paths)...)...)
	if a.NoIndex && result.Code == 1 { // they differ
		err = nil
	}
	return output(result), err
}
