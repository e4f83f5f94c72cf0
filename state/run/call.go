package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"strconv"

	"natron/internal/job"
	"natron/internal/target"
	"natron/internal/value"
	"natron/state"
)

// call is one use of a state function. It holds nothing that the runner changes, so it may run in
// parallel.
type call struct {
	*step
	env        state.Env
	states     state.Functions
	conditions *value.Dict
	cue        *reaction
	dry, mock  bool
	guarded    *guardVerdict // the guards' answer, if it is already known
}

func (r *runner) newCall(s *step, cue *reaction, dry bool) *call {
	env := *r.env
	env.Saltenv = r.saltenv(s)
	return &call{
		step: s, states: r.States, conditions: r.config.conditions, cue: cue, dry: dry, mock: r.Mock,
		env: state.Env{Env: &env, StateID: s.ID, SLS: s.SLS, Declared: s.Low, Chunks: r.lows},
	}
}

// detach readies the call for a goroutine of its own, and reports whether there is anything to run.
// The guards are asked now, as they must see the machine as it is at the state's turn.
func (c *call) detach(ctx context.Context) bool {
	pillar, err := c.env.Pillar(ctx)
	if err != nil || c.setUp(ctx) != nil {
		return false
	}
	verdict := c.guards(ctx)
	c.guarded = &verdict
	c.env.Env = c.env.WithPillar(pillar.Clone())
	c.env.Grains = c.env.Grains.Clone()
	return !verdict.skip && verdict.err == nil
}

// preview is a dry attempt, for prereq. A state that would react counts as one that would change.
func (c *call) preview(ctx context.Context) state.Result {
	result := c.attempt(ctx)
	if result.Status == state.Succeeded && result.Changes.Len() > 0 {
		result.Status = state.Pending
	}
	return result
}

// attempt runs the guards, the function, its reaction and check_cmd.
func (c *call) attempt(ctx context.Context) (result state.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			c.env.Log.Error("a state function crashed", "function", c.FullName(), "cause", cause, "stack", string(debug.Stack()))
			result = state.Result{Comment: fmt.Sprintf("An exception occurred in this state: %v", cause)}
		}
	}()
	if err := c.setUp(ctx); err != nil {
		return failure(state.Result{}, err)
	}
	var verdict guardVerdict
	if c.guarded != nil {
		verdict, c.guarded = *c.guarded, nil
	} else {
		verdict = c.guards(ctx)
	}
	switch {
	case verdict.err != nil:
		return failure(state.Result{}, verdict.err)
	case verdict.skip:
		result = state.Result{Status: state.Succeeded, Comment: verdict.comment, Extra: value.DictOf("skip_watch", true)}
	case c.mock:
		return state.Done(nil, "Not called, mocked")
	case !c.meetsConditions(ctx):
		return state.Would(nil, "Failed to meet global state conditions. State not called.")
	default:
		result = c.callAndReact(ctx)
	}
	result.Warnings = append(result.Warnings, verdict.warnings...)
	return c.checkCmd(ctx, result)
}

func failure(result state.Result, err error) state.Result {
	result.Status, result.Comment = state.Failed, err.Error()
	return result
}

// setUp finds the function, and applies provider, runas and umask.
func (c *call) setUp(ctx context.Context) (err error) {
	if c.function == nil && !c.listener {
		c.function, err = c.states.Lookup(ctx, c.env.Env, c.FullName())
	}
	if c.listener && (c.function == nil || c.function.Watch == nil) {
		err = &job.UnavailableError{Name: c.FullName()}
	}
	if missing, ok := errors.AsType[*job.UnavailableError](err); ok {
		return fmt.Errorf("State '%s' was not found in SLS '%s'\nReason: %s\n", c.FullName(), c.SLS, cmp.Or(missing.Reason, missing.Error()))
	} else if err != nil {
		return err
	}
	if err := Unrunnable(c.Chunk, c.function); err != nil {
		return err
	}
	if chosen, _ := providers(c.Chunk, c.function); chosen.Len() > 0 { // Unrunnable has judged them
		all := c.env.Config.Dict("providers").Copy()
		all.Update(chosen)
		c.env.Config = c.env.Config.With(value.DictOf("providers", all))
	}
	if runas := c.global("runas"); runas != nil {
		c.env.RunAs = value.Str(runas)
	}
	if umask := c.global("umask"); umask != nil {
		bits, err := strconv.ParseUint(value.Str(umask), 8, 9)
		if err != nil {
			return fmt.Errorf("Invalid umask: %s", value.Str(umask))
		}
		c.env.Umask = new(fs.FileMode(bits))
	}
	return nil
}

// global returns a global argument, unless the function handles it by itself.
func (c *call) global(key string) value.Value {
	if v := c.Low.Get(key); v != nil && !c.function.Takes(key) {
		return v
	}
	return nil
}

func (c *call) callAndReact(ctx context.Context) (result state.Result) {
	if !c.listener {
		result = c.carryOut(ctx, c.function.Plan)
	}
	if c.cue == nil || c.function.Watch == nil || result.Changes.Len() > 0 || value.Truth(result.Extra.Get("skip_watch")) {
		return result
	}
	c.env.Triggers = c.cue.triggers
	return c.carryOut(ctx, c.function.Watch)
}

func (c *call) carryOut(ctx context.Context, planner state.Planner) state.Result {
	keywords := Keywords(c.Chunk, c.function)
	if err := fillSlots(ctx, c.env.Env, keywords); err != nil {
		return failure(state.Result{}, err)
	}
	return planner.CarryOut(ctx, c.env, keywords, c.dry)
}

// meetsConditions applies global_state_conditions: where there are any, one must match the minion.
func (c *call) meetsConditions(ctx context.Context) bool {
	if c.conditions.Len() == 0 {
		return true
	}
	pillar, _ := c.env.Pillar(ctx) // a run has its pillar before it starts
	minion, met := target.Minion{ID: c.env.ID, Grains: c.env.Grains, Pillar: pillar}, true
	for _, key := range []string{"*", c.Module, c.FullName()} {
		for _, expression := range value.Strings(c.conditions.Get(key)) {
			matcher, err := target.Parse("compound", expression, c.env.Config.Dict("nodegroups"))
			if met = err == nil && matcher.Matches(minion); met {
				return true
			}
		}
	}
	return met
}
