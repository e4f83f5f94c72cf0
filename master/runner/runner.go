// Package runner is the functions of salt-run, which run inside the master.
package runner

import (
	"context"

	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
)

// Builtin returns the runner functions, with more families that the caller brings.
func Builtin(more ...[]job.Function) job.Table {
	return job.NewTable(append([][]job.Function{jobFunctions(), manageFunctions(), keyFunctions(), treeFunctions()}, more...)...)
}

// On adapts a function that needs only the master.
func On[T any](run func(context.Context, *master.Host, T) (value.Value, error)) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		return run(ctx, master.HostOf(env), a)
	}
}

// Targeting is the arguments that select minions.
type Targeting struct {
	Target value.Value `arg:"tgt" default:"*" doc:"The minions."`
	Kind   string      `arg:"tgt_type" doc:"The kind of target: glob, list, grain, compound and so on."`
}

// Match returns the accepted minions that the arguments select.
func (a Targeting) Match(ctx context.Context, host *master.Host) ([]string, error) {
	matched, _, err := host.Match(ctx, master.TargetOf(a.Target, a.Kind))
	return matched, err
}
