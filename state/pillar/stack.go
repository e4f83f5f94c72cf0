package pillar

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/renderer/jinja/python"
)

// stack is one reading of the stack pillar: files that a templated list names, each of which sees
// the data so far and says how it merges.
type stack struct {
	*compiler
	pillar *value.Dict
	data   *value.Dict
}

func stackSource(ctx context.Context, c *compiler, call args.Call, soFar *value.Dict) (*value.Dict, error) {
	s := &stack{compiler: c, pillar: soFar.Clone(), data: &value.Dict{}}
	lists, err := s.lists(call)
	for _, list := range lists {
		if err == nil {
			err = s.readList(ctx, list)
		}
	}
	return s.data, err
}

// lists returns the configuration files: those given, and those that "grains:key" and the like choose.
func (s *stack) lists(call args.Call) ([]string, error) {
	lists := value.Strings(value.ListOf(call.Positional...))
	pillarenv := cmp.Or(s.pillarenv, "base")
	for selector := range call.Keywords.Named() {
		kind, path, _ := strings.Cut(selector, ":")
		data, known := map[string]*value.Dict{"pillar": s.pillar, "grains": s.env.Grains, "opts": s.env.Config.Values()}[kind]
		if !known {
			return nil, fmt.Errorf("'%s' does not start with pillar:, grains: or opts:", selector)
		}
		actual, _ := value.Traverse(data, path, ":")
		for wanted, files := range call.Keywords.Dict(selector).All() {
			if wanted == "__env__" && isPlainName(pillarenv) {
				wanted = pillarenv
			}
			for _, file := range value.Strings(files) {
				if value.Equal(wanted, actual) && (isPlainName(pillarenv) || !strings.Contains(file, "__env__")) {
					lists = append(lists, strings.ReplaceAll(file, "__env__", pillarenv))
				}
			}
		}
	}
	return lists, nil
}

func (s *stack) variables(list string) *value.Dict {
	return value.DictOf("stack", s.data, "pillar", s.pillar, "pillarenv", s.env.Config.Get("pillarenv"), "__stack__", value.DictOf("cfg_path", list, "traverse", python.Def("traverse(data, key, default?, delimiter?)", traverse).Bind(nil)))
}

func traverse(c python.Call) value.Value {
	if found, ok := value.Traverse(c.Arg("data"), value.Str(c.Arg("key")), value.Str(c.ArgOr("delimiter", ":"))); ok {
		return found
	}
	return c.ArgOr("default", nil)
}

func (s *stack) readList(ctx context.Context, list string) error {
	folder := filepath.Dir(list)
	document, err := s.renderIn(ctx, folder, list, "jinja", s.variables(list))
	if err != nil {
		return err
	}
	text, _ := document.Value.(string)
	patterns := strings.Split(text, "\n")
	if parsed, _ := yaml.Load([]byte(text)); value.TypeName(parsed) == "list" {
		patterns = value.Strings(parsed)
	}
	for _, pattern := range patterns {
		if err := s.readFiles(ctx, list, strings.TrimSpace(pattern)); err != nil {
			return err
		}
	}
	return nil
}

func (s *stack) readFiles(ctx context.Context, list, pattern string) error {
	if pattern == "" || pattern[0] == '#' {
		return nil
	}
	// Patterns are often made of grains, which a minion chooses.
	if slices.Contains(strings.Split(pattern, "/"), "..") {
		return fmt.Errorf("%s: '%s' leads out of the stack's folder", list, pattern)
	}
	folder := filepath.Dir(list)
	if !filepath.IsAbs(pattern) || !strings.HasPrefix(pattern, folder+"/") {
		pattern = filepath.Join(folder, pattern)
	}
	for _, path := range glob.Paths(pattern) {
		variables := s.variables(list)
		variables.Set("ymlpath", path)
		document, err := s.renderPlain(ctx, folder, path, variables)
		if err != nil {
			return err
		}
		data, _ := document.Value.(*value.Dict)
		s.addLayer(layer{data: data, locate: document.Locate}, nil)
		if s.data, err = stackDicts(s.data, data.Clone()); err != nil {
			return document.Locate().Errorf("%v", err)
		}
	}
	return nil
}

// strategyKey marks a dict, or the first item of a list, with the way in which it merges.
const strategyKey = "__"

func takeStrategy(marked *value.Dict) (string, error) {
	given, ok := marked.Delete(strategyKey)
	if !ok {
		return "merge-last", nil
	}
	if !slices.Contains([]string{"overwrite", "merge-first", "merge-last", "remove"}, value.Str(given)) {
		return "", fmt.Errorf("Unknown strategy %q, should be one of overwrite, merge-first, merge-last, remove", value.Str(given))
	}
	return value.Str(given), nil
}

func stackDicts(under, over *value.Dict) (*value.Dict, error) {
	strategy, err := takeStrategy(over)
	if strategy == "overwrite" {
		unmark(over)
		return over, nil
	}
	for key, incoming := range over.All() {
		existing, exists := under.Lookup(key)
		switch {
		case err != nil:
			return nil, err
		case strategy == "remove":
			under.Delete(key)
			continue
		case !exists:
			unmark(incoming)
		case strategy == "merge-first":
			unmark(incoming)
			incoming, err = stackValues(incoming, existing)
		default:
			incoming, err = stackValues(existing, incoming)
		}
		under.Put(key, incoming)
	}
	return under, err
}

func stackValues(under, over value.Value) (value.Value, error) {
	switch under := under.(type) {
	case *value.Dict:
		if over, ok := over.(*value.Dict); ok {
			return stackDicts(under, over)
		}
	case *value.List:
		if over, ok := over.(*value.List); ok {
			return stackLists(under.Items, over)
		}
	}
	unmark(over)
	return over, nil
}

func stackLists(under []value.Value, over *value.List) (value.Value, error) {
	strategy, err := takeStrategy(takeMark(over).Copy())
	switch strategy {
	case "overwrite":
		return over, nil
	case "remove":
		return value.ListOf(slices.DeleteFunc(slices.Clone(under), func(item value.Value) bool {
			return slices.ContainsFunc(over.Items, func(removed value.Value) bool { return value.Equal(item, removed) })
		})...), nil
	case "merge-first":
		return value.ListOf(slices.Concat(over.Items, under)...), nil
	}
	return value.ListOf(slices.Concat(under, over.Items)...), err
}

// takeMark removes and returns a list's first item if that names a strategy.
func takeMark(list *value.List) *value.Dict {
	if len(list.Items) > 0 {
		if mark, _ := list.Items[0].(*value.Dict); mark.Has(strategyKey) {
			list.Items = list.Items[1:]
			return mark
		}
	}
	return nil
}

// unmark removes the strategies from data that has nothing to merge with.
func unmark(v value.Value) {
	switch v := v.(type) {
	case *value.List:
		takeMark(v)
	case *value.Dict:
		v.Delete(strategyKey)
		for _, item := range v.All() {
			unmark(item)
		}
	}
}
