// Package git holds the functions that run git.
package git

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state/gitclient"
)

// Functions returns the git family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("git.version", "Return git's version.", version),
		job.Query("git.current_branch", "Return the branch that is checked out.", asking(text, "rev-parse", "--abbrev-ref", "HEAD")),
		job.Query("git.list_branches", "List the local branches.", asking(lines, "for-each-ref", "--format=%(refname:short)", "refs/heads/")),
		job.Query("git.list_tags", "List the tags.", asking(lines, "for-each-ref", "--format=%(refname:short)", "refs/tags/")),
		job.Query("git.remotes", "Return the URLs of each remote.", asking(remotes, "remote", "--verbose")),
		job.Query("git.status", "Return the changed and untracked files.", asking(status, "--no-optional-locks", "status", "-z", "--porcelain", "--no-renames")),
		job.Query("git.revision", "Return the id of a commit.", revision),
		job.Query("git.describe", "Describe a commit by the nearest tag.", describe),
		job.Query("git.config_get", "Return a key's value.", configGet),
		job.Define("git.config_set", "Set a key, and return its values.", configSet),
		job.Define("git.remote_refs", "Return the id of each reference of a repository.", remoteRefs),
		job.Define("git.clone", "Clone a repository.", clone),
		job.Define("git.init", "Make an empty repository.", initialise),
		job.Define("git.commit", "Commit what is staged.", commit),
		passing("add"), passing("branch"), passing("checkout"), passing("diff"), passing("merge"), passing("pull"), passing("push"),
		passing("rebase"), passing("reset"), passing("rev-parse"), passing("rm"), passing("stash"), passing("submodule"), passing("tag"), passing("fetch"),
	}
}

type repoArgs struct {
	Cwd string `arg:"cwd,required" doc:"The checkout."`
	gitclient.Local
}

func asking(read func(output string) value.Value, words ...string) func(context.Context, *job.Env, repoArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a repoArgs) (value.Value, error) {
		output, err := a.In(env, a.Cwd).Run(ctx, words...)
		return read(output), err
	}
}

func text(output string) value.Value  { return output }
func lines(output string) value.Value { return value.ListFrom(strings.Fields(output)) }

func remotes(output string) value.Value {
	all := &value.Dict{}
	for line := range strings.Lines(output) {
		name, rest, _ := strings.Cut(line, "\t")
		if cut := strings.LastIndex(rest, " ("); cut >= 0 {
			urls := cmp.Or(all.Dict(name), &value.Dict{})
			urls.Set(strings.Trim(rest[cut:], " ()\n"), web.Redact(rest[:cut]))
			all.Set(name, urls)
		}
	}
	return all
}

func status(output string) value.Value {
	all := &value.Dict{}
	for record := range strings.SplitSeq(output, "\x00") {
		if len(record) > 3 {
			code := strings.TrimSpace(record[:2])
			kind := cmp.Or(map[string]string{"M": "modified", "D": "deleted", "A": "new", "??": "untracked"}[code], code)
			all.Set(kind, value.ListFrom(append(value.Strings(all.Get(kind)), record[3:])))
		}
	}
	return all
}

func version(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	output, err := gitclient.Local{}.In(env, "").Run(ctx, "--version")
	return strings.TrimPrefix(output, "git version "), err
}

type revArgs struct {
	repoArgs
	Rev   string `arg:"rev" default:"HEAD" doc:"The commit."`
	Short bool   `arg:"short" doc:"Shorten the id."`
}

func revision(ctx context.Context, env *job.Env, a revArgs) (value.Value, error) {
	form := "--verify"
	if a.Short {
		form = "--short"
	}
	return a.In(env, a.Cwd).Run(ctx, "rev-parse", form, "--end-of-options", a.Rev)
}

func describe(ctx context.Context, env *job.Env, a revArgs) (value.Value, error) {
	return a.In(env, a.Cwd).Run(ctx, "describe", "--always", "--", a.Rev)
}

type configArgs struct {
	Key    string `arg:"key,required" doc:"The key."`
	Global bool   `arg:"global,keyword" doc:"Use the user's configuration, in place of a repository's."`
	gitclient.Local
}

func (a configArgs) open(env *job.Env, cwd string) (gitclient.Repo, error) {
	if a.Global == (cwd != "") {
		return gitclient.Repo{}, errors.New("Give either 'cwd' or global=True")
	}
	return a.In(env, cwd), nil
}

type getArgs struct {
	configArgs
	Cwd string `arg:"cwd" doc:"The checkout."`
	All bool   `arg:"all,keyword" doc:"Return a list of every value."`
}

func configGet(ctx context.Context, env *job.Env, a getArgs) (value.Value, error) {
	repo, err := a.open(env, a.Cwd)
	if err != nil {
		return nil, err
	}
	switch values := repo.Values(ctx, a.Key); {
	case len(values) == 0:
		return nil, nil
	case a.All:
		return value.ListFrom(values), nil
	default:
		return values[len(values)-1], nil
	}
}

type setArgs struct {
	configArgs
	Values []string `arg:"value|multivar,required" doc:"Its value, or several."`
	Cwd    string   `arg:"cwd,keyword" doc:"The checkout."`
}

func configSet(ctx context.Context, env *job.Env, a setArgs) (value.Value, error) {
	repo, err := a.open(env, a.Cwd)
	if err == nil {
		err = repo.SetValues(ctx, a.Key, a.Values)
	}
	return value.ListFrom(a.Values), err
}

type refsArgs struct {
	URL   string `arg:"url,required" doc:"The repository."`
	Heads bool   `arg:"heads" doc:"List branches."`
	Tags  bool   `arg:"tags" doc:"List tags."`
	gitclient.Access
}

func remoteRefs(ctx context.Context, env *job.Env, a refsArgs) (value.Value, error) {
	repo, err := a.Open(ctx, env, "", a.URL)
	if err != nil {
		return nil, err
	}
	return repo.Refs(ctx, a.URL, slices.Concat(flag(a.Heads, "--heads"), flag(a.Tags, "--tags"))...)
}

func flag(wanted bool, word string) []string {
	if wanted {
		return []string{word}
	}
	return nil
}

// options are more words for git, as a command line or a list.
type options []string

func (o *options) UnmarshalArg(v value.Value) (err error) {
	if line, ok := v.(string); ok {
		*o, err = process.Split(line)
	} else {
		*o = value.Strings(v)
	}
	return err
}

type cloneArgs struct {
	Cwd  string  `arg:"cwd,required" doc:"The folder of the clone, or its parent if name is given."`
	URL  string  `arg:"url,required" doc:"The repository."`
	Name string  `arg:"name" doc:"The clone's name within cwd."`
	Opts options `arg:"opts" doc:"More options for git."`
	gitclient.Access
}

func clone(ctx context.Context, env *job.Env, a cloneArgs) (value.Value, error) {
	repo, err := a.Open(ctx, env, "", a.URL)
	if err == nil {
		_, err = repo.Exec(ctx, slices.Concat([]string{"clone"}, a.Opts, []string{"--", a.URL, filepath.Join(a.Cwd, a.Name)})...)
	}
	return true, err
}

type initArgs struct {
	repoArgs
	Bare bool    `arg:"bare" doc:"Make a repository without a checkout."`
	Opts options `arg:"opts,keyword" doc:"More options for git."`
}

func initialise(ctx context.Context, env *job.Env, a initArgs) (value.Value, error) {
	return a.In(env, "").Run(ctx, slices.Concat([]string{"init"}, flag(a.Bare, "--bare"), a.Opts, []string{"--", a.Cwd})...)
}

type commitArgs struct {
	repoArgs
	Message  string   `arg:"message,required" doc:"The commit's message."`
	Opts     options  `arg:"opts" doc:"More options for git."`
	Filename []string `arg:"filename,keyword" doc:"The only files to commit."`
}

func commit(ctx context.Context, env *job.Env, a commitArgs) (value.Value, error) {
	return a.In(env, a.Cwd).Run(ctx, slices.Concat([]string{"commit", "-m", a.Message}, a.Opts, []string{"--"}, a.Filename)...)
}

type passArgs struct {
	Cwd      string  `arg:"cwd,required" doc:"The checkout."`
	Operand  string  `arg:"rev|name|filename|remote|action|command|item1" doc:"What the git command works on."`
	Operand2 string  `arg:"ref|item2" doc:"A second operand."`
	Opts     options `arg:"opts,keyword" doc:"More options for git."`
	Force    bool    `arg:"force,keyword" doc:"Pass --force."`
	gitclient.Access
}

// passing returns the function that runs one of git's commands and returns its output.
func passing(name string) job.Function {
	return job.Define("git."+strings.ReplaceAll(name, "-", "_"), "Run git "+name+", and return its output.", func(ctx context.Context, env *job.Env, a passArgs) (value.Value, error) {
		var origin string
		if a.HTTPSUser != "" {
			origin = a.In(env, a.Cwd).Ask(ctx, "ls-remote", "--get-url")
		}
		repo, err := a.Open(ctx, env, a.Cwd, origin)
		if err != nil {
			return nil, err
		}
		first, second := slices.Concat(flag(a.Force, "--force"), a.Opts), slices.Concat(flag(a.Operand != "", a.Operand), flag(a.Operand2 != "", a.Operand2))
		if name == "stash" || name == "submodule" { // their operand is a command, which its options follow
			first, second = second, first
		}
		return repo.Run(ctx, slices.Concat([]string{name}, first, second)...)
	})
}
