package run

import (
	"context"
	"fmt"
	"time"

	"natron/internal/glob"
	"natron/internal/python"
	"natron/internal/value"
	"natron/state"
)

// execute calls a state whose requisites are met.
func (r *runner) execute(ctx context.Context, s *step, cue *reaction) {
	r.env.Host.Progress(r.env.JID, s.ID)
	c := r.newCall(s, cue, r.Test)
	r.record(s)
	if value.Truth(s.Low.Get("parallel")) && c.detach(ctx) {
		s.finished = make(chan struct{})
		go func() {
			defer close(s.finished)
			s.result, s.duration = c.retrying(ctx), time.Since(s.start)
		}()
		return
	}
	s.result = c.retrying(ctx)
	s.duration = time.Since(s.start)
	r.finish(ctx, s)
}

// conclude gives a state its result without calling it.
func (r *runner) conclude(ctx context.Context, s *step, result state.Result) {
	r.record(s)
	s.result = result
	r.announce(ctx, s)
	r.haltOnFailure(s)
}

func (r *runner) record(s *step) {
	s.recorded, s.number, s.start = true, len(r.records), time.Now()
	r.records = append(r.records, s)
}

func (r *runner) wait(ctx context.Context, s *step) {
	if s.finished == nil {
		return
	}
	<-s.finished
	s.finished = nil
	s.result.Extra = s.result.Extra.Copy()
	s.result.Extra.Set("__parallel__", true)
	r.finish(ctx, s)
}

func (r *runner) waitForAll(ctx context.Context) {
	for _, s := range r.records {
		r.wait(ctx, s)
	}
}

func (r *runner) finish(ctx context.Context, s *step) {
	if err := r.reload(ctx, s); err != nil {
		s.result.Status, s.result.Comment = state.Failed, s.result.Comment+"\n"+err.Error()
	}
	r.announce(ctx, s)
	r.haltOnFailure(s)
}

func (r *runner) haltOnFailure(s *step) {
	if s.result.Status != state.Failed || r.Test {
		return
	}
	if failhard, given := s.Low.Find("failhard"); value.Truth(failhard) || !given && r.config.failhard {
		r.halted = true
	}
}

// reload gives later states fresh grains or pillar, and the site's Python loaded anew.
func (r *runner) reload(ctx context.Context, s *step) error {
	if value.Truth(s.Low.Get("reload_modules")) || value.Truth(s.Low.Get("force_reload_modules")) {
		python.Reload(r.env)
	}
	if value.Truth(s.Low.Get("reload_grains")) {
		grains, err := r.env.Host.RefreshGrains(ctx)
		if err != nil {
			return fmt.Errorf("reload_grains failed: %w", err)
		}
		env := *r.env
		env.Grains, r.env = grains, &env
	}
	if value.Truth(s.Low.Get("reload_pillar")) && r.CompilePillar != nil {
		pillar, err := r.CompilePillar(ctx)
		if err != nil {
			r.halted = true // later states must not run on stale pillar
			return fmt.Errorf("reload_pillar failed: %w", err)
		}
		r.env = r.env.WithPillar(pillar)
	}
	return nil
}

// announce sends a state's result to the master's bus, for fire_event and state_events.
func (r *runner) announce(ctx context.Context, s *step) {
	label := s.Low.Get("fire_event")
	if r.config.masterless || !r.config.events && !value.Truth(label) {
		return
	}
	data := value.DictOf("ret", s.data())
	tag := fmt.Sprintf("salt/state_result/%s/%s/", r.env.JID, r.env.ID)
	switch text, isText := label.(string); {
	case isText && text != "":
		tag += text
	case value.Truth(label):
		tag += s.Name
	default:
		tag = fmt.Sprintf("salt/job/%s/prog/%s/%d", r.env.JID, r.env.ID, s.number)
		data.Set("len", len(r.steps))
	}
	if err := r.env.Host.SendEvent(ctx, tag, data); err != nil {
		r.env.Log.Warn("a state's event was not sent", "tag", tag, "error", err)
	}
}

// DisabledGrain lists the SLS and state functions that must not run.
const DisabledGrain = "state_runs_disabled"

// refuseDisabled fails the states whose function state.disable has named.
func (r *runner) refuseDisabled(ctx context.Context) {
	for _, pattern := range value.Strings(r.env.Grains.Get(DisabledGrain)) {
		for i := range r.steps {
			if s := &r.steps[i]; !s.recorded && (r.Only == "" || s.ID == r.Only) && glob.Match(pattern, s.FullName()) {
				r.conclude(ctx, s, state.Result{Comment: fmt.Sprintf(
					`The state function "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`, s.FullName(), pattern)})
			}
		}
	}
}
