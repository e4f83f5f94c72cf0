package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/argv"
	"natron/internal/value"
	"natron/state"
)

type latestArgs struct {
	checkoutArgs
	Rev           string      `arg:"rev" default:"HEAD" doc:"The remote branch, tag or commit."`
	LocalBranch   string      `arg:"branch" doc:"The local branch to keep it in."`
	Remote        string      `arg:"remote" default:"origin" doc:"The name of the remote."`
	UpdateHead    bool        `arg:"update_head" default:"true" doc:"False only fetches."`
	ForceCheckout bool        `arg:"force_checkout" doc:"Change branch even if that discards uncommitted changes."`
	ForceClone    bool        `arg:"force_clone" doc:"Empty a target that is not a repository."`
	ForceFetch    bool        `arg:"force_fetch" doc:"Accept a remote branch that was rewritten."`
	ForceReset    value.Value `arg:"force_reset" doc:"Discard local commits and changes; remote-changes does so only when the remote has moved."`
	Submodules    bool        `arg:"submodules" doc:"Update submodules too."`
	Bare          bool        `arg:"bare" doc:"Keep a repository without a checkout."`
	Mirror        bool        `arg:"mirror" doc:"Keep a bare repository with all of the remote's references."`
	FetchTags     bool        `arg:"fetch_tags" default:"true" doc:"Fetch every tag."`
	SyncTags      bool        `arg:"sync_tags" default:"true" doc:"Delete the tags that the remote lacks."`
	Depth         int         `arg:"depth" doc:"How many commits of history to clone."`
	RefspecBranch string      `arg:"refspec_branch" default:"*" doc:"The branches to fetch."`
	RefspecTag    string      `arg:"refspec_tag" default:"*" doc:"The tags to fetch."`
}

// follower is a clone and the remote revision that it follows.
type follower struct {
	*latestArgs
	*work
	refs     *value.Dict // the remote's
	goal     string      // a commit, perhaps shortened; "" for an empty remote
	upstream string      // the branch to track, if rev is one
	place    string      // the goal, in words
}

func latest(ctx context.Context, env state.Env, a latestArgs) (state.Plan, error) {
	if a.Bare = a.Bare || a.Mirror; a.Bare && a.Rev != "HEAD" {
		return state.Plan{}, errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	}
	if a.ForceReset = cmp.Or[value.Value](a.ForceReset, false); a.ForceReset != true && a.ForceReset != false && a.ForceReset != "remote-changes" {
		return state.Plan{}, errors.New("'force_reset' must be one of True, False, or 'remote-changes'")
	}
	w, err := a.open(ctx, env, a.Rev, a.LocalBranch, a.Remote)
	if err != nil {
		return state.Plan{}, err
	}
	f := &follower{latestArgs: &a, work: w}
	if !w.IsRepository() {
		detail := slices.Concat(argv.When(a.Mirror, " as mirror"), argv.When(a.Bare, " as bare repository"), []string{""})[0]
		return w.planClone(a.ForceClone, detail, f.cloneOptions, f.finishClone)
	}
	if err := f.resolve(ctx); err != nil {
		return state.Plan{}, err
	}
	if a.Bare {
		return f.planBare(ctx)
	}
	return f.planUpdate(ctx)
}

// resolve asks the remote what rev is.
func (f *follower) resolve(ctx context.Context) (err error) {
	if f.refs, err = f.Outside().Refs(ctx, f.url); err != nil {
		return fmt.Errorf("Failed to check remote refs: %w", err)
	}
	branch, tag := f.refs.Text("refs/heads/"+f.Rev), cmp.Or(f.refs.Text("refs/tags/"+f.Rev+"^{}"), f.refs.Text("refs/tags/"+f.Rev))
	switch {
	case f.Rev == "HEAD":
		f.goal, f.place = f.refs.Text("HEAD"), "remote HEAD"
	case branch != "":
		f.upstream = f.Remote + "/" + f.Rev
		f.goal, f.place = branch, f.upstream
	case tag != "":
		f.goal, f.place = tag, f.Rev
	case !isCommitID(f.Rev):
		return fmt.Errorf("No revision matching '%s' exists in the remote repository", f.Rev)
	case f.Depth > 0:
		return errors.New("When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository")
	default:
		f.goal, f.place = strings.ToLower(f.Rev), short(strings.ToLower(f.Rev))
		return nil
	}
	f.place += " (" + short(f.goal) + ")"
	return nil
}

func (f *follower) isGoal(id string) bool { return id != "" && strings.HasPrefix(id, f.goal) }

func (f *follower) cloneOptions(ctx context.Context) ([]string, error) {
	return slices.Concat(
		argv.When(f.Mirror, "--mirror"), argv.When(f.Bare, "--bare"), argv.When(f.Remote != "origin", "--origin", f.Remote),
		argv.When(f.Depth > 0, "--depth", strconv.Itoa(f.Depth)), argv.When(f.Depth > 0 && f.Rev != "HEAD", "--branch", f.Rev),
	), f.resolve(ctx)
}

func (f *follower) finishClone(ctx context.Context) (err error) {
	if !f.Bare && f.goal != "" {
		err = f.checkOutClone(ctx)
	}
	if head := f.Commit(ctx, "HEAD"); head != "" {
		f.changes.Set("revision", oldAndNew("", head))
	}
	return err
}

func (f *follower) checkOutClone(ctx context.Context) (err error) {
	if f.LocalBranch != "" && f.Commit(ctx, "refs/heads/"+f.LocalBranch) == "" {
		err = f.do(ctx, fmt.Sprintf("Branch '%s' checked out, with %s as a starting point", f.LocalBranch, f.place), "checkout", "-b", f.LocalBranch, cmp.Or(f.upstream, f.goal), "--")
	}
	if err == nil && !f.isGoal(f.Commit(ctx, "HEAD")) {
		err = f.do(ctx, "Repository was reset to "+f.place, "reset", "--hard", f.goal, "--")
	}
	if err == nil {
		err = f.track(ctx)
	}
	if err != nil {
		return err
	}
	return f.updateSubmodules(ctx, f.Submodules, "")
}

// trackingChange says what has to happen to the checked-out branch's upstream, if anything.
func (f *follower) trackingChange(ctx context.Context) (words, option string) {
	switch current := f.Ask(ctx, "rev-parse", "--abbrev-ref", "@{upstream}"); {
	case f.Rev == "HEAD" || current == f.upstream || f.Branch(ctx) == "":
		return "", ""
	case f.upstream == "":
		return "unset", "--unset-upstream"
	case current == "":
		return "set to " + f.upstream, "--set-upstream-to=" + f.upstream
	}
	return "updated to " + f.upstream, "--set-upstream-to=" + f.upstream
}

func (f *follower) track(ctx context.Context) error {
	if words, option := f.trackingChange(ctx); words != "" {
		return f.do(ctx, "Tracking branch was "+words, "branch", option)
	}
	return nil
}

func (f *follower) planBare(ctx context.Context) (state.Plan, error) {
	local, err := f.Refs(ctx, ".")
	stale := &value.Dict{}
	for name, id := range f.refs.Named() {
		kept := f.Mirror && name != "HEAD" || strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/")
		if kept && local.Get(name) != id && !strings.HasSuffix(name, "^{}") {
			stale.Set(name, oldAndNew(local.Text(name), value.Str(id)))
		}
	}
	if stale.Len() == 0 {
		upToDate := "Repository " + f.Dir + " is up-to-date\n\nChanges %smade: Bare repository at " + strings.ReplaceAll(f.Dir, "%", "%%") + " %s fetched"
		return state.Settled(fmt.Sprintf(upToDate, "that would be ", "would be"), fmt.Sprintf(upToDate, "", "was")), err
	}
	changes := value.DictOf("refs", stale)
	if local.Get("HEAD") != f.goal {
		changes = value.DictOf("revision", oldAndNew(local.Text("HEAD"), f.goal))
	}
	refspecs := slices.Concat(argv.When(f.Mirror, "+refs/*:refs/*"), argv.When(!f.Mirror, "refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"))
	return state.Change(state.Would(changes, "Bare repository at %s would be fetched", f.Dir), state.Done(changes, "Bare repository at %s was fetched, resulting in updated refs", f.Dir),
		func(ctx context.Context) error {
			_, err := f.fetch(ctx, slices.Concat(argv.When(f.ForceFetch, "--force"), []string{"--", f.url}, refspecs)...)
			return err
		}), err
}
