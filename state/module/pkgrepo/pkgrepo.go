// Package pkgrepo has the states that manage package repositories.
package pkgrepo

import (
	"context"
	"errors"
	"fmt"

	"natron/internal/system/repos"
	"natron/state"
	"natron/state/source"
)

// Functions returns the pkgrepo states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("pkgrepo.managed", "Adds or updates a package repository, with its signing key.", managed),
		state.Define("pkgrepo.absent", "Removes a package repository.", absent),
	}
}

const caveat = "This may cause pkg states to behave differently than stated if this action is repeated without test=True, " +
	"due to the differences in the configured repositories."

func managed(_ context.Context, env state.Env, spec repos.Spec) (state.Plan, error) {
	if spec.Enabled != nil && spec.Disabled != nil {
		return state.Plan{}, errors.New("Only one of enabled/disabled is allowed")
	}
	all, err := repos.Load(env.Env, source.Fetcher(env.Env), spec.Folders)
	if err != nil {
		return state.Plan{}, err
	}
	edit, err := all.Set(spec)
	if err != nil || edit.Changes.Len() == 0 {
		return state.Unchanged("Package repo '%s' already configured", spec.Name), err
	}
	preview := state.Would(edit.Changes, "Package repo '%s' would be configured. %s", spec.Name, caveat)
	return state.Change(preview, state.Done(edit.Changes, "Configured package repo '%s'", spec.Name), func(ctx context.Context) error {
		if err := edit.Apply(ctx); err != nil {
			return fmt.Errorf("Failed to configure repo '%s': %w", spec.Name, err)
		}
		return nil
	}), nil
}

func absent(_ context.Context, env state.Env, spec repos.Spec) (state.Plan, error) {
	all, err := repos.Load(env.Env, nil, spec.Folders)
	if err != nil {
		return state.Plan{}, err
	}
	edit, err := all.Remove(spec)
	if err != nil || edit.Changes.Len() == 0 {
		return state.Unchanged("Package repo %s is absent", spec.Name), err
	}
	return state.Change(state.Would(edit.Changes, "Package repo '%s' will be removed. %s", spec.Name, caveat),
		state.Done(edit.Changes, "Removed repo %s", spec.Name), edit.Apply), nil
}
