// Package git holds the states that keep git checkouts and git's configuration.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/system/files"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state"
	"natron/state/gitclient"
)

// Functions returns the git family.
func Functions() []state.Function {
	return []state.Function{
		state.Define("git.latest", "Clone a repository, and keep it at a branch, tag or commit.", latest),
		state.Define("git.detached", "Clone a repository, and check a revision out without a branch.", detached),
		state.Define("git.cloned", "Clone a repository once, and keep a branch checked out.", cloned),
		state.Define("git.present", "Make an empty repository.", present),
		state.Define("git.config_set", "Set a key of git's configuration.", configSet),
		state.Define("git.config_unset", "Remove keys from git's configuration.", configUnset),
	}
}

// checkoutArgs are the arguments of every state that clones.
type checkoutArgs struct {
	URL    string `arg:"name,required" doc:"The repository to clone."`
	Target string `arg:"target,required" doc:"The folder of the clone."`
	gitclient.Access
}

// work is a state's repository, with what has been done to it so far.
type work struct {
	gitclient.Repo
	url, shownURL string
	changes       *value.Dict
	notes         []string
}

func (a *checkoutArgs) open(ctx context.Context, env state.Env, names ...string) (*work, error) {
	if !filepath.IsAbs(a.Target) {
		return nil, fmt.Errorf("target '%s' is not an absolute path", a.Target)
	}
	if files.IsFile(a.Target) {
		return nil, fmt.Errorf("Target '%s' exists and is a regular file, cannot proceed", a.Target)
	}
	for _, name := range append(names, a.URL) {
		if strings.HasPrefix(name, "-") {
			return nil, fmt.Errorf("'%s' cannot be given to git, which would take it for an option", name)
		}
	}
	repo, err := a.Open(ctx, env.Env, a.Target, a.URL)
	return &work{Repo: repo, url: a.URL, shownURL: web.Redact(a.URL), changes: &value.Dict{}}, err
}

func (w *work) note(format string, a ...any) { w.notes = append(w.notes, fmt.Sprintf(format, a...)) }

// do runs git, and on success notes what that did, unless the note is "".
func (w *work) do(ctx context.Context, note string, words ...string) error {
	_, err := w.Exec(ctx, words...)
	if err == nil && note != "" {
		w.notes = append(w.notes, note)
	}
	return err
}

func sentences(notes []string) string {
	if len(notes) > 1 {
		return strings.Join(notes, ". ") + "."
	}
	return strings.Join(notes, "")
}

func (w *work) result(err error) (state.Result, error) {
	if err != nil && len(w.notes) > 0 {
		err = fmt.Errorf("%w\n\nChanges already made: %s", err, sentences(w.notes))
	}
	return state.Done(w.changes, "%s", sentences(w.notes)), err
}

func short(id string) string { return id[:min(len(id), 7)] }

func isCommitID(rev string) bool {
	return len(rev) >= 4 && strings.Trim(rev, "0123456789abcdefABCDEF") == ""
}

func oldAndNew(old, now string) *value.Dict {
	change := value.DictOf("old", old, "new", now)
	if old == "" {
		change.Set("old", nil)
	}
	return change
}

// occupants returns what is in the way of a new repository, or an error if that may not go.
func occupants(folder string, force bool, option string) ([]os.DirEntry, error) {
	entries, _ := os.ReadDir(folder)
	if len(entries) == 0 {
		return nil, nil
	}
	if !force {
		return nil, fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository. Set the '%s' option to True to remove this directory's contents and proceed", folder, option)
	}
	return entries, files.CheckCleanable(folder)
}

func removeAll(folder string, entries []os.DirEntry) error {
	var failures []error
	for _, entry := range entries {
		failures = append(failures, files.RemoveAll(filepath.Join(folder, entry.Name())))
	}
	return errors.Join(failures...)
}

// planClone returns the plan that clones with some options between two other steps. Nothing is
// asked of the remote beforehand, as an earlier state may yet install git or a key.
func (w *work) planClone(force bool, detail string, options func(context.Context) ([]string, error), then func(context.Context) error) (state.Plan, error) {
	entries, err := occupants(w.Dir, force, "force_clone")
	changes := value.DictOf("new", w.shownURL+" => "+w.Dir)
	preview := state.Would(changes, "Repository %s would be cloned to %s", w.shownURL, w.Dir)
	if len(entries) > 0 {
		changes.Set("forced clone", true)
		preview.Comment = fmt.Sprintf("Target directory %s exists. Since force_clone=True, the contents of %[1]s would be deleted, and %s would be cloned into this directory.", w.Dir, w.shownURL)
	}
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		words, err := options(ctx)
		if err == nil && len(entries) > 0 {
			if _, err = w.Outside().Refs(ctx, w.url); err == nil { // nothing goes unless the clone can follow
				err = removeAll(w.Dir, entries)
			}
		}
		if err != nil {
			return state.Result{}, err
		}
		if _, err := w.Outside().Exec(ctx, append(append([]string{"clone"}, words...), "--", w.url, w.Dir)...); err != nil {
			return state.Result{}, fmt.Errorf("Clone failed: %w", err)
		}
		w.changes.Update(changes)
		w.note("%s cloned to %s%s", w.shownURL, w.Dir, detail)
		return w.result(then(ctx))
	}}, err
}

func fixed(words ...string) func(context.Context) ([]string, error) {
	return func(context.Context) ([]string, error) { return words, nil }
}

// remoteURL returns a remote's URL, and whether that is this state's.
func (w *work) remoteURL(ctx context.Context, remote string) (string, bool) {
	current := w.Ask(ctx, "config", "--get", "remote."+remote+".url")
	// Salt writes https_user and https_pass into the URL.
	return current, current == w.url || strings.Replace(web.Redact(current), "<redacted>@", "", 1) == w.url
}

func (w *work) setRemote(ctx context.Context, remote, old string) error {
	if old == "" {
		return w.do(ctx, fmt.Sprintf("Remote '%s' set to %s", remote, w.shownURL), "remote", "add", "--", remote, w.url)
	}
	return w.do(ctx, fmt.Sprintf("Remote '%s' changed from %s to %s", remote, web.Redact(old), w.shownURL), "remote", "set-url", "--", remote, w.url)
}

// fetch reports whether any reference changed.
func (w *work) fetch(ctx context.Context, words ...string) (bool, error) {
	before := w.Ask(ctx, "show-ref")
	if _, err := w.Exec(ctx, append([]string{"fetch"}, words...)...); err != nil {
		return false, fmt.Errorf("Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to fast-forward. Output of the fetch command follows:\n\n%w", err)
	}
	return w.Ask(ctx, "show-ref") != before, nil
}

func (w *work) updateSubmodules(ctx context.Context, wanted bool, note string) error {
	if !wanted {
		return nil
	}
	return w.do(ctx, note, "submodule", "update", "--init", "--recursive")
}
