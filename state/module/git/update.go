package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/argv"
	"natron/internal/glob"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state"
)

// update brings an existing checkout to a follower's goal.
type update struct {
	*follower
	head      string // where the checkout is
	base      string // where the branch that is to hold the goal is
	dirty     bool
	switching bool // to another branch
	newBranch bool
	fetched   bool // the goal is here already

	oldURL            string
	rightURL          bool
	newTags, goneTags []string
}

func (f *follower) planUpdate(ctx context.Context) (state.Plan, error) {
	u := &update{follower: f}
	if err := u.inspect(ctx); err != nil {
		return state.Plan{}, err
	}
	upToDate := "Repository " + f.Dir + " is up-to-date"
	switch there := f.isGoal(u.head); {
	case f.goal == "" && u.head != "":
		return state.Plan{}, errors.New("Remote repository is empty, cannot update from a non-empty to an empty repository")
	case f.goal == "":
		return state.Unchanged("%s", upToDate), nil
	case there && u.dirty && f.ForceReset != true:
		return state.Unchanged("%s, but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.", upToDate), nil
	case !there && u.fetched && u.headStays():
		return state.Unchanged("%s", u.notUpdated()), nil
	}
	if err := u.checkFastForward(ctx); err != nil && !u.headStays() {
		return state.Plan{}, err
	}
	preview := u.preview(ctx)
	if preview.Comment == "" && preview.Changes.Len() == 0 && (!f.Submodules || !u.submodulesStale(ctx)) {
		return state.Unchanged("%s", upToDate), nil
	}
	return state.Plan{Preview: preview, Apply: u.apply}, nil
}

func (u *update) inspect(ctx context.Context) error {
	local, err := u.Refs(ctx, ".")
	if err != nil {
		return err
	}
	u.head = local.Text("HEAD")
	u.base, u.dirty = u.head, u.head != "" && u.Ask(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no") != ""
	if u.switching = u.LocalBranch != "" && u.LocalBranch != u.Branch(ctx); u.switching {
		u.newBranch = !local.Has("refs/heads/" + u.LocalBranch)
		u.base = cmp.Or(local.Text("refs/heads/"+u.LocalBranch), u.goal)
	}
	u.oldURL, u.rightURL = u.remoteURL(ctx, u.Remote)
	if u.upstream != "" {
		u.fetched = local.Text("refs/remotes/"+u.upstream) == u.goal
	} else {
		u.fetched = u.isGoal(u.head) || u.Commit(ctx, u.goal) != ""
	}
	if u.FetchTags && u.Depth == 0 {
		u.newTags = slices.DeleteFunc(tagsOnlyIn(u.refs, local), func(tag string) bool { return !glob.Match(u.RefspecTag, tag) })
	}
	if u.SyncTags {
		u.goneTags = tagsOnlyIn(local, u.refs)
	}
	return nil
}

func tagsOnlyIn(refs, others *value.Dict) (tags []string) {
	for name := range refs.Named() {
		if tag, isTag := strings.CutPrefix(name, "refs/tags/"); isTag && !strings.HasSuffix(tag, "^{}") && !others.Has(name) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (u *update) headStays() bool { return !u.UpdateHead && !u.switching }

func (u *update) notUpdated() string {
	place := strings.Replace(u.place, "remote HEAD", "Remote head", 1)
	return fmt.Sprintf("%s is already present and local HEAD (%s) does not match, but update_head=False. HEAD has not been updated locally.", place, short(u.head))
}

// diverged reports whether reaching the goal is known to drop commits.
func (u *update) diverged(ctx context.Context) bool {
	return u.fetched && u.base != "" && !u.isGoal(u.base) && !u.IsAncestor(ctx, u.base, u.goal)
}

func (u *update) checkFastForward(ctx context.Context) error {
	obstacle := "this is not a fast-forward merge"
	switch {
	case u.dirty && u.switching && !u.ForceCheckout:
		return errors.New("The local branch has uncommitted changes. Set 'force_checkout' to True to discard them and proceed.")
	case u.ForceReset != false:
		return nil
	case u.dirty && !u.switching:
		obstacle = "there are uncommitted changes"
	case !u.diverged(ctx):
		return nil
	}
	return fmt.Errorf("Repository would be updated from %s to %s, but %s. Set 'force_reset' to True to force this update.", short(u.base), short(u.goal), obstacle)
}

func (u *update) submodulesStale(ctx context.Context) bool {
	status := "\n" + u.Ask(ctx, "submodule", "status", "--recursive")
	return strings.Contains(status, "\n-") || strings.Contains(status, "\n+")
}

func (u *update) preview(ctx context.Context) state.Result {
	changes := u.tagChanges()
	actions := slices.Concat(
		argv.When(!u.rightURL, fmt.Sprintf("Remote '%s' would be changed from %s to %s", u.Remote, cmp.Or(web.Redact(u.oldURL), "None"), u.shownURL)),
		argv.When(!u.fetched, fmt.Sprintf("Remote '%s' would be fetched", u.Remote)))
	verb := "updated"
	if u.fetched && (u.dirty || u.diverged(ctx)) {
		verb = "hard-reset"
	} else if u.fetched {
		verb = "fast-forwarded"
	}
	moves := !u.isGoal(u.head) && !u.headStays()
	if moves {
		changes.Set("revision", oldAndNew(u.head, u.goal))
	}
	switch {
	case u.newBranch:
		actions = append(actions, fmt.Sprintf("New branch '%s' would be checked out, with %s as a starting point", u.LocalBranch, u.place))
	case u.switching:
		actions = append(actions, fmt.Sprintf("Branch '%s' would be checked out and %s to %s", u.LocalBranch, verb, short(u.goal)))
	case moves:
		actions = append(actions, fmt.Sprintf("Repository would be %s from %s to %s", verb, short(u.head), short(u.goal)))
	case u.dirty && u.isGoal(u.head):
		changes.Set("forced update", true)
		actions = append(actions, u.Dir+" is up-to-date, but with uncommitted changes. Since 'force_reset' is set to True, these local changes would be reset. "+
			"To only reset when there are changes in the remote repository, set 'force_reset' to 'remote-changes'.")
	}
	if words, _ := u.trackingChange(ctx); words != "" {
		actions = append(actions, "Tracking branch would be "+words)
	}
	return state.Would(changes, "%s", sentences(actions))
}

func (u *update) tagChanges() *value.Dict {
	changes := &value.Dict{}
	if len(u.newTags) > 0 {
		changes.Set("new_tags", value.ListFrom(u.newTags))
	}
	if len(u.goneTags) > 0 {
		changes.Set("deleted_tags", value.ListFrom(u.goneTags))
	}
	return changes
}

func (u *update) apply(ctx context.Context) (state.Result, error) {
	err := u.download(ctx)
	if err == nil && u.headStays() && !u.isGoal(u.head) {
		return state.Done(u.changes, "%s", u.notUpdated()), nil
	}
	for _, step := range []func(context.Context) error{u.checkFastForward, u.switchBranch, u.move} {
		if err == nil {
			err = step(ctx)
		}
	}
	if err == nil {
		err = u.updateSubmodules(ctx, u.Submodules, "")
	}
	result, err := u.result(err)
	if now := u.Commit(ctx, "HEAD"); now != u.head {
		u.changes.Set("revision", oldAndNew(u.head, now))
	} else {
		result.Comment = strings.TrimSuffix("Repository "+u.Dir+" is up-to-date\n\nChanges made: "+result.Comment, "\n\nChanges made: ")
	}
	return result, err
}

func (u *update) download(ctx context.Context) (err error) {
	if !u.rightURL {
		err = u.setRemote(ctx, u.Remote, u.oldURL)
	}
	if err == nil && len(u.goneTags) > 0 {
		err = u.do(ctx, "The following tags were removed from the local checkout: "+strings.Join(u.goneTags, ", "), append([]string{"tag", "-d", "--"}, u.goneTags...)...)
	}
	if err == nil && (!u.fetched || len(u.newTags) > 0) {
		var changed bool
		branches := fmt.Sprintf("refs/heads/%s:refs/remotes/%s/%[1]s", u.RefspecBranch, u.Remote)
		tags := fmt.Sprintf("+refs/tags/%s:refs/tags/%[1]s", u.RefspecTag)
		if changed, err = u.fetch(ctx, slices.Concat(argv.When(u.ForceFetch, "--force"), []string{u.Remote}, argv.When(u.FetchTags, branches, tags))...); changed {
			u.note("%s was fetched, resulting in updated refs", u.shownURL)
		}
	}
	if err != nil {
		return err
	}
	u.changes.Update(u.tagChanges())
	if u.fetched = true; u.Commit(ctx, u.goal) == "" {
		return fmt.Errorf("Fetch did not successfully retrieve rev '%s' from %s", u.Rev, u.shownURL)
	}
	return nil
}

func (u *update) switchBranch(ctx context.Context) error {
	checkout := append([]string{"checkout"}, argv.When(u.ForceCheckout, "--force")...)
	if u.newBranch {
		return u.do(ctx, fmt.Sprintf("New branch '%s' was checked out, with %s as a starting point", u.LocalBranch, u.place), append(checkout, "-b", u.LocalBranch, cmp.Or(u.upstream, u.goal), "--")...)
	} else if u.switching {
		return u.do(ctx, fmt.Sprintf("'%s' was checked out", u.LocalBranch), append(checkout, u.LocalBranch, "--")...)
	}
	return nil
}

func (u *update) move(ctx context.Context) error {
	discarding := u.dirty && !u.switching
	if discarding {
		if err := u.do(ctx, "Uncommitted changes were discarded", "reset", "--hard", "HEAD", "--"); err != nil {
			return err
		}
	}
	if discarding && u.isGoal(u.base) || u.diverged(ctx) {
		u.changes.Set("forced update", true)
		if err := u.do(ctx, "Repository was hard-reset to "+u.place, "reset", "--hard", u.goal, "--"); err != nil {
			return err
		}
		return u.track(ctx)
	}
	if err := u.track(ctx); err != nil || u.isGoal(u.base) {
		return err
	}
	note := "Repository was fast-forwarded to " + u.place
	if u.upstream == "" && u.Rev != "HEAD" {
		note = "Repository was reset to " + u.Rev + " (fast-forward)"
	}
	return u.do(ctx, note, "merge", "--ff-only", u.goal)
}
