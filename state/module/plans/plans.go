// Package plans holds what the states that manage applications share.
package plans

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
	"natron/state"
)

// Define is state.Define for a function whose application an earlier state may install or start:
// if that is not ready, a dry run reports a change to come, and only a real run fails.
func Define[T any](name, doc string, plan func(context.Context, state.Env, T) (state.Plan, error)) state.Function {
	return state.Define(name, doc, Patient(plan))
}

// Patient returns a planner that treats program.NotReady as Define describes.
func Patient[T any](plan func(context.Context, state.Env, T) (state.Plan, error)) func(context.Context, state.Env, T) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a T) (state.Plan, error) {
		planned, err := plan(ctx, env, a)
		if _, waits := errors.AsType[*program.NotReady](err); waits {
			return state.Plan{
				Preview: state.Would(nil, "This fails unless an earlier state provides for it: %v", err),
				Apply:   func(context.Context) (state.Result, error) { return state.Result{}, err },
			}, nil
		}
		return planned, err
	}
}

// Change returns a plan of some steps, with the same changes in a dry run and a real one. Both
// comments are formats for the same values.
func Change(changes *value.Dict, step func(context.Context) error, would, done string, a ...any) state.Plan {
	return state.Change(
		state.Result{Status: state.Pending, Changes: changes, Comment: fill(would, a)},
		state.Result{Status: state.Succeeded, Changes: changes, Comment: fill(done, a)}, step)
}

// fill lets a comment use none of the values.
func fill(format string, a []any) string {
	if !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(format, a...)
}

// Steps is work that is done in order, up to the first failure.
type Steps []func(context.Context) error

// Run does the work.
func (s Steps) Run(ctx context.Context) error {
	for _, step := range s {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// OldNew is the usual shape of one change.
func OldNew(before, after value.Value) *value.Dict { return value.DictOf("old", before, "new", after) }

// Missing returns the wanted items that are not among those held.
func Missing(wanted, held []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(item string) bool { return slices.Contains(held, item) })
}
