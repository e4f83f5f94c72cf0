// Package apache holds the states for the Apache web server's modules, sites and password files.
package apache

import (
	"context"
	"fmt"

	"natron/internal/apps/apache"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the families apache_module, apache_site, apache_conf and webutil.
func Functions() []state.Function {
	functions := []state.Function{
		plans.Define("webutil.user_exists", "Adds a user to an htpasswd file.", userExists),
		state.Define("webutil.user_absent", "Removes a user from an htpasswd file.", userAbsent),
	}
	for _, kind := range apache.Kinds() {
		functions = append(functions,
			state.Define("apache_"+kind.Noun+".enabled", "Enables an Apache "+kind.Noun+" on Debian.", switched(kind, true)),
			state.Define("apache_"+kind.Noun+".disabled", "Disables an Apache "+kind.Noun+" on Debian.", switched(kind, false)))
	}
	return functions
}

type partArgs struct {
	Name string `arg:"name" doc:"Its name, with or without the file's extension."`
}

func switched(kind apache.Kind, on bool) func(context.Context, state.Env, partArgs) (state.Plan, error) {
	return func(_ context.Context, env state.Env, a partArgs) (state.Plan, error) {
		verb := apache.Verb(on)
		if kind.IsEnabled(a.Name) == on {
			return state.Unchanged("%s already %sd.", a.Name, verb), nil
		}
		var before, after value.Value = nil, a.Name
		if !on {
			before, after = after, before
		}
		step := func(ctx context.Context) error {
			if err := kind.Switch(ctx, env.Env, a.Name, on); err != nil {
				return fmt.Errorf("Failed to %s %s Apache %s: %w", verb, a.Name, kind.Noun, err)
			}
			return nil
		}
		return plans.Change(plans.OldNew(before, after), step, "Apache %s %s is set to be %sd.", "", kind.Noun, a.Name, verb), nil
	}
}
