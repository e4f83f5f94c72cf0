// Package sys is the sys.* functions, which list and describe the other functions and the states.
package sys

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state"
	"natron/state/custom"
	"natron/state/module"
)

// Functions returns the family.
func Functions() []job.Function {
	return []job.Function{
		job.Query("sys.doc", "Describes execution functions and their arguments.", over(executionFunctions, docs)),
		job.Query("sys.argspec", "Lists the arguments of execution functions.", over(executionFunctions, argspecs)),
		job.Query("sys.list_functions", "Lists the execution functions.", over(executionFunctions, names)),
		job.Query("sys.list_modules", "Lists the families of execution functions.", over(executionFunctions, families)),
		job.Query("sys.state_doc", "Describes state functions and their arguments.", over(stateFunctions, docs)),
		job.Query("sys.state_argspec", "Lists the arguments of state functions.", over(stateFunctions, argspecs)),
		job.Query("sys.list_state_functions", "Lists the state functions.", over(stateFunctions, names)),
		job.Query("sys.list_state_modules", "Lists the families of state functions.", over(stateFunctions, families)),
		job.Query("sys.list_renderers", "Lists the renderers.", renderers),
		job.Query("sys.reload_modules", "Returns True: each job sees the current functions anyway.",
			func(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return true, nil }),
	}
}

// ForRunners returns the functions that make sense on a master, where they describe the runners.
func ForRunners() []job.Function {
	return slices.DeleteFunc(Functions(), func(f job.Function) bool { return f.Name != "sys.doc" && f.Name != "sys.list_functions" })
}

type described struct {
	name, doc string
	spec      func() *args.Spec
}

func executionFunctions(ctx context.Context, env *job.Env) []described {
	var all []described
	for _, name := range env.Functions.Names(ctx, env) {
		if function, err := env.Functions.Lookup(ctx, env, name); err == nil {
			all = append(all, described{name, function.Doc, function.Spec})
		}
	}
	return all
}

func stateFunctions(ctx context.Context, env *job.Env) []described {
	var all []described
	table := module.Builtin()
	withSite := custom.States(state.Table(func() map[string]*state.Function { return table }))
	for _, name := range custom.Names(ctx, env, "states") {
		if function, err := withSite.Lookup(ctx, env, name); err == nil {
			table[name] = &state.Function{Doc: function.Doc, Spec: args.SpecOf[job.NoArgs]()}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		all = append(all, described{name, table[name].Doc, table[name].Spec})
	}
	return all
}

type selection struct {
	Patterns []string `arg:",rest"`
	Module   []string `arg:"module" doc:"A family, a function or a pattern; the same as a positional argument."`
}

func over(source func(context.Context, *job.Env) []described, show func([]described) value.Value) func(context.Context, *job.Env, selection) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a selection) (value.Value, error) {
		a.Patterns = append(a.Patterns, a.Module...)
		return show(slices.DeleteFunc(source(ctx, env), func(function described) bool {
			return len(a.Patterns) > 0 && !slices.ContainsFunc(a.Patterns, func(pattern string) bool {
				return glob.Match(pattern, function.name) || glob.Match(strings.TrimSuffix(pattern, ".")+".*", function.name)
			})
		})), nil
	}
}

func names(functions []described) value.Value {
	list := &value.List{}
	for _, function := range functions {
		list.Append(function.name)
	}
	return list
}

func families(functions []described) value.Value {
	seen := &value.Set{}
	for _, function := range functions {
		family, _, _ := strings.Cut(function.name, ".")
		seen.Add(family)
	}
	return value.ListOf(seen.Items()...)
}

func docs(functions []described) value.Value {
	byName := &value.Dict{}
	for _, function := range functions {
		lines := []string{function.doc, ""}
		for _, param := range usable(function.spec()) {
			line := fmt.Sprintf("%s (%s): %s", strings.Join(param.Names, ", "), param.Type, param.Doc)
			if param.Required {
				line += " Required."
			} else if param.Default != "" {
				line += " Default: " + param.Default + "."
			}
			lines = append(lines, line)
		}
		byName.Set(function.name, strings.TrimSpace(strings.Join(lines, "\n")))
	}
	return byName
}

func usable(spec *args.Spec) []args.Param {
	return slices.DeleteFunc(slices.Clone(spec.Params), func(param args.Param) bool { return param.Unsupported || param.Ignored })
}

func argspecs(functions []described) value.Value {
	byName := &value.Dict{}
	for _, function := range functions {
		spec := function.spec()
		parameters, defaults := &value.List{}, &value.List{}
		for _, param := range usable(spec) {
			parameters.Append(param.Names[0])
			if param.Default != "" {
				defaults.Append(args.ParseWord(param.Default))
			} else if !param.Required {
				defaults.Append(nil)
			}
		}
		byName.Set(function.name, value.DictOf("args", orNone(parameters), "defaults", orNone(defaults),
			"kwargs", orNone(spec.TakesAnyKeyword()), "varargs", orNone(spec.TakesAnyPositional())))
	}
	return byName
}

func orNone(v value.Value) value.Value {
	if value.Truth(v) {
		return v
	}
	return nil
}
