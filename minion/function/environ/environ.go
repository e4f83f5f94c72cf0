// Package environ holds the functions that read and set a job's environment variables.
package environ

import (
	"context"
	"maps"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Functions returns the environ family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("environ.get", "Return an environment variable.", get),
		job.Query("environ.item", "Return some environment variables.", item),
		job.Query("environ.items", "Return every environment variable.", items),
		job.Query("environ.has_value", "Return whether a variable is set, to this value if one is given.", hasValue),
		job.Define("environ.setval", "Set a variable for the commands of this job.", setval),
		job.Define("environ.setenv", "Set several variables for the commands of this job.", setenv),
	}
}

type getArgs struct {
	Keys    []string      `arg:"key|keys,required" doc:"The variable's name."`
	Default args.Optional `arg:"default" doc:"What stands for a variable that is not set; empty text by default."`
}

func (a getArgs) lookup(env *job.Env) *value.Dict {
	found := &value.Dict{}
	for _, key := range a.Keys {
		found.Set(key, a.Default.Or(""))
		if text, ok := process.Getenv(env, key); ok {
			found.Set(key, text)
		}
	}
	return found
}

func get(_ context.Context, env *job.Env, a getArgs) (value.Value, error) {
	if len(a.Keys) != 1 {
		return false, nil
	}
	return a.lookup(env).Get(a.Keys[0]), nil
}

func item(_ context.Context, env *job.Env, a getArgs) (value.Value, error) { return a.lookup(env), nil }

func items(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return getArgs{Keys: slices.Sorted(maps.Keys(process.Environ(env)))}.lookup(env), nil
}

type hasArgs struct {
	Key   string  `arg:"key,required" doc:"The variable's name."`
	Value *string `arg:"value" doc:"The value that it must have."`
}

func hasValue(_ context.Context, env *job.Env, a hasArgs) (value.Value, error) {
	text, ok := process.Getenv(env, a.Key)
	return ok && (a.Value == nil || *a.Value == text), nil
}

type setvalArgs struct {
	Key         string       `arg:"key,required" doc:"The variable's name."`
	Value       value.Value  `arg:"val,required" doc:"Its text, or False."`
	FalseUnsets bool         `arg:"false_unsets" doc:"False unsets the variable, in place of emptying it."`
	_           args.Ignored `arg:"permanent"`
}

func setval(_ context.Context, env *job.Env, a setvalArgs) (value.Value, error) {
	update := process.Update{FalseUnsets: a.FalseUnsets}
	texts := update.Resolve(env, value.DictOf(a.Key, a.Value))
	update.Apply(env, texts)
	return texts.Get(a.Key), nil
}

type setenvArgs struct {
	Environ *value.Dict `arg:"environ,required" doc:"The variables, each with its text or False."`
	process.Update
}

func setenv(_ context.Context, env *job.Env, a setenvArgs) (value.Value, error) {
	texts := a.Resolve(env, a.Environ)
	a.Apply(env, texts)
	return texts, nil
}
