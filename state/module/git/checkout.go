package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/argv"
	"natron/internal/value"
	"natron/state"
	"natron/state/gitclient"
)

type detachedArgs struct {
	checkoutArgs
	Rev           string `arg:"rev,required" doc:"The branch, tag or commit."`
	Remote        string `arg:"remote" default:"origin" doc:"The name of the remote."`
	ForceClone    bool   `arg:"force_clone" doc:"Empty a target that is not a repository."`
	ForceCheckout bool   `arg:"force_checkout" doc:"Check out even if that discards uncommitted changes."`
	FetchRemote   bool   `arg:"fetch_remote" default:"true" doc:"False uses only what has been fetched before."`
	HardReset     bool   `arg:"hard_reset" doc:"Discard uncommitted changes first."`
	Submodules    bool   `arg:"submodules" doc:"Update submodules too."`
}

func detached(ctx context.Context, env state.Env, a detachedArgs) (state.Plan, error) {
	w, err := a.open(ctx, env, a.Rev, a.Remote)
	if err != nil {
		return state.Plan{}, err
	}
	if !w.IsRepository() {
		return w.planClone(a.ForceClone, "", fixed("--no-checkout", "--origin", a.Remote), func(ctx context.Context) error {
			w.changes.Delete("new")
			return a.checkOut(ctx, w, "")
		})
	}
	head, goal := w.Commit(ctx, "HEAD"), a.localGoal(ctx, w)
	fetching := a.FetchRemote && (goal == "" || !isCommitID(a.Rev))
	if fetching {
		refs, err := w.Refs(ctx, w.url)
		if err != nil {
			return state.Plan{}, err
		}
		goal = cmp.Or(refs.Text("refs/heads/"+a.Rev), refs.Text("refs/tags/"+a.Rev+"^{}"), refs.Text("refs/tags/"+a.Rev))
	}
	if goal == head && (!a.HardReset || w.Ask(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no") == "") {
		return state.Unchanged("Already checked out at correct revision"), nil
	}
	goal = cmp.Or(goal, a.Rev)
	preview := state.Would(value.DictOf("HEAD", oldAndNew(head, goal)), "Commit ID %s would be checked out at %s", goal, w.Dir)
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		if err := a.prepare(ctx, w, fetching); err != nil {
			return w.result(err)
		}
		return w.result(a.checkOut(ctx, w, head))
	}}, nil
}

func (a *detachedArgs) localGoal(ctx context.Context, w *work) string {
	return cmp.Or(w.Commit(ctx, "refs/remotes/"+a.Remote+"/"+a.Rev), w.Commit(ctx, a.Rev))
}

func (a *detachedArgs) prepare(ctx context.Context, w *work, fetching bool) (err error) {
	if old, right := w.remoteURL(ctx, a.Remote); !right {
		err = w.setRemote(ctx, a.Remote, old)
	}
	if err == nil && fetching {
		var changed bool
		if changed, err = w.fetch(ctx, "--force", a.Remote, "refs/heads/*:refs/remotes/"+a.Remote+"/*", "+refs/tags/*:refs/tags/*"); changed {
			w.note("Remote %s was fetched, resulting in updated refs", a.Remote)
		}
	}
	if err == nil && a.HardReset {
		err = w.do(ctx, "Repository was reset to HEAD before checking out revision", "reset", "--hard", "HEAD")
	}
	return err
}

func (a *detachedArgs) checkOut(ctx context.Context, w *work, head string) error {
	goal := a.localGoal(ctx, w)
	if goal == "" {
		return fmt.Errorf("Revision '%s' does not exist", a.Rev)
	}
	shown := goal
	if strings.HasPrefix(goal, a.Rev) {
		shown = a.Rev
	}
	if err := w.do(ctx, "Commit ID "+shown+" was checked out at "+w.Dir, slices.Concat([]string{"checkout", "--detach"}, argv.When(a.ForceCheckout, "--force"), []string{goal})...); err != nil {
		return err
	}
	w.changes.Set("HEAD", oldAndNew(head, goal))
	return w.updateSubmodules(ctx, a.Submodules, "Submodules were updated")
}

type clonedArgs struct {
	checkoutArgs
	Branch string `arg:"branch" doc:"The branch to have checked out."`
}

func cloned(ctx context.Context, env state.Env, a clonedArgs) (state.Plan, error) {
	w, err := a.open(ctx, env, a.Branch)
	if err != nil {
		return state.Plan{}, err
	}
	if !w.IsRepository() {
		detail := strings.Join(argv.When(a.Branch != "", " with branch '", a.Branch, "'"), "")
		plan, err := w.planClone(false, detail, fixed(argv.When(a.Branch != "", "--branch", a.Branch)...), func(context.Context) error { return nil })
		plan.Preview.Comment = w.shownURL + " would be cloned to " + w.Dir + detail
		return plan, err
	}
	if a.Branch == "" {
		return state.Unchanged("Repository already exists at %s", w.Dir), nil
	}
	current := cmp.Or(w.Branch(ctx), "HEAD")
	if current == a.Branch || current == "HEAD" && w.Commit(ctx, "refs/tags/"+a.Branch) == w.Commit(ctx, "HEAD") {
		return state.Unchanged("Repository already exists at %s and is checked out to branch '%s'", w.Dir, a.Branch), nil
	}
	changes := value.DictOf("branch", oldAndNew(current, a.Branch))
	return state.Change(state.Would(changes, "Branch would be changed to '%s'", a.Branch), state.Done(changes, "Branch changed to '%s'", a.Branch),
		func(ctx context.Context) error { return w.do(ctx, "", "checkout", a.Branch, "--") }), nil
}

type presentArgs struct {
	Name  string `arg:"name,required" doc:"The folder."`
	Force bool   `arg:"force" doc:"Empty a folder that is not a repository."`
	Bare  bool   `arg:"bare" default:"true" doc:"Make a repository without a checkout."`
	gitclient.Layout
	gitclient.Local
}

func present(_ context.Context, env state.Env, a presentArgs) (state.Plan, error) {
	if !filepath.IsAbs(a.Name) {
		return state.Plan{}, fmt.Errorf("'%s' is not an absolute path", a.Name)
	}
	repo := a.In(env.Env, a.Name)
	if repo.IsRepository() {
		return state.Unchanged(""), nil
	}
	entries, err := occupants(a.Name, a.Force, "force")
	changes, kind := value.DictOf("new", a.Name), strings.Join(argv.When(a.Bare, "bare "), "")
	preview := state.Would(changes, "New %srepository would be created", kind)
	if len(entries) > 0 {
		changes.Set("forced init", true)
		preview.Comment = fmt.Sprintf("Target directory %s exists. Since force=True, the contents of %[1]s would be deleted, and a %srepository would be initialized in its place.", a.Name, kind)
	}
	notes := slices.Concat([]string{"Initialized " + kind + "repository in " + a.Name},
		argv.When(a.Template != "", "Template directory set to "+a.Template), argv.When(a.SeparateGitDir != "", "Gitdir set to "+a.SeparateGitDir))
	return state.Change(preview, state.Done(changes, "%s", sentences(notes)), func(ctx context.Context) error {
		if err := removeAll(a.Name, entries); err != nil {
			return err
		}
		_, err := repo.Outside().Exec(ctx, append(a.Init(a.Bare), a.Name)...)
		return err
	}), err
}
