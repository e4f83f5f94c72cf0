package minion

import (
	"context"
	"errors"
	"time"

	"natron/internal/job"
	"natron/transport"
)

// Call runs one job outside the daemon, as salt-call does. It sets options.Link itself.
func Call(ctx context.Context, options Options, request job.Request) (job.Outcome, error) {
	if !options.Config.Masterless() {
		return callWithMaster(ctx, options, request)
	}
	runner, err := NewLocalRunner(ctx, options)
	if err != nil {
		return job.Outcome{}, err
	}
	return runner.Run(ctx, request), nil
}

func callWithMaster(ctx context.Context, options Options, request job.Request) (job.Outcome, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	link := &RemoteLink{}
	options.Link = link
	runner, err := NewRunner(ctx, options)
	if err != nil {
		return job.Outcome{}, err
	}
	login, err := LoginOf(options.Config, runner.Grains())
	if err != nil {
		return job.Outcome{}, err
	}
	client := transport.NewClient(login, nil, options.Log)
	link.Caller = client
	if err := client.Connect(ctx); err != nil {
		return job.Outcome{}, err
	}
	go client.Stay(ctx, 2*time.Second)
	if _, err := runner.Greet(ctx, client, transport.Hello{}); err != nil {
		return job.Outcome{}, err
	}
	outcome := runner.Run(ctx, request)
	if (len(request.Returners) > 0 || !runner.changesNothing(ctx, request)) && outcome.Fault != job.Unavailable && !options.Config.Bool("no_return_event") {
		if err := Record(ctx, client, request, outcome); err != nil {
			options.Log.Warn("the result is not in the master's job history", "error", err)
		}
	}
	return outcome, nil
}

// Greet says hello to a master, and adopts its settings.
func (r *Runner) Greet(ctx context.Context, caller transport.Caller, hello transport.Hello) (transport.Welcome, error) {
	var welcome transport.Welcome
	if err := caller.Call(ctx, transport.OpHello, hello, &welcome); err != nil {
		return welcome, err
	}
	settings, err := welcome.Settings.Dict()
	r.Adopt(settings)
	return welcome, err
}

// changesNothing reports whether a job only reads.
func (r *Runner) changesNothing(ctx context.Context, request job.Request) bool {
	env := &job.Env{Config: r.Config(), Host: r, Log: r.options.Log, Job: &job.Store{}, Process: r.options.Process}
	defer env.Job.Close()
	for _, step := range request.Steps {
		if function, err := r.options.Functions.Lookup(ctx, env, step.Function); err != nil || !function.ReadOnly {
			return false
		}
	}
	return true
}

// Record adds a job that the minion started by itself to the master's history.
func Record(ctx context.Context, caller transport.Caller, request job.Request, outcome job.Outcome) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 10*time.Second, errors.New("timed out"))
	defer cancel()
	masked := request
	masked.Steps = []job.Step{request.Steps[0].Masked()}
	own, err := transport.JobOf(masked)
	if err != nil {
		return err
	}
	encoded := transport.OutcomeOf(outcome)
	if len(encoded.Value) > transport.PartSize {
		outcome.Value, outcome.Outputter = "VALUE_TRIMMED", "" // Salt's word for it
		encoded = transport.OutcomeOf(outcome)
	}
	return caller.Call(ctx, transport.OpRecord, transport.OwnJob{Job: own, Outcome: encoded}, nil)
}
