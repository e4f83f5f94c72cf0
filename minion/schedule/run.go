package schedule

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/hashcache"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
)

// Run runs a daemon's startup_states, and then its schedule until ctx ends.
func Run(ctx context.Context, daemon *minion.Daemon) {
	var running sync.WaitGroup
	defer running.Wait()
	if step, ok := startupStep(daemon.Config()); ok {
		running.Go(func() { daemon.RunOwn(job.Request{Steps: []job.Step{step}, User: "startup"}, true) })
	}
	s := scheduler{log: daemon.Log(), timers: map[string]*timer{}, start: func(t *timer) {
		t.running.Add(1)
		e := t.entry
		running.Go(func() {
			defer t.running.Add(-1)
			daemon.RunOwn(e.request(), e.ReturnJob)
		})
	}}
	var seenPillar *value.Dict
	var seenStore hashcache.Stamp
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for now, first := time.Now(), true; ; first = false {
		pillar, stamp := daemon.LastPillar(), setting.Stamp(daemon.Config())
		if first || pillar != seenPillar || stamp != seenStore {
			seenPillar, seenStore = pillar, stamp
			s.load(daemon.Config(), pillar, now)
		}
		s.fire(now)
		select {
		case <-ctx.Done():
			return
		case now = <-seconds.C:
		}
	}
}

func startupStep(settings *config.Config) (job.Step, bool) {
	switch settings.Text("startup_states") {
	case "":
		return job.Step{}, false
	case "sls":
		return job.Step{Function: "state.sls", Call: args.Of(settings.Get("sls_list"))}, true
	case "top":
		return job.Step{Function: "state.top", Call: args.Of(settings.Get("top_file"))}, true
	}
	return job.Step{Function: "state.highstate"}, true
}

func (e *entry) request() job.Request {
	call := args.FromList(value.Clone(args.FromMixed(e.Positional, e.Keywords).List()))
	return job.Request{Steps: []job.Step{{Function: e.Function, Call: call}}, User: "schedule", Returners: e.Returners}
}

type timer struct {
	definition *value.Dict
	entry      *entry // nil if the definition is faulty
	due        time.Time
	running    atomic.Int32
}

type scheduler struct {
	log    *slog.Logger
	start  func(*timer)
	timers map[string]*timer
	off    bool
}

// load takes in the schedule as it now is. A job whose definition is the same keeps its time.
func (s *scheduler) load(settings *config.Config, pillar *value.Dict, now time.Time) {
	all, err := setting.Merged(settings, pillar)
	if err != nil {
		s.log.Error("the schedule cannot be read", "error", err)
		return
	}
	enabled, _ := all.Delete(switchKey)
	s.off = enabled == false
	maps.DeleteFunc(s.timers, func(name string, _ *timer) bool { return !all.Has(name) })
	for name := range all.Named() {
		t := s.timers[name]
		if t == nil {
			t = &timer{}
			s.timers[name] = t
		} else if value.Equal(t.definition, all.Dict(name)) {
			continue
		}
		first := t.entry == nil
		t.definition = all.Dict(name)
		if t.entry, err = parse(t.definition); err != nil {
			t.entry = nil
			s.log.Error("a scheduled job will not run", "job", name, "error", err)
			continue
		}
		t.due = t.entry.next(now, first)
	}
}

func (s *scheduler) fire(now time.Time) {
	for name, t := range s.timers {
		// Half a tick of slack keeps an interval of n seconds from slipping to n+1.
		if t.entry == nil || t.due.IsZero() || t.due.Sub(now) > 500*time.Millisecond {
			continue
		}
		now := later(now, t.due)
		t.due = t.entry.next(now, false)
		if allowed, _ := t.entry.allowedAt(now); s.off || !t.entry.Enabled || !allowed {
			continue
		} else if int(t.running.Load()) >= t.entry.MaxRunning {
			s.log.Info("a scheduled job is skipped, as it is still running", "job", name)
			continue
		}
		s.start(t)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
