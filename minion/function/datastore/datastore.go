// Package datastore holds the data functions, which keep values on the minion from one job to the next.
package datastore

import (
	"context"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion/function/saved"
)

// Functions returns the family data, and match.data.
func Functions() []job.Function {
	items := reading("data.items", "Returns the minion's data store.", func(store *value.Dict, _ job.NoArgs) value.Value { return store })
	return []job.Function{
		items, items.Alias("data.load"),
		reading("data.get", "Returns the value of a key in the data store, or those of a list of keys.", get),
		reading("data.keys", "Lists the keys of the data store.", func(store *value.Dict, _ job.NoArgs) value.Value { return &value.List{Items: store.Keys()} }),
		reading("data.values", "Lists the values of the data store.", values),
		reading("data.has_key", "Reports whether the data store has a key.", func(store *value.Dict, a keyArgs) value.Value { return store.Has(a.Key) }),
		reading("match.data", "Says whether the minion's data store matches a target.", matches),
		changing("data.update", "Sets a key in the data store.", update),
		changing("data.cas", "Sets a key in the data store if it still has an earlier value.", compareAndSet),
		changing("data.pop", "Removes a key from the data store, and returns its value.", pop),
		changing("data.dump", "Replaces the data store.", replace),
		changing("data.clear", "Empties the data store.", func(store *value.Dict, _ job.NoArgs) value.Value { return replace(store, replaceArgs{}) }),
	}
}

func reading[T any](name, doc string, read func(*value.Dict, T) value.Value) job.Function {
	return job.Query(name, doc, func(_ context.Context, env *job.Env, a T) (value.Value, error) {
		store, err := saved.At(env, "data").Load()
		if err != nil {
			return nil, err
		}
		return read(store, a), nil
	})
}

func changing[T any](name, doc string, edit func(*value.Dict, T) value.Value) job.Function {
	return job.Define(name, doc, func(_ context.Context, env *job.Env, a T) (result value.Value, err error) {
		err = saved.At(env, "data").Change(func(store *value.Dict) { result = edit(store, a) })
		return result, err
	})
}

type keyArgs struct {
	Key string `arg:"key,required" doc:"The key."`
}

type getArgs struct {
	Key     value.Value `arg:"key,required" doc:"The key, or a list of keys."`
	Default value.Value `arg:"default" doc:"The value of a key that is not there."`
}

func get(store *value.Dict, a getArgs) value.Value {
	found := &value.List{}
	for _, key := range value.Strings(a.Key) {
		if held, ok := store.Find(key); ok {
			found.Append(held)
		} else if a.Default != nil {
			found.Append(a.Default)
		}
	}
	if _, several := a.Key.(*value.List); several {
		return found
	} else if len(found.Items) == 0 {
		return nil
	}
	return found.Items[0]
}

func values(store *value.Dict, _ job.NoArgs) value.Value {
	all := &value.List{}
	for _, held := range store.All() {
		all.Append(held)
	}
	return all
}

type targetArgs struct {
	Target string `arg:"tgt,required" doc:"A key, a colon and a glob."`
}

func matches(store *value.Dict, a targetArgs) value.Value {
	key, pattern, _ := strings.Cut(a.Target, ":")
	switch held := store.Get(key).(type) {
	case nil:
		return false
	case *value.Dict:
		return held.Has(pattern)
	case *value.List:
		return slices.ContainsFunc(value.Strings(held), func(item string) bool { return glob.Match(strings.ToLower(pattern), strings.ToLower(item)) })
	default:
		return glob.Match(pattern, value.Str(held))
	}
}

type updateArgs struct {
	keyArgs
	Value value.Value `arg:"value,required" doc:"Its new value."`
}

func update(store *value.Dict, a updateArgs) value.Value {
	store.Set(a.Key, a.Value)
	return true
}

type swapArgs struct {
	updateArgs
	Old value.Value `arg:"old_value,required" doc:"The value that it must have now."`
}

func compareAndSet(store *value.Dict, a swapArgs) value.Value {
	if held, ok := store.Find(a.Key); !ok || !value.Equal(held, a.Old) {
		return false
	}
	return update(store, a.updateArgs)
}

type popArgs struct {
	keyArgs
	Default value.Value `arg:"default" doc:"The result if there is no such key."`
}

func pop(store *value.Dict, a popArgs) value.Value {
	if held, ok := store.Delete(a.Key); ok {
		return held
	}
	return a.Default
}

type replaceArgs struct {
	Data *value.Dict `arg:"new_data,required" doc:"The new keys and values."`
}

func replace(store *value.Dict, a replaceArgs) value.Value {
	store.Clear()
	for key, held := range a.Data.Named() {
		store.Set(key, held)
	}
	return true
}
