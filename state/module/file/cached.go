package file

import (
	"cmp"
	"context"
	"os"
	"strings"

	"natron/internal/system/files"
	"natron/internal/value"
	"natron/internal/web"
	"natron/state"
	"natron/state/source"
)

type notCachedArgs struct {
	Name    string `arg:"name,required" doc:"The source's URL or path."`
	Saltenv string `arg:"saltenv" doc:"The environment of a salt:// URL."`
}

type cachedArgs struct {
	notCachedArgs
	source.Options
}

func cached(ctx context.Context, env state.Env, a cachedArgs) (state.Plan, error) {
	jobEnv := source.WithSaltenv(env.Env, a.Saltenv)
	content, err := source.Find(ctx, jobEnv, a.Name, a.Options, "")
	if err != nil {
		return state.Plan{}, err
	}
	if !content.Served() && !source.IsRemote(a.Name) {
		path, err := content.Local(ctx)
		if content.Sum.Hex != "" {
			return state.Unchanged("File %s is present on the minion and has hash %s", path, content.Sum.Hex), err
		}
		return state.Unchanged("File %s is present on the minion", path), err
	}
	path, hashType := source.CachePath(jobEnv, a.Name), cmp.Or(content.Sum.Type, "sha256")
	var old value.Value
	if sum, err := source.FileSum(jobEnv, path, hashType); err == nil && sum == content.Sum {
		return state.Unchanged("File is already cached to %s with hash %s", path, sum.Hex), nil
	} else if err == nil {
		old = sum.Hex
	}
	change := func(sum string) *value.Dict { return value.DictOf("hash", value.DictOf("old", old, "new", sum)) }
	return state.Plan{Preview: state.Would(change(content.Sum.Hex), "File would be cached to %s", path), Apply: func(ctx context.Context) (state.Result, error) {
		if _, err := content.Local(ctx); err != nil {
			return state.Result{}, err
		}
		sum, err := source.FileSum(jobEnv, path, hashType)
		if old == sum.Hex {
			return state.Done(nil, "File is cached to %s", path), err
		}
		return state.Done(change(sum.Hex), "File is cached to %s", path), err
	}}, nil
}

func notCached(_ context.Context, env state.Env, a notCachedArgs) (state.Plan, error) {
	path := source.CachePath(source.WithSaltenv(env.Env, a.Saltenv), a.Name)
	if !source.IsRemote(a.Name) && !strings.HasPrefix(a.Name, "salt://") {
		return state.Unchanged("File %s is a local path, no action taken", path), nil
	}
	if !files.IsFile(path) {
		return state.Unchanged("%s is not cached", web.Redact(a.Name)), nil
	}
	changes := value.DictOf("deleted", true)
	return state.Change(state.Would(changes, "%s would be deleted", path), state.Done(changes, "%s was deleted", path),
		func(context.Context) error { return os.Remove(path) }), nil
}
