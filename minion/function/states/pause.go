package states

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/minion/function/saved"
)

// everyState stands for whichever state comes next.
const everyState = "__all__"

// pauses is operators' orders to running jobs: by job id and state ID, a duration or "kill".
func pauses(env *job.Env) saved.Dict { return saved.At(env, "pauses") }

// obeyPauses returns the function that holds each state of a job back for as long as its orders say.
func obeyPauses(env *job.Env) func(ctx context.Context, id string) error {
	file := pauses(env)
	return func(ctx context.Context, id string) error {
		for start := time.Now(); files.Exists(string(file)); {
			all, err := file.Load()
			order := cmp.Or(all.Dict(env.JID).Dict(id), all.Dict(env.JID).Dict(everyState))
			seconds, limited := value.Float(order.Get("duration"))
			switch {
			case err != nil:
				env.Log.Warn("the pauses cannot be read", "error", err)
				return nil
			case order.Has("kill"):
				return errors.New("state.soft_kill was called")
			case order == nil || limited && time.Since(start) >= clock.Seconds(seconds):
				return nil
			}
			if err := clock.Sleep(ctx, 5*pollEvery); err != nil {
				return err
			}
		}
		return nil
	}
}

// dropPauses forgets the orders to a job. Any that stay behind name a job that never runs again.
func dropPauses(env *job.Env) {
	if all, _ := pauses(env).Load(); all.Has(env.JID) {
		_ = pauses(env).Change(func(all *value.Dict) { all.Delete(env.JID) })
	}
}

type pauseTarget struct {
	JID string `arg:"jid,required" doc:"The id of the job that runs the states."`
	ID  string `arg:"state_id" default:"__all__" doc:"The ID of the state; by default whichever comes next."`
}

func (t pauseTarget) change(env *job.Env, edit func(orders *value.Dict)) (value.Value, error) {
	if _, err := job.TimeOfJID(t.JID); err != nil {
		return nil, err
	}
	return nil, pauses(env).Change(func(all *value.Dict) {
		orders := all.Dict(t.JID).Copy()
		if edit(orders); orders.Len() > 0 {
			all.Set(t.JID, orders)
		} else {
			all.Delete(t.JID)
		}
	})
}

type pauseArgs struct {
	pauseTarget
	Seconds float64 `arg:"duration" doc:"How many seconds to wait; by default until state.resume."`
}

func pause(_ context.Context, env *job.Env, a pauseArgs) (value.Value, error) {
	order := &value.Dict{}
	if a.Seconds > 0 {
		order.Set("duration", a.Seconds)
	}
	return a.change(env, func(orders *value.Dict) { orders.Set(a.ID, order) })
}

func softKill(_ context.Context, env *job.Env, a pauseTarget) (value.Value, error) {
	return a.change(env, func(orders *value.Dict) {
		if a.ID == everyState {
			orders.Clear() // or a state with a pause of its own would go on waiting
		}
		orders.Set(a.ID, value.DictOf("kill", true))
	})
}

func resume(_ context.Context, env *job.Env, a pauseTarget) (value.Value, error) {
	return a.change(env, func(orders *value.Dict) {
		if orders.Delete(a.ID); a.ID == everyState {
			orders.Clear()
		}
	})
}

type jidsArgs struct {
	JIDs []string `arg:"jid" doc:"The jobs; by default all."`
}

func listPauses(_ context.Context, env *job.Env, a jidsArgs) (value.Value, error) {
	all, err := pauses(env).Load()
	for jid := range all.Named() {
		if a.JIDs != nil && !slices.Contains(a.JIDs, jid) {
			all.Delete(jid)
		}
	}
	return all, err
}
