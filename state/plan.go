// Package state defines what a state function is. A state function looks at the machine and
// returns a Plan. It never writes and never learns whether the run is a dry one: a dry run prints
// the plan, and a real run applies it.
package state

import (
	"cmp"
	"context"
	"fmt"

	"natron/internal/system/observed"
	"natron/internal/value"
)

// Status is a state's result. The zero Status is a failure.
type Status int

// Salt prints these as False, True and None.
const (
	Failed Status = iota
	Succeeded
	Pending // a dry run found something to do
)

// Value returns the status as Salt reports it.
func (s Status) Value() value.Value {
	if s == Pending {
		return nil
	}
	return s == Succeeded
}

// Result is what one state reports.
type Result struct {
	Status   Status
	Comment  string
	Changes  *value.Dict // nil for none
	Name     string      // the name to report, if not the declared one
	Warnings []string
	Extra    *value.Dict // further keys of the state's return, such as stdout or skip_watch
}

// Plan is what a state function would do.
type Plan struct {
	// Preview is what a dry run reports. If Apply is nil, a real run reports it too.
	Preview Result
	// Apply makes the change. An error fails the state with the error as its comment, and keeps the
	// changes of the Result that comes with it. A precondition that an earlier state may yet meet
	// (a parent folder, an account, a package) is checked here, so that a dry run does not fail on it.
	Apply func(ctx context.Context) (Result, error)
	// DryRun, if set, is called by a dry run in place of using Preview. It is only for states that
	// hand the dry run to something else: other minions, a device or a site's Python.
	DryRun func(ctx context.Context) (Result, error)
}

// Unchanged returns the plan of a state that has nothing to do.
func Unchanged(format string, a ...any) Plan { return Plan{Preview: Done(nil, format, a...)} }

// Done returns a successful result.
func Done(changes *value.Dict, format string, a ...any) Result {
	return Result{Status: Succeeded, Changes: changes, Comment: fmt.Sprintf(format, a...)}
}

// Would returns the preview of a change.
func Would(changes *value.Dict, format string, a ...any) Result {
	return Result{Status: Pending, Changes: changes, Comment: fmt.Sprintf(format, a...)}
}

// Change returns a plan whose real result is known beforehand: done, unless step fails.
func Change(preview, done Result, step func(ctx context.Context) error) Plan {
	return Plan{Preview: preview, Apply: func(ctx context.Context) (Result, error) {
		if err := step(ctx); err != nil {
			return Result{}, err
		}
		return done, nil
	}}
}

// Settled returns the plan of a state that has nothing to do, where Salt words that differently in
// a dry run and a real one.
func Settled(dry, real string) Plan {
	return Plan{Preview: Result{Status: Succeeded, Comment: dry}, Apply: func(context.Context) (Result, error) {
		return Result{Status: Succeeded, Comment: real}, nil
	}}
}

// Run carries a plan out, for a state that is made of other states' plans.
func (p Plan) Run(ctx context.Context) (Result, error) {
	if p.Apply == nil {
		return p.Preview, nil
	}
	return p.Apply(ctx)
}

// CarryOut makes a plan and applies it. It is the one place where a dry run differs from a real one.
func (planner Planner) CarryOut(ctx context.Context, env Env, keywords *value.Dict, dry bool) Result {
	plan, err := planner(ctx, env, keywords)
	result := plan.Preview
	switch {
	case err != nil:
	case dry && plan.DryRun != nil:
		result, err = plan.DryRun(ctx)
	case !dry && plan.Apply != nil:
		if result, err = plan.Apply(ctx); err != nil || result.Changes.Len() > 0 {
			observed.Forget(env.Env)
		}
	}
	if err != nil {
		result.Status, result.Comment = Failed, err.Error()
	}
	result.Name = cmp.Or(result.Name, keywords.Text("name"))
	return result
}
