package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state/gitclient"
)

func configuring() []job.Function {
	matching := job.Query("git.config_get_regexp", "Return the values of the keys that a regular expression matches.", in(configMatching)).Ordered("key", "value_regex", "cwd", "user")
	return []job.Function{
		job.Query("git.config_get", "Return a key's value.", in(configGet)).Ordered("key", "cwd", "user"),
		matching, matching.Alias("git.config_get_regex"),
		job.Define("git.config_set", "Set a key, and return its values.", in(configSet)).Ordered("key", "value", "multivar", "cwd", "user"),
		job.Define("git.config_unset", "Remove a key.", in(configUnset)).Ordered("key", "value_regex", "cwd", "user"),
		job.Query("git.remotes", "Return the URLs of each remote.", in(func(ctx context.Context, repo gitclient.Repo, a remotesArgs) (value.Value, error) {
			return a.list(ctx, repo)
		})).Ordered("cwd", "user"),
		job.Query("git.remote_get", "Return a remote's URLs.", in(remoteGet)).Ordered("cwd", "remote", "user"),
		job.Define("git.remote_set", "Add a remote or change its URLs, and return them.", in(remoteSet)).Ordered("cwd", "url", "remote", "user"),
	}
}

type configArgs struct {
	Key    string `arg:"key,required" doc:"The key."`
	Cwd    string `arg:"cwd" doc:"The checkout."`
	Global bool   `arg:"global" doc:"Use the user's configuration, in place of a repository's."`
	gitclient.Local
}

func (a configArgs) open(_ context.Context, env *job.Env) (gitclient.Repo, error) {
	if a.Global {
		return a.In(env, ""), nil
	} else if a.Cwd == "" {
		return gitclient.Repo{}, errors.New("'cwd' argument required unless global=True")
	}
	return a.In(env, a.Cwd), nil
}

func configGet(ctx context.Context, repo gitclient.Repo, a struct {
	configArgs
	All bool `arg:"all" doc:"Return a list of every value."`
}) (value.Value, error) {
	switch values := repo.Values(ctx, a.Key); {
	case len(values) == 0:
		return nil, nil
	case a.All:
		return value.ListFrom(values), nil
	default:
		return values[len(values)-1], nil
	}
}

type matchArgs struct {
	configArgs
	ValueRegex string `arg:"value_regex" doc:"A regular expression for the values."`
}

func configMatching(ctx context.Context, repo gitclient.Repo, a matchArgs) (value.Value, error) {
	return repo.Config(ctx, a.Key, a.ValueRegex)
}

func configSet(ctx context.Context, repo gitclient.Repo, a struct {
	configArgs
	Value    *string        `arg:"value" doc:"Its value."`
	Multivar args.CommaList `arg:"multivar" doc:"Its several values."`
	Add      bool           `arg:"add" doc:"Keep the values that it has."`
}) (value.Value, error) {
	values := []string(a.Multivar)
	if (a.Value == nil) == (values == nil) {
		return nil, errors.New("Only one of 'value' and 'multivar' is permitted, and one is needed")
	} else if a.Value != nil {
		values = []string{*a.Value}
	}
	if a.Add {
		values = append(repo.Values(ctx, a.Key), values...)
	}
	return value.ListFrom(values), repo.SetValues(ctx, a.Key, values)
}

func configUnset(ctx context.Context, repo gitclient.Repo, a struct {
	matchArgs
	All bool `arg:"all" doc:"Allow the removal of several values."`
}) (value.Value, error) {
	const noSingleValue = 5
	action := "--unset"
	if a.All {
		action = "--unset-all"
	}
	result, err := repo.Exec(ctx, "config", repo.ConfigScope(), action, "--", a.Key, a.ValueRegex)
	if result.Code == noSingleValue {
		err = fmt.Errorf("Key '%s' does not exist, or has several values", a.Key)
	}
	return true, err
}

type remotesArgs struct {
	repoArgs
	Redact bool `arg:"redact_auth" default:"true" doc:"False shows the passwords in URLs."`
}

func (a remotesArgs) list(ctx context.Context, repo gitclient.Repo) (*value.Dict, error) {
	listing, err := repo.Run(ctx, "remote", "--verbose")
	all := &value.Dict{}
	for line := range strings.Lines(listing) {
		name, rest, _ := strings.Cut(line, "\t")
		if cut := strings.LastIndex(rest, " ("); cut >= 0 {
			url := rest[:cut]
			if a.Redact {
				url = web.Redact(url)
			}
			value.MergeInto(all, value.DictOf(name, value.DictOf(strings.Trim(rest[cut:], " ()\n"), url)), false)
		}
	}
	return all, err
}

type remoteArgs struct {
	remotesArgs
	Remote string `arg:"remote" default:"origin" doc:"The remote's name."`
}

func remoteGet(ctx context.Context, repo gitclient.Repo, a remoteArgs) (value.Value, error) {
	all, err := a.list(ctx, repo)
	if err == nil && !all.Has(a.Remote) {
		err = fmt.Errorf("Remote '%s' not present in git checkout located at %s", a.Remote, a.Cwd)
	}
	return all.Get(a.Remote), err
}

func remoteSet(ctx context.Context, repo gitclient.Repo, a struct {
	remoteArgs
	URL     string           `arg:"url,required" doc:"The repository."`
	PushURL string           `arg:"push_url" doc:"Another one to push to."`
	_       args.Unsupported `arg:"https_user|https_pass|push_https_user|push_https_pass"`
}) (value.Value, error) {
	verb, pushKey := "add", "remote."+a.Remote+".pushurl"
	if len(repo.Values(ctx, "remote."+a.Remote+".url")) > 0 {
		verb = "set-url"
	}
	_, err := repo.Exec(ctx, "remote", verb, "--", a.Remote, a.URL)
	if err == nil && a.PushURL != "" {
		err = repo.SetValues(ctx, pushKey, []string{a.PushURL})
	} else if err == nil && len(repo.Values(ctx, pushKey)) > 0 {
		_, err = repo.Exec(ctx, "config", "--unset-all", pushKey)
	}
	if err != nil {
		return nil, err
	}
	return remoteGet(ctx, repo, a.remoteArgs)
}
