package state

import (
	"context"
	"errors"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
)

// Undeclared returns a copy of the state's arguments that neither its function nor the runner has.
// Salt hands these to a state's template as variables.
func (e Env) Undeclared(spec *args.Spec) *value.Dict {
	extras := value.NewDict(8)
	for name, v := range e.Declared.Named() {
		if _, known := spec.Param(name); !known && !isRunnerKeyword(name) {
			extras.Set(name, value.Clone(v))
		}
	}
	return extras
}

func isRunnerKeyword(name string) bool {
	switch strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "_in"), "_any"), "_all") {
	case "state", "fun", "order", "require", "watch", "onchanges", "onfail", "prereq", "prerequired", "listen", "use",
		"onlyif", "unless", "creates", "retry", "failhard", "parallel", "fire_event", "runas", "umask", "saltenv":
		return true
	}
	return strings.HasPrefix(name, "__")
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

// CallForReport runs an execution function that answers with result, comment and changes. A result
// that is not True is an error, with the comment as its text.
func (e Env) CallForReport(ctx context.Context, function string, call args.Call) (*value.Dict, error) {
	answer, err := e.Call(ctx, function, call)
	report, _ := answer.(*value.Dict)
	if err == nil && report.Get("result") != true {
		err = errors.New(report.Text("comment"))
	}
	return report, err
}
