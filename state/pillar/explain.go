package pillar

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
)

// layer is the data of one file or source, as it was before any merge.
type layer struct {
	data    *value.Dict
	keys    []string // where an include put it
	saltenv string
	locate  func(path ...value.Value) renderer.Position
}

func (c *compiler) addLayer(l layer, keys []string) {
	l.keys = keys
	c.layers = append(c.layers, l)
}

// Explain compiles a pillar as Compile does, and returns the value at key with the places that set
// it and those that it overrode. Only an operator may see the answer.
func Explain(ctx context.Context, env *job.Env, pillarenv, key, delimiter string) (*value.Dict, error) {
	c := newCompiler(env, pillarenv)
	data, err := c.compile(ctx)
	if err != nil {
		return nil, err
	}
	final, present := value.Traverse(data, key, delimiter)
	setBy, overridden := value.ListOf(), value.ListOf()
	for _, l := range slices.Backward(c.layers) {
		own, ok := value.Traverse(nest(l.data, l.keys), key, delimiter)
		switch {
		case !ok:
		case present && (len(setBy.Items) == 0 || c.contributes(own, final)):
			setBy.Append(l.describe(strings.Split(key, delimiter), own))
		default:
			overridden.Append(l.describe(strings.Split(key, delimiter), own))
		}
	}
	if !present && len(overridden.Items) == 0 {
		return nil, fmt.Errorf("Pillar key not found: %s", key)
	}
	return value.DictOf("value", final, "set_by", setBy, "overrides", overridden), nil
}

// contributes reports whether a weaker layer's keys or items are still part of the final value.
func (c *compiler) contributes(own, final value.Value) bool {
	if d, ok := own.(*value.Dict); ok {
		merged, ok := final.(*value.Dict)
		return ok && !c.shallow && !slices.ContainsFunc(d.Keys(), func(key value.Value) bool {
			_, kept := merged.Lookup(key)
			return !kept
		})
	}
	items, _ := value.Items(own)
	merged, _ := value.Items(final)
	return len(items) > 0 && len(items) < len(merged) && !slices.ContainsFunc(items, func(item value.Value) bool {
		return !slices.ContainsFunc(merged, func(kept value.Value) bool { return value.Equal(item, kept) })
	})
}

func (l layer) describe(parts []string, own value.Value) *value.Dict {
	var path []value.Value
	for _, part := range parts[min(len(l.keys), len(parts)):] {
		if index, err := strconv.Atoi(part); err == nil {
			path = append(path, index)
		} else {
			path = append(path, part)
		}
	}
	described := value.DictOf("source", l.locate(path...).String(), "value", own)
	if l.saltenv != "" {
		described.Set("pillarenv", l.saltenv)
	}
	return described
}
