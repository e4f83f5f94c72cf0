// Package pkgrepo has the pkg functions for repositories.
package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/repos"
	"natron/internal/value"
	"natron/state/source"
)

// Functions returns the pkg functions for repositories.
func Functions() []job.Function {
	return []job.Function{
		job.Query("pkg.list_repos", "Describes every repository.", with(func(_ context.Context, all repos.Repositories, _ repos.Folders) (value.Value, error) {
			return all.List(), nil
		})),
		job.Query("pkg.get_repo", "Describes a repository, or returns an empty dict.", with(func(_ context.Context, all repos.Repositories, a repoArgs) (value.Value, error) {
			return all.Get(repos.Spec{Name: a.Repo})
		})),
		job.Define("pkg.mod_repo", "Adds or updates a repository.", with(modify)),
		job.Define("pkg.del_repo", "Removes a repository.", with(remove)),
		job.Query("pkg.get_repo_keys", "Describes apt's signing keys.", listKeys),
		job.Define("pkg.add_repo_key", "Has apt trust a signing key.", addKey).Ordered("path", "text", "keyserver", "keyid"),
		job.Define("pkg.del_repo_key", "Removes a key that pkg.add_repo_key or pkgrepo.managed had apt trust.", removeKey),
	}
}

type repoArgs struct {
	Repo string `arg:"repo,required" doc:"A line of sources.list (apt), or the repository's id (dnf)."`
	repos.Folders
	_ args.Ignored `arg:"refresh|saltenv,keyword"`
}

func with[T interface{ Where() repos.Folders }](run func(context.Context, repos.Repositories, T) (value.Value, error)) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		all, err := repos.Load(env, source.Fetcher(env), a.Where())
		if err != nil {
			return nil, err
		}
		return run(ctx, all, a)
	}
}

func modify(ctx context.Context, all repos.Repositories, spec repos.Spec) (value.Value, error) {
	if spec.Settings.Has("test") {
		return nil, errors.New("pkg.mod_repo has no dry run")
	}
	edit, err := all.Set(spec)
	if err != nil {
		return nil, err
	}
	details, err := all.Get(spec)
	return value.DictOf(spec.Name, details), errors.Join(err, edit.Apply(ctx))
}

func remove(ctx context.Context, all repos.Repositories, a repoArgs) (value.Value, error) {
	edit, err := all.Remove(repos.Spec{Name: a.Repo})
	if err != nil {
		return nil, err
	}
	if edit.Changes.Len() == 0 {
		return nil, fmt.Errorf("Repo %s doesn't exist", a.Repo)
	}
	return fmt.Sprintf("Repo '%s' has been removed.", a.Repo), edit.Apply(ctx)
}

type keyringArgs struct {
	Folder string       `arg:"keydir,keyword" default:"/etc/apt/keyrings" doc:"The folder of the keyrings that repositories name."`
	_      args.Ignored `arg:"aptkey,keyword"`
}

func listKeys(_ context.Context, _ *job.Env, a keyringArgs) (value.Value, error) {
	return repos.TrustedKeys(a.Folder), nil
}

func addKey(ctx context.Context, env *job.Env, a struct {
	repos.Key
	keyringArgs
	File    string `arg:"keyfile" doc:"The keyring within keydir; without it, the key is trusted for every repository."`
	Saltenv string `arg:"saltenv" doc:"The environment of a salt:// URL."`
}) (value.Value, error) {
	if a.File != "" {
		a.File = filepath.Join(a.Folder, a.File)
	}
	return true, a.Trust(ctx, env, source.Fetcher(source.WithSaltenv(env, a.Saltenv)), a.File)
}

func removeKey(_ context.Context, _ *job.Env, a struct {
	ID string `arg:"keyid,keyword" doc:"The key's id or fingerprint."`
}) (value.Value, error) {
	keyrings := repos.OwnKeyrings([]string{a.ID})
	if len(keyrings) == 0 {
		return nil, fmt.Errorf("Natron added no key '%s'", a.ID)
	}
	return a.ID, files.RemoveAll(keyrings[0])
}
