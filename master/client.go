package master

import (
	"context"
	"errors"

	"natron/internal/job"
	"natron/internal/value"
	"natron/master/jobs"
	"natron/transport"
)

// Client gives commands to the master on this machine.
type Client struct{ transport.Operator }

// Publish publishes a job, and gives its updates to receive.
func (c Client) Publish(ctx context.Context, command PublishCommand, receive func(jobs.Update) error) error {
	return c.updates(ctx, CommandPublish, command, receive)
}

// Watch gives a job's updates to receive.
func (c Client) Watch(ctx context.Context, command WatchCommand, receive func(jobs.Update) error) error {
	return c.updates(ctx, CommandWatch, command, receive)
}

func (c Client) updates(ctx context.Context, name string, body any, receive func(jobs.Update) error) error {
	joiner := jobs.Joiner{}
	return transport.Send(ctx, c.Operator, name, body, func(update jobs.Update) error {
		update.Results = joiner.Join(update.Results)
		return receive(update)
	})
}

// Run calls a runner function. Emitted, which may be nil, gets what it sends before its result.
func (c Client) Run(ctx context.Context, step job.Step, emitted func(value.Value) error) (outcome job.Outcome, err error) {
	err = c.run(ctx, step, false, func(reply RunReply) error {
		if reply.Outcome != nil {
			outcome = reply.Outcome.Decode()
			return nil
		}
		part, err := reply.Emitted.Decode()
		if err != nil || emitted == nil {
			return err
		}
		return emitted(part)
	})
	return outcome, err
}

// Start starts a runner function, and returns its job's id.
func (c Client) Start(ctx context.Context, step job.Step) (jid string, err error) {
	started := errors.New("started")
	err = c.run(ctx, step, true, func(reply RunReply) error {
		if jid = reply.JID; reply.Outcome != nil {
			return errors.New("the function ended without becoming a job: " + value.Str(reply.Outcome.Decode().Value))
		}
		return started
	})
	if errors.Is(err, started) {
		err = nil
	}
	return jid, err
}

func (c Client) run(ctx context.Context, step job.Step, async bool, receive func(RunReply) error) error {
	arguments, err := value.Encode(step.Call.List())
	if err != nil {
		return err
	}
	return transport.Send(ctx, c.Operator, CommandRun, RunCommand{Step: transport.Step{Function: step.Function, Arguments: arguments}, Async: async}, receive)
}

// LogIn trades the client's password for a token, which it describes as Salt's API does.
func (c Client) LogIn(ctx context.Context) (granted *value.Dict, err error) {
	err = transport.Send(ctx, c.Operator, CommandLogIn, nil, func(encoded value.Encoded) (err error) {
		granted, err = encoded.Dict()
		return err
	})
	return granted, err
}

// Tell gives a command that has no body, and whose answer does not matter.
func (c Client) Tell(ctx context.Context, command string) error {
	return transport.Send(ctx, c.Operator, command, nil, func(any) error { return nil })
}
