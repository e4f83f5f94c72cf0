// Package grainsfile is the grains.* functions that change the grains file.
package grainsfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/minion/grains"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("grains.setval", "Sets a top-level grain.", setValue),
		job.Define("grains.setvals", "Sets several top-level grains.", setValues),
		job.Define("grains.set", "Sets a grain, also a nested one.", set),
		job.Define("grains.append", "Adds a value to a grain that is a list.", appendValue),
		job.Define("grains.remove", "Takes a value out of a grain that is a list.", remove).Ordered("key", "val", "delimiter"),
		job.Define("grains.delval", "Sets a grain to None, or deletes it.", deleteValue),
		job.Define("grains.delkey", "Deletes a grain.", deleteKey),
	}
}

type storing struct {
	Destructive   bool `arg:"destructive" doc:"Whether a value of None deletes the grain."`
	RefreshPillar bool `arg:"refresh_pillar" default:"true" doc:"Whether to compile the pillar again afterwards."`
}

// fileLock keeps two jobs from losing each other's edit.
type fileLock struct{ sync.Mutex }

func store(ctx context.Context, env *job.Env, changes *value.Dict, how storing) (value.Value, error) {
	if err := rewrite(env, changes, how.Destructive); err != nil {
		return nil, err
	}
	if _, err := env.Host.RefreshGrains(ctx); err != nil {
		return nil, err
	}
	if how.RefreshPillar && env.Config.Text("__cli") != "salt-call" {
		if _, err := env.Host.RefreshPillar(ctx); err != nil {
			env.Log.Warn("the pillar does not compile with the new grains", "error", err)
		}
	}
	return changes, nil
}

func rewrite(env *job.Env, changes *value.Dict, destructive bool) error {
	lock := job.Slot[fileLock](env.Process)
	lock.Lock()
	defer lock.Unlock()
	path := grains.File(env.Config)
	stored, _, err := config.ReadDict(path)
	if err != nil {
		return err
	}
	for name, v := range changes.All() {
		for _, target := range []*value.Dict{stored, env.Grains} {
			if v == nil && destructive {
				target.Delete(name)
			} else {
				target.Put(name, value.Clone(v))
			}
		}
	}
	text, err := yaml.Dump(stored, yaml.DumpOptions{SortKeys: true})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	return files.WriteAtomic(path, []byte(text), mode)
}

func setValue(ctx context.Context, env *job.Env, a struct {
	Key   string      `arg:"key,required" doc:"The grain's name."`
	Value value.Value `arg:"val,required" doc:"Its value."`
	storing
}) (value.Value, error) {
	return store(ctx, env, value.DictOf(a.Key, a.Value), a.storing)
}

func setValues(ctx context.Context, env *job.Env, a struct {
	Grains *value.Dict `arg:"grains,required" doc:"The grains' values by name."`
	storing
}) (value.Value, error) {
	return store(ctx, env, a.Grains, a.storing)
}

type setArgs struct {
	Key         string        `arg:"key,required" doc:"The grain's path, such as site:floor."`
	Value       args.Optional `arg:"val" doc:"Its value."`
	Force       bool          `arg:"force" doc:"Whether to replace a dict or a list, or put one in a plain value's place."`
	Destructive bool          `arg:"destructive" doc:"Whether a value of None deletes the grain."`
	Delimiter   string        `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}

func isContainer(v value.Value) bool {
	_, isDict := v.(*value.Dict)
	_, isList := value.Items(v)
	return isDict || isList
}

func report(result bool, changes value.Value, format string, a ...any) value.Value {
	return value.DictOf("comment", fmt.Sprintf(format, a...), "changes", changes, "result", result)
}

func set(ctx context.Context, env *job.Env, a setArgs) (value.Value, error) {
	const useForce = " Use 'force=True' to overwrite."
	v := a.Value.Or("")
	old, exists := value.Traverse(env.Grains, a.Key, a.Delimiter)
	switch {
	case exists && value.Equal(old, v) && (v != nil || !a.Destructive):
		return report(true, &value.Dict{}, "Grain is already set"), nil
	case old != nil && !a.Force && isContainer(old):
		return report(false, &value.Dict{}, "The key '%s' exists but is a dict or a list."+useForce, a.Key), nil
	case old != nil && !a.Force && isContainer(v):
		return report(false, &value.Dict{}, "The key '%s' exists and the given value is a dict or a list."+useForce, a.Key), nil
	}
	changes, err := nest(env.Grains, a, v)
	if err != nil {
		return report(false, &value.Dict{}, "%v"+useForce, err), nil
	}
	stored, err := store(ctx, env, changes, storing{Destructive: a.Destructive, RefreshPillar: true})
	return report(true, stored, ""), err
}

// nest returns the top-level grain as it is with v at the end of the path.
func nest(current *value.Dict, a setArgs, v value.Value) (*value.Dict, error) {
	path := strings.Split(a.Key, a.Delimiter)
	for ; len(path) > 1; path = path[:len(path)-1] {
		key, last := strings.Join(path[:len(path)-1], a.Delimiter), path[len(path)-1]
		parent, exists := value.Traverse(current, key, a.Delimiter)
		switch parent := value.Clone(parent).(type) {
		case *value.Dict:
			if v == nil && a.Destructive {
				parent.Delete(last)
			} else {
				parent.Set(last, v)
			}
			v = parent
		case *value.List:
			v = setInList(parent, last, v)
		default:
			if exists && parent != last && !a.Force {
				return nil, fmt.Errorf("The key '%s' value is '%s', which is different from the provided key '%s'.", key, value.Str(parent), last)
			}
			v = value.DictOf(last, v)
		}
	}
	return value.DictOf(path[0], v), nil
}

func setInList(list *value.List, key string, v value.Value) *value.List {
	for i, item := range list.Items {
		if embedded, ok := item.(*value.Dict); ok && embedded.Has(key) {
			embedded.Set(key, v)
			return list
		} else if value.Equal(item, key) {
			list.Items[i] = value.DictOf(key, v)
			return list
		}
	}
	list.Append(value.DictOf(key, v))
	return list
}

type listArgs struct {
	Key       string      `arg:"key,required" doc:"The grain's path."`
	Value     value.Value `arg:"val,required" doc:"The value."`
	Convert   bool        `arg:"convert" doc:"Whether to make a list of a grain that is not one."`
	Delimiter string      `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}

// editList stores what edit makes of a list. If edit has an objection, that is the result.
func editList(ctx context.Context, env *job.Env, a listArgs, edit func(items []value.Value, at int) ([]value.Value, string)) (value.Value, error) {
	old, exists := value.Traverse(env.Grains, a.Key, a.Delimiter)
	items, isList := value.Items(old)
	if exists && !isList && !a.Convert {
		return fmt.Sprintf("The key %s is not a valid list", a.Key), nil
	} else if !isList && old != nil {
		items = []value.Value{old}
	}
	items, objection := edit(slices.Clone(items), slices.IndexFunc(items, func(item value.Value) bool { return value.Equal(item, a.Value) }))
	if objection != "" {
		return fmt.Sprintf("The val %s %s the list %s", value.Str(a.Value), objection, a.Key), nil
	}
	changes, err := nest(env.Grains, setArgs{Key: a.Key, Delimiter: a.Delimiter}, value.ListOf(items...))
	if err != nil {
		return nil, err
	}
	return store(ctx, env, changes, storing{RefreshPillar: true})
}

func appendValue(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	return editList(ctx, env, a, func(items []value.Value, at int) ([]value.Value, string) {
		if at >= 0 {
			return nil, "was already in"
		} else if several, ok := value.Items(a.Value); ok {
			return append(items, several...), ""
		}
		return append(items, a.Value), ""
	})
}

func remove(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	return editList(ctx, env, a, func(items []value.Value, at int) ([]value.Value, string) {
		if at < 0 {
			return nil, "was not in"
		}
		return slices.Delete(items, at, at+1), ""
	})
}

type deleteArgs struct {
	Key         string `arg:"key,required" doc:"The grain's path."`
	Destructive bool   `arg:"destructive" doc:"Whether to delete the key too."`
	Force       bool   `arg:"force" doc:"Whether to delete a dict or a list."`
}

func deleteValue(ctx context.Context, env *job.Env, a deleteArgs) (value.Value, error) {
	return set(ctx, env, setArgs{Key: a.Key, Value: args.Optional{Given: true}, Force: a.Force, Destructive: a.Destructive, Delimiter: ":"})
}

func deleteKey(ctx context.Context, env *job.Env, a struct {
	Key   string `arg:"key,required" doc:"The grain's path."`
	Force bool   `arg:"force" doc:"Whether to delete a dict or a list."`
}) (value.Value, error) {
	return deleteValue(ctx, env, deleteArgs{Key: a.Key, Destructive: true, Force: a.Force})
}
