// Package minion runs jobs: the Runner that every command shares, and the daemon that takes jobs
// from a master.
package minion

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state/custom"
)

// Link is where a minion's files and pillar come from.
type Link interface {
	// Files returns a job's own file client.
	Files(env *job.Env) job.Files
	// CompilePillar and Tops are job.Site's, for the minion that env describes.
	CompilePillar(ctx context.Context, env *job.Env, pillarenv string) (*value.Dict, error)
	Tops(ctx context.Context, env *job.Env) (*value.Dict, error)
	// PublishGrains tells the master of changed grains.
	PublishGrains(ctx context.Context, grains *value.Dict) error
	// Ask calls one of the master's services for minions, such as the event bus or the mine.
	Ask(ctx context.Context, service string, request *value.Dict) (value.Value, error)
}

// Options is what a Runner is made of.
type Options struct {
	Config    *config.Config // with the minion's id
	Link      Link
	Functions job.Functions
	// Grains collects the grains, at the start and on each refresh.
	Grains func(ctx context.Context, settings *config.Config) (*value.Dict, error)
	// Extensions run beside a daemon's jobs.
	Extensions []Extension
	// OnStart, if set, is given a daemon's runner before any job can reach it.
	OnStart func(runner *Runner)
	// Prepare, if set, is called before each hello of a daemon, which waits until it succeeds.
	Prepare func(ctx context.Context, runner *Runner) error
	// OnPillar, if set, is given each refreshed pillar. It must not wait for another refresh.
	OnPillar func(pillar *value.Dict)
	Process  *job.Store // shared with the process's other minions
	Log      *slog.Logger
}

// Runner runs one minion's jobs, several at once. It is their job.Host.
type Runner struct {
	options  Options
	settings atomic.Pointer[config.Config]
	grains   atomic.Pointer[value.Dict]
	pillar   pillarCache
	running  runningJobs
	store    job.Store
}

// NewRunner collects the grains and returns a runner.
func NewRunner(ctx context.Context, options Options) (*Runner, error) {
	r := &Runner{options: options}
	r.settings.Store(options.Config)
	grains, err := options.Grains(ctx, options.Config)
	r.grains.Store(grains)
	return r, err
}

// Config returns the settings that new jobs get.
func (r *Runner) Config() *config.Config { return r.settings.Load() }

// Adopt lays the master's settings for states over the minion's own.
func (r *Runner) Adopt(settings *value.Dict) { r.settings.Store(r.options.Config.With(settings)) }

// Grains returns the current grains, which the caller must not change.
func (r *Runner) Grains() *value.Dict { return r.grains.Load() }

// Store returns what lives as long as this minion, and is not shared with the process's others.
func (r *Runner) Store() *job.Store { return &r.store }

// NewEnv returns the surroundings of one job. The caller closes env.Job.
func (r *Runner) NewEnv(jid string) *job.Env {
	settings := r.Config()
	env := &job.Env{
		ID:        settings.Text("id"),
		JID:       jid,
		Config:    settings,
		Grains:    r.Grains().Clone(),
		Host:      r,
		Functions: r.options.Functions,
		Log:       r.options.Log.With("jid", jid),
		Job:       &job.Store{},
		Process:   r.options.Process,
	}
	env.Files = r.options.Link.Files(env)
	env.Site = site{r.options.Link, env}
	var mu sync.Mutex
	var own *value.Dict
	env.Pillar = func(ctx context.Context) (_ *value.Dict, err error) {
		mu.Lock()
		defer mu.Unlock()
		if own == nil {
			own, err = r.Pillar(ctx)
		}
		return own, err
	}
	return env
}

// site binds a Link to one job.
type site struct {
	link Link
	env  *job.Env
}

func (s site) CompilePillar(ctx context.Context, pillarenv string) (*value.Dict, error) {
	return s.link.CompilePillar(ctx, s.env, pillarenv)
}

func (s site) Tops(ctx context.Context) (*value.Dict, error) { return s.link.Tops(ctx, s.env) }

// Run runs a job to its end.
func (r *Runner) Run(ctx context.Context, request job.Request) job.Outcome {
	ctx, done := r.running.add(ctx, request)
	defer done()
	env := r.NewEnv(request.JID)
	env.User = request.User
	outcome := r.runAndReturn(ctx, env, request)
	if err := env.Job.Close(); err != nil {
		outcome = job.Failure(job.Errored, "ERROR: the job's changes may not be on disk: %v", err)
	}
	if kill, ok := errors.AsType[*KillError](context.Cause(ctx)); ok {
		outcome.Status, outcome.Code = job.Killed, 128+kill.Signal
		if _, partial := outcome.Value.(*value.Dict); !partial {
			outcome.Fault, outcome.Value, outcome.Outputter = job.Errored, kill.Error(), ""
		}
	}
	return outcome
}

// runAndReturn hands the outcome to the site's returners. If one is missing, the job does not start.
func (r *Runner) runAndReturn(ctx context.Context, env *job.Env, request job.Request) job.Outcome {
	returners, err := custom.Returners(ctx, env, request.Returners, !env.Config.Masterless())
	if err != nil {
		return job.Failure(job.Errored, "ERROR: the job was not run: %v", err)
	}
	outcome := r.runSteps(ctx, env, request.Steps)
	for _, name := range returners {
		if err := custom.Return(ctx, env, name, request, outcome); err != nil {
			env.Log.Error("a returner failed", "returner", name, "error", err)
		}
	}
	return outcome
}

func (r *Runner) runSteps(ctx context.Context, env *job.Env, steps []job.Step) job.Outcome {
	if len(steps) == 1 {
		return r.runStep(ctx, env, steps[0])
	}
	results := &value.Dict{}
	all := job.Outcome{Status: job.Succeeded, Value: results}
	for _, step := range steps {
		outcome := r.runStep(ctx, env, step)
		results.Set(step.Function, outcome.Value)
		if outcome.Status != job.Succeeded {
			all.Status, all.Code = job.Failed, max(all.Code, outcome.Code)
		}
	}
	return all
}

func (r *Runner) runStep(ctx context.Context, env *job.Env, step job.Step) job.Outcome {
	if r.blackedOut(env, step.Function) {
		return job.Failure(job.Errored, "ERROR executing '%s': Minion in blackout mode. Set 'minion_blackout' to False in pillar or "+
			"grains to resume operations. Only saltutil.refresh_pillar allowed in blackout mode.", step.Function)
	}
	return env.Run(ctx, step.Function, step.Call)
}

// blackedOut looks only at a pillar that is already there, so that a ping never waits for one.
func (r *Runner) blackedOut(env *job.Env, function string) bool {
	if function == "saltutil.refresh_pillar" || env.Config.Text("__cli") == "salt-call" {
		return false
	}
	return slices.ContainsFunc([]*value.Dict{r.pillar.last.Load(), env.Grains}, func(data *value.Dict) bool {
		return value.Truth(data.Get("minion_blackout")) &&
			!slices.Contains(value.Strings(data.Get("minion_blackout_whitelist")), function)
	})
}
