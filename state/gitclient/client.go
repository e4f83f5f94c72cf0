// Package gitclient runs the git command for the git states and functions.
package gitclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/argv"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state/command"
	"natron/state/source"
)

// Local are the arguments of whatever runs git.
type Local struct {
	User string       `arg:"user,keyword" doc:"The user to run git as."`
	_    args.Ignored `arg:"password|output_encoding|ignore_retcode,keyword"`
}

// Words are more words for git, as a command line or a list.
type Words []string

// UnmarshalArg implements args.Unmarshaler.
func (w *Words) UnmarshalArg(v value.Value) (err error) {
	if line, ok := v.(string); ok {
		*w, err = process.Split(line)
	} else {
		*w = value.Strings(v)
	}
	return err
}

// Layout are the arguments that shape a new repository.
type Layout struct {
	Template       string `arg:"template" doc:"A folder of templates for the new repository."`
	SeparateGitDir string `arg:"separate_git_dir" doc:"Where to keep the repository, apart from the checkout."`
	Shared         string `arg:"shared" doc:"Who may write to it, as for git init --shared."`
}

// Init returns the git command that makes such a repository, up to its folder.
func (l Layout) Init(bare bool) []string {
	return slices.Concat([]string{"init"}, argv.When(bare, "--bare"), argv.When(l.Template != "", "--template="+l.Template),
		argv.When(l.SeparateGitDir != "", "--separate-git-dir="+l.SeparateGitDir), argv.When(l.Shared != "", "--shared="+strings.ToLower(l.Shared)))
}

// Access are the arguments of whatever reaches another repository.
type Access struct {
	Local
	Identity  []string `arg:"identity,keyword" doc:"The path or salt:// URL of an SSH key, or a list of them."`
	HTTPSUser string   `arg:"https_user,keyword" doc:"The user for an HTTPS repository."`
	HTTPSPass string   `arg:"https_pass,keyword" doc:"The password for an HTTPS repository."`
	Saltenv   string   `arg:"saltenv,keyword" doc:"The environment of a salt:// identity."`
}

// Repo runs git in a folder, which need not be a repository yet.
type Repo struct {
	Dir     string
	Options []string // git's own, which come before the command
	env     *job.Env
	user    string
	vars    []string
}

// In returns a Repo for work that reaches no other repository.
func (l Local) In(env *job.Env, dir string) Repo {
	return Repo{Dir: dir, env: env, user: cmp.Or(l.User, env.RunAs), vars: []string{"GIT_TERMINAL_PROMPT=0"}}
}

// Open returns a Repo that can log in to a URL. The password reaches git through its environment,
// so that it is in neither the process list nor the repository's configuration.
func (a Access) Open(ctx context.Context, env *job.Env, dir, address string) (Repo, error) {
	repo := a.In(source.WithSaltenv(env, a.Saltenv), dir)
	if a.HTTPSUser != "" {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Scheme != "https" {
			return repo, errors.New("Basic Auth only supported for HTTPS")
		}
		login := base64.StdEncoding.EncodeToString([]byte(a.HTTPSUser + ":" + a.HTTPSPass))
		repo.vars = append(repo.vars, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.https://"+parsed.Host+"/.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+login)
	}
	ssh := "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o IdentitiesOnly=yes"
	for _, identity := range a.Identity {
		path, err := repo.keyFile(ctx, identity)
		if err != nil {
			return repo, err
		}
		ssh += " -i " + process.Quote(path)
	}
	if len(a.Identity) > 0 {
		repo.vars = append(repo.vars, ssh)
	}
	return repo, nil
}

func (r Repo) keyFile(ctx context.Context, identity string) (string, error) {
	if !strings.HasPrefix(identity, "salt://") {
		return accounts.Of(r.env).ExpandHome(ctx, identity), nil
	}
	key, err := source.Trusted(ctx, r.env, identity)
	if err != nil {
		return "", err
	}
	path, err := command.Options{RunAs: r.user}.Stage(ctx, r.env, key, "")
	if err == nil {
		r.env.Job.Defer(func() error { return os.Remove(path) })
	}
	return path, err
}

// Outside returns the Repo for commands that run in no repository.
func (r Repo) Outside() Repo {
	r.Dir = ""
	return r
}

// Exec runs git, and returns an error with git's own words if it fails.
func (r Repo) Exec(ctx context.Context, words ...string) (process.Result, error) {
	cmd := process.Command{Argv: slices.Concat([]string{"git"}, r.Options, words), Dir: r.Dir, User: r.user, Env: r.vars, Umask: r.env.Umask}
	result, err := cmd.Run(ctx, r.env)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("git %s failed: %s", words[0], strings.TrimSpace(cmp.Or(result.Stderr, result.Stdout)))
	}
	return result, err
}

// Run is Exec for its output.
func (r Repo) Run(ctx context.Context, words ...string) (string, error) {
	result, err := r.Exec(ctx, words...)
	return strings.TrimRight(result.Stdout, "\n"), err
}

// Ask returns git's output, or "" if it fails.
func (r Repo) Ask(ctx context.Context, words ...string) string {
	output, err := r.Run(ctx, words...)
	if err != nil {
		return ""
	}
	return output
}

// Commit returns the id of the commit that a name leads to, or "".
func (r Repo) Commit(ctx context.Context, name string) string {
	return r.Ask(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
}

// Branch returns the branch that is checked out, or "".
func (r Repo) Branch(ctx context.Context) string {
	return r.Ask(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
}

// IsAncestor reports whether one commit leads to another.
func (r Repo) IsAncestor(ctx context.Context, older, newer string) bool {
	_, err := r.Exec(ctx, "merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// Refs returns the id of each of a repository's references.
func (r Repo) Refs(ctx context.Context, address string, options ...string) (*value.Dict, error) {
	return r.MatchingRefs(ctx, address, "", options...)
}

// MatchingRefs is Refs for those that a pattern matches, or for all if that is "".
func (r Repo) MatchingRefs(ctx context.Context, address, pattern string, options ...string) (*value.Dict, error) {
	listing, err := r.Run(ctx, slices.Concat([]string{"ls-remote"}, options, []string{"--", address}, argv.When(pattern != "", pattern))...)
	refs := &value.Dict{}
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs.Set(fields[1], fields[0])
		}
	}
	return refs, err
}

// IsRepository reports whether the folder is the top of a repository, bare or not.
func (r Repo) IsRepository() bool {
	return files.Exists(r.Dir+"/.git") || files.IsFile(r.Dir+"/HEAD") && files.IsDir(r.Dir+"/objects")
}

// Config returns the values of the keys that a pattern matches. It reads the user's global
// configuration if the Repo has no folder.
func (r Repo) Config(ctx context.Context, keyPattern, valuePattern string) (*value.Dict, error) {
	result, err := r.Exec(ctx, "config", r.ConfigScope(), "--null", "--get-regexp", "--", keyPattern, valuePattern)
	found := &value.Dict{}
	for record := range strings.SplitSeq(strings.TrimSuffix(result.Stdout, "\x00"), "\x00") {
		if key, text, _ := strings.Cut(record, "\n"); key != "" {
			found.Set(key, value.ListFrom(append(value.Strings(found.Get(key)), text)))
		}
	}
	if result.Code == 1 { // no such key
		err = nil
	}
	return found, err
}

// ConfigScope returns the option that picks the configuration which Config reads.
func (r Repo) ConfigScope() string {
	if r.Dir == "" {
		return "--global"
	}
	return "--local"
}

// Values returns every value of a key.
func (r Repo) Values(ctx context.Context, key string) []string {
	values := strings.Split(r.Ask(ctx, "config", r.ConfigScope(), "--null", "--get-all", "--", key), "\x00")
	return values[:len(values)-1]
}

// SetValues replaces every value of a key.
func (r Repo) SetValues(ctx context.Context, key string, values []string) error {
	action := "--replace-all"
	for _, text := range values {
		if _, err := r.Exec(ctx, "config", r.ConfigScope(), action, "--", key, text); err != nil {
			return err
		}
		action = "--add"
	}
	return nil
}
