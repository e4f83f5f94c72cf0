package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"natron/internal/args"
	"natron/internal/value"
)

// Run runs one function, and turns whatever it does, a panic included, into an Outcome.
func (e *Env) Run(ctx context.Context, function string, call args.Call) (outcome Outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			e.Log.Error("a job panicked", "function", function, "panic", fmt.Sprint(fault), "stack", string(debug.Stack()))
			outcome = Failure(Errored, "ERROR: %s hit a bug in Natron: %v", function, fault)
		}
	}()
	exit, err := e.CallForExit(ctx, function, call)
	if missing, ok := errors.AsType[*UnavailableError](err); ok && missing.Name == function {
		outcome = Failure(Unavailable, "%v", err)
		outcome.Code = 254
		return outcome
	} else if misfit, ok := errors.AsType[*ArgumentError](err); ok && misfit.Function == function {
		return Failure(BadArguments, "%v", err)
	} else if err != nil {
		return Failure(Errored, "ERROR: %v", err)
	}
	outcome = Outcome{Status: Succeeded, Code: exit.Code, Value: exit.Value, Outputter: exit.Outputter}
	if outcome.Code == 0 && reportsFailure(exit.Value) {
		outcome.Code = 1
	}
	if outcome.Code != 0 {
		outcome.Status = Failed
	}
	return outcome
}

// reportsFailure is Salt's rule that a dict with a false result or success is a failure.
func reportsFailure(v value.Value) bool {
	result, _ := v.(*value.Dict)
	return result.Get("result") == false || result.Get("success") == false
}
