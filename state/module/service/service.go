// Package service has the states that run, stop, enable and mask services.
package service

import (
	"context"
	"fmt"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/system/procs"
	"natron/internal/system/services"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the service states.
func Functions() []state.Function {
	return []state.Function{
		state.Watching("service.running", "Keeps a service running, and restarts or reloads it when a watched state changes.", with(running), with(restart)),
		state.Watching("service.dead", "Keeps a service stopped.", with(dead), with(stopAgain)),
		state.Define("service.enabled", "Has a service start at boot.", with(atBoot(true))),
		state.Define("service.disabled", "Keeps a service from starting at boot.", with(atBoot(false))),
		state.Define("service.masked", "Masks a systemd unit.", mask(true)),
		state.Define("service.unmasked", "Unmasks a systemd unit.", mask(false)),
	}
}

type serviceArgs struct {
	Name        string  `arg:"name" doc:"The service."`
	Enable      *bool   `arg:"enable" doc:"Whether it starts at boot."`
	Sig         string  `arg:"sig" doc:"A pattern for its command line, for an init script that has no status."`
	InitDelay   float64 `arg:"init_delay" doc:"Seconds to wait after starting or stopping it."`
	Reload      bool    `arg:"reload" doc:"React to a watched state with a reload, not a restart."`
	Force       bool    `arg:"force" doc:"With reload, use force-reload."`
	FullRestart bool    `arg:"full_restart" doc:"The same as a restart."`
	services.Options
	_ args.Ignored `arg:"timeout|restart"`
}

// service is one state's view of its service.
type service struct {
	serviceArgs
	services.Status
	env state.Env
}

func with(plan func(service) state.Plan) func(context.Context, state.Env, serviceArgs) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a serviceArgs) (state.Plan, error) {
		var others []string
		for _, chunk := range env.Chunks {
			if chunk.Text("state") == "service" {
				others = append(others, chunk.Text("name"))
			}
		}
		s := service{serviceArgs: a, env: env}
		if err := s.look(ctx, others...); err != nil {
			return state.Plan{}, err
		}
		return plan(s), nil
	}
}

func (s *service) look(ctx context.Context, others ...string) (err error) {
	manager := services.For(s.env.Env)
	s.Status, err = manager.Status(ctx, s.Name, others...)
	if _, isSystemd := manager.(services.Systemd); err != nil || s.Sig == "" || isSystemd {
		return err
	}
	matching, err := procs.Matching(s.Sig)
	s.Running = len(matching) > 0
	return err
}

// act carries an action out, and waits for init_delay.
func (s service) act(ctx context.Context, action string) (deferred bool, err error) {
	if deferred, err = services.For(s.env.Env).Do(ctx, action, s.Name, s.Options); err != nil {
		return false, fmt.Errorf("Failed to %s the service %s: %w", action, s.Name, err)
	}
	return deferred, clock.Sleep(ctx, clock.Seconds(s.InitDelay))
}

func (s service) changed() *value.Dict { return value.DictOf(s.Name, true) }

// missing is the plan for a service that is not there, which in a dry run an earlier state may yet install.
func (s service) missing(participle string, status state.Status) state.Plan {
	return state.Plan{
		Preview: state.Would(nil, "Service %s not present; if created in this state run, it would have been %s", s.Name, participle),
		Apply: func(context.Context) (state.Result, error) {
			return state.Result{Status: status, Comment: fmt.Sprintf("The named service %s is not available", s.Name)}, nil
		},
	}
}

const offline = "Running in OFFLINE mode. Nothing to do"

func running(s service) state.Plan {
	switch {
	case services.Offline(s.env.Env):
		return state.Unchanged(offline)
	case !s.Available:
		return s.missing("started", state.Failed)
	case s.Running:
		return s.onlyBoot("The service %s is already running")
	}
	return state.Plan{Preview: state.Would(s.changed(), "Service %s is set to start", s.Name), Apply: func(ctx context.Context) (state.Result, error) {
		result, err := s.switchTo(ctx, true)
		if s.InitDelay > 0 {
			result.Comment += fmt.Sprintf("\nDelayed return for %v seconds", s.InitDelay)
		}
		return result, err
	}}
}

func dead(s service) state.Plan {
	switch {
	case services.Offline(s.env.Env):
		return state.Unchanged(offline)
	case !s.Available:
		return s.missing("stopped", state.Succeeded)
	case !s.Running && !s.Starting:
		return s.onlyBoot("The service %s is already dead")
	}
	return state.Plan{Preview: state.Would(value.DictOf(s.Name, false), "Service %s is set to be killed", s.Name), Apply: func(ctx context.Context) (state.Result, error) {
		return s.switchTo(ctx, false)
	}}
}

// switchTo starts or stops the service, checks that it worked, and then sees to enable.
func (s service) switchTo(ctx context.Context, run bool) (state.Result, error) {
	action, comment, failure, condition := "stop", "Service %s was killed", "die", "dead"
	if run {
		action, comment, failure, condition = "start", "Started service %s", "start", "running"
	}
	deferred, err := s.act(ctx, action)
	if err == nil {
		err = s.look(ctx)
	}
	if err == nil && s.Running != run && !deferred {
		err = fmt.Errorf("Service %s failed to %s", s.Name, failure)
	}
	if err != nil {
		return state.Result{}, err
	}
	result := state.Done(value.DictOf(s.Name, run), comment, s.Name)
	if s.Enable == nil {
		return result, nil
	}
	boot, err := s.planBoot(*s.Enable, condition).Run(ctx)
	result.Comment = boot.Comment
	result.Changes.Update(boot.Changes)
	return result, err
}

// onlyBoot is the plan for a service that already runs or rests as it should.
func (s service) onlyBoot(comment string) state.Plan {
	if s.Enable == nil || *s.Enable == s.Enabled || s.Static {
		return state.Unchanged(comment, s.Name)
	}
	return s.planBoot(*s.Enable, "in the desired state")
}

func (s service) planBoot(enable bool, condition string) state.Plan {
	action := "disable"
	if enable {
		action = "enable"
	}
	if s.Static && !enable {
		return state.Unchanged("Service %s is static, so it cannot be disabled, and is %s", s.Name, condition)
	}
	if s.Enabled == enable {
		return state.Unchanged("Service %s is already %sd, and is %s", s.Name, action, condition)
	}
	return state.Change(state.Would(s.changed(), "Service %s set to be %sd", s.Name, action),
		state.Done(s.changed(), "Service %s has been %sd, and is %s", s.Name, action, condition),
		func(ctx context.Context) error {
			s.InitDelay = 0
			_, err := s.act(ctx, action)
			return err
		})
}

func atBoot(enable bool) func(service) state.Plan {
	return func(s service) state.Plan {
		switch {
		case s.Available:
			return s.planBoot(enable, "in the desired state")
		case enable:
			return s.missing("enabled", state.Failed)
		}
		return state.Unchanged("The named service %s is not available", s.Name)
	}
}

func restart(s service) state.Plan {
	switch {
	case services.Offline(s.env.Env) && !services.HasScript(s.Name):
		return state.Unchanged(offline)
	case !s.Running:
		return s.react("start", "started")
	case s.Reload && s.Force:
		return s.react("force-reload", "forcefully reloaded")
	case s.Reload:
		return s.react("reload", "reloaded")
	}
	return s.react("restart", "restarted")
}

func stopAgain(s service) state.Plan {
	if !s.Running {
		return state.Unchanged("Service is already stopped")
	}
	return s.react("stop", "stopped")
}

func (s service) react(action, participle string) state.Plan {
	return state.Change(state.Would(s.changed(), "Service is set to be %s", participle), state.Done(s.changed(), "Service %s", participle),
		func(ctx context.Context) error {
			_, err := s.act(ctx, action)
			return err
		})
}

type maskArgs struct {
	Name    string `arg:"name" doc:"The unit."`
	Runtime bool   `arg:"runtime" doc:"The mask that lasts until the next boot."`
}

func mask(wanted bool) func(context.Context, state.Env, maskArgs) (state.Plan, error) {
	return func(_ context.Context, env state.Env, a maskArgs) (state.Plan, error) {
		kind, participle, already := "masked", "unmasked", "was"
		if wanted {
			participle, already = "masked", "is"
		}
		if a.Runtime {
			kind, participle = "runtime "+kind, "runtime "+participle
		}
		if services.IsMasked(a.Name, a.Runtime) == wanted {
			return state.Unchanged("Service %s %s already %s", a.Name, already, participle), nil
		}
		changes := value.DictOf(kind, value.DictOf("old", !wanted, "new", wanted))
		return state.Change(state.Would(changes, "Service %s would be %s", a.Name, participle), state.Done(changes, "Service %s was %s", a.Name, participle),
			func(ctx context.Context) error {
				return services.Systemd{Env: env.Env}.SetMask(ctx, a.Name, wanted, a.Runtime)
			}), nil
	}
}
