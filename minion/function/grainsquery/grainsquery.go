// Package grainsquery holds the grains functions that only read.
package grainsquery

import (
	"context"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/lookup"
	"natron/internal/value"
)

// Functions returns the family.
func Functions() []job.Function {
	getter := job.Query("grains.get", "Returns a grain, also a nested one.", get)
	return []job.Function{
		getter, getter.Alias("grains.fetch"),
		job.Query("grains.item", "Returns some grains as a dict.", item),
		job.Query("grains.items", "Returns every grain.", items),
		job.Query("grains.ls", "Returns the names of the grains.", names),
		job.Query("grains.has_value", "Says whether a grain exists.", has),
		job.Query("grains.equals", "Says whether a grain has a value, compared as text.", equals),
		job.Query("grains.filter_by", "Picks an entry of a table by a grain.", filterBy),
	}
}

type keyArgs struct {
	Key string `arg:"key,required" doc:"The grain, with colons between its levels."`
}

type traversal struct {
	Default   args.Optional `arg:"default" doc:"The result for a grain that does not exist."`
	Delimiter string        `arg:"delimiter" default:":" doc:"What separates the levels."`
}

func (t traversal) find(env *job.Env, key string) value.Value {
	if found, ok := value.Traverse(env.Grains, key, t.Delimiter); ok {
		return found
	}
	return t.Default.Or("")
}

type getArgs struct {
	keyArgs
	traversal
	_ args.Ignored `arg:"ordered"`
}

func get(_ context.Context, env *job.Env, a getArgs) (value.Value, error) {
	return a.find(env, a.Key), nil
}

type sanitizing struct {
	Sanitize bool `arg:"sanitize" doc:"Hides the names and the serial number that identify the machine."`
}

func (s sanitizing) apply(grains *value.Dict) *value.Dict {
	if !s.Sanitize {
		return grains
	}
	const host, domain = "MINION", "DOMAINNAME"
	serial := grains.Text("serialnumber")
	kept := len(serial) * 3 / 4
	replacements := value.DictOf("serialnumber", serial[:kept]+strings.Repeat("X", len(serial)-kept),
		"domain", domain, "fqdn", host+"."+domain, "id", host+"."+domain, "host", host, "localhost", host, "nodename", host)
	for name, replacement := range replacements.Named() {
		if grains.Has(name) {
			grains.Set(name, replacement)
		}
	}
	return grains
}

type itemArgs struct {
	Keys []string `arg:",rest"`
	traversal
	sanitizing
}

func item(_ context.Context, env *job.Env, a itemArgs) (value.Value, error) {
	found := value.NewDict(len(a.Keys))
	for _, key := range a.Keys {
		found.Set(key, a.find(env, key))
	}
	return a.apply(found), nil
}

func items(_ context.Context, env *job.Env, a sanitizing) (value.Value, error) {
	return a.apply(env.Grains.Copy()), nil
}

func names(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return value.ListOf(env.Grains.SortedKeys()...), nil
}

func has(_ context.Context, env *job.Env, a keyArgs) (value.Value, error) {
	_, ok := value.Traverse(env.Grains, a.Key, ":")
	return ok, nil
}

type equalsArgs struct {
	keyArgs
	Value value.Value `arg:"value,required" doc:"The value to compare it with."`
}

func equals(_ context.Context, env *job.Env, a equalsArgs) (value.Value, error) {
	return value.Str(a.Value) == value.Str(traversal{Delimiter: ":"}.find(env, a.Key)), nil
}

type filterArgs struct {
	Table *value.Dict `arg:"lookup_dict,required" doc:"Entries by the grain's value, which may be a glob."`
	Grain string      `arg:"grain" default:"os_family" doc:"The grain."`
	lookup.Options
}

func filterBy(_ context.Context, env *job.Env, a filterArgs) (value.Value, error) {
	return lookup.FilterBy(a.Table, env.Grains, a.Grain, a.Options)
}
