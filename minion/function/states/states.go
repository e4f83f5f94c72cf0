// Package states is the state.* execution functions, which compile and run states.
package states

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
	"natron/state/custom"
)

// Salt's exit codes.
const (
	exitCompile = 1
	exitFailure = 2
	exitPillar  = 5
)

// family is the functions, bound to the state functions that they run.
type family struct{ states state.Functions }

// Functions returns the family state.
func Functions(states state.Functions) []job.Function {
	f := family{custom.States(states)}
	return []job.Function{
		applying("state.apply", "Applies the named SLS, or without any the highstate.", f.apply),
		applying("state.test", "Shows what state.apply would change, and changes nothing.", f.test),
		applying("state.highstate", "Applies the SLS that the top file assigns.", f.highstate),
		applying("state.top", "Applies the SLS that another top file assigns.", f.top),
		applying("state.sls", "Applies the named SLS.", f.sls),
		applying("state.sls_id", "Applies one ID of an SLS, with what it requires.", f.slsID),
		applying("state.single", "Calls one state function.", f.single),
		applying("state.high", "Applies declarations that are given as data.", f.high),
		applying("state.template", "Applies an SLS file that is on the minion.", f.template),
		applying("state.template_str", "Applies an SLS that is given as text.", f.templateText),
		job.Define("state.low", "Calls the state function that one low chunk describes.", refusing(f.low)),
		job.Query("state.show_top", "Lists the SLS that the top file assigns, by environment.", refusing(showTop)),
		job.Query("state.show_highstate", "Shows the declarations of the highstate.", refusing(ofHighstate(showHigh))),
		job.Query("state.show_lowstate", "Shows the chunks of the highstate, in order.", refusing(ofHighstate(showLowstate))),
		job.Query("state.show_states", "Lists the SLS of the highstate that declare states, in order.", refusing(ofHighstate(showStates))),
		job.Query("state.show_state_usage", "Lists the SLS that the top file assigns and those that it does not.", refusing(showUsage)),
		job.Query("state.show_sls", "Shows the declarations of the named SLS.", refusing(ofSLS(showHigh))),
		job.Query("state.show_low_sls", "Shows the chunks of the named SLS, before extend and reverse requisites.", refusing(ofSLS(showDeclared))),
		job.Query("state.sls_exists", "Reports whether the named SLS exist and compile.", refusing(ofSLS(compiles))),
		job.Query("state.id_exists", "Reports whether the named SLS declare all of these IDs.", refusing(idExists)),
		job.Query("state.running", "Describes the state run that is going on, if there is one.", running),
		job.Define("state.pause", "Has a job wait before a state.", pause),
		job.Define("state.resume", "Undoes state.pause and state.soft_kill.", resume),
		job.Define("state.soft_kill", "Has a job stop before a state, and report those that have run.", softKill),
		job.Query("state.get_pauses", "Lists the pauses and soft kills by job.", listPauses),
		job.Define("state.request", "Does a dry run of state.apply, and keeps it for state.run_request.", requestRun),
		job.Define("state.run_request", "Applies a request, and forgets it.", runRequest),
		job.Query("state.check_request", "Shows the requests, each with its dry run.", checkRequest),
		job.Define("state.clear_request", "Forgets requests.", clearRequest),
		job.Query("state.clear_cache", "Returns an empty list, as no compiled states are kept between runs.", clearCache),
		job.Define("state.disable", "Stops SLS, state functions or the highstate from running on this minion.", disable),
		job.Define("state.enable", "Undoes state.disable.", enable),
		job.Query("state.list_disabled", "Lists what state.disable has stopped.", listDisabled),
	}
}

type body[T any] = func(context.Context, *job.Env, T) (value.Value, error)

func applying[T any](name, doc string, run body[T]) job.Function {
	return job.Define(name, doc, refusing(run)).ShownAs("highstate")
}

// refusal is why no state ran. Salt returns its lines as the result, with an exit code.
type refusal struct {
	code  int
	lines []string
}

func (r refusal) Error() string { return strings.Join(r.lines, "\n") }

func pillarRefusal(err error) refusal {
	return refusal{code: exitPillar, lines: []string{"Pillar failed to render with the following messages:", err.Error()}}
}

// nesting is the context's count of state.* calls, which templates and module.run can make too.
type nesting struct{}

const maxNesting = 10

// refusing turns refusals and compile problems into results.
func refusing[T any](run body[T]) body[T] {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		depth, _ := ctx.Value(nesting{}).(int)
		if depth >= maxNesting {
			return nil, fmt.Errorf("state functions call each other more than %d deep", maxNesting)
		}
		result, err := run(context.WithValue(ctx, nesting{}, depth+1), env, a)
		if refused, ok := errors.AsType[refusal](err); ok {
			return job.Exit{Value: value.ListFrom(refused.lines), Code: refused.code}, nil
		}
		if problems, ok := errors.AsType[compile.Problems](err); ok {
			return job.Exit{Value: value.ListFrom(problems.Lines()), Code: exitCompile}, nil
		}
		return result, err
	}
}

func clearCache(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return &value.List{}, nil
}
