package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state/gitclient"
)

func worktrees() []job.Function {
	return []job.Function{
		job.Query("git.list_worktrees", "Describe a repository's checkouts.", in(listWorktrees)).Ordered("cwd", "stale", "user"),
		job.Define("git.worktree_add", "Add a further checkout.", running(talk, addWorktree)).
			Ordered("cwd", "worktree_path", "ref", "reset_branch", "force", "detach", "opts", "git_opts", "user"),
		job.Define("git.worktree_prune", "Forget the checkouts that are gone.", running(talk, pruneWorktrees)).Ordered("cwd", "dry_run", "verbose", "expire", "opts", "git_opts", "user"),
		job.Define("git.worktree_rm", "Delete a further checkout, with any uncommitted changes.", in(removeWorktree)).Ordered("cwd", "user"),
	}
}

func listWorktrees(ctx context.Context, repo gitclient.Repo, a struct {
	repoArgs
	Stale bool `arg:"stale" doc:"List those whose folder is gone, in place of the others."`
	All   bool `arg:"all" doc:"List both kinds."`
}) (value.Value, error) {
	if a.All && a.Stale {
		return nil, errors.New("'all' and 'stale' cannot both be set to True")
	}
	listing, err := repo.Run(ctx, "worktree", "list", "--porcelain")
	all := &value.Dict{}
	for record := range strings.SplitSeq(listing, "\n\n") {
		facts := map[string]string{}
		for line := range strings.SplitSeq(record, "\n") {
			name, fact, _ := strings.Cut(line, " ")
			facts[name] = fact
		}
		stale := !files.IsDir(facts["worktree"])
		if facts["HEAD"] == "" || !a.All && stale != a.Stale {
			continue
		}
		checkout := value.DictOf("stale", stale, "HEAD", facts["HEAD"], "detached", facts["branch"] == "", "branch", nil)
		if all.Set(facts["worktree"], checkout); facts["branch"] != "" {
			checkout.Set("branch", strings.TrimPrefix(facts["branch"], "refs/heads/"))
		} else if tags := repo.Ask(ctx, "tag", "--points-at", facts["HEAD"]); tags != "" {
			checkout.Set("tags", value.ListFrom(strings.Fields(tags)))
		}
	}
	return all, err
}

func addWorktree(a struct {
	commandArgs
	Path   string `arg:"worktree_path,required" doc:"The new checkout."`
	Ref    string `arg:"ref" doc:"The commit to start from."`
	Branch string `arg:"branch" doc:"The new branch; the folder's name by default."`
	Reset  bool   `arg:"reset_branch" doc:"Reset the branch if it exists."`
	Force  bool   `arg:"force" doc:"Allow a branch that is checked out elsewhere."`
	Detach bool   `arg:"detach" doc:"Make no branch."`
}) []string {
	create := "-b"
	if a.Reset {
		create = "-B"
	}
	return a.line("worktree add", slices.Concat(argv.When(!a.Detach || a.Branch != "", create, cmp.Or(a.Branch, filepath.Base(a.Path))),
		argv.When(a.Detach, "--detach"), argv.When(a.Force, "--force"), []string{"--", a.Path, a.Ref})...)
}

func pruneWorktrees(a struct {
	commandArgs
	DryRun  bool   `arg:"dry_run" doc:"Only report."`
	Verbose bool   `arg:"verbose" default:"true" doc:"Report each one."`
	Expire  string `arg:"expire" doc:"Only those older than this."`
}) []string {
	return a.line("worktree prune", slices.Concat(argv.When(a.DryRun, "--dry-run"), argv.When(a.Verbose, "--verbose"), argv.When(a.Expire != "", "--expire="+a.Expire))...)
}

func removeWorktree(ctx context.Context, repo gitclient.Repo, a repoArgs) (value.Value, error) {
	if further, _ := isWorktree(ctx, repo, a); further != true || !files.IsFile(filepath.Join(a.Cwd, ".git")) {
		return nil, fmt.Errorf("%s is not a git worktree", a.Cwd)
	}
	return true, files.RemoveAll(a.Cwd)
}
