package master

import (
	"context"
	"errors"
	"fmt"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master/jobs"
	"natron/transport"
)

// The commands that the master's socket takes, with their bodies and what they answer.
const (
	CommandPublish = "publish" // PublishCommand, jobs.Update
	CommandPreview = "preview" // Target, []string
	CommandWatch   = "watch"   // WatchCommand, jobs.Update
	CommandRun     = "run"     // RunCommand, RunReply
	CommandLogIn   = "login"   // nothing, value.Encoded
	CommandCheck   = "check"   // nothing, the caller's name
	CommandLogOut  = "logout"  // nothing, nothing
	CommandBackup  = "backup"  // nothing, []byte
	CommandRestart = "restart" // nothing, nothing
)

// PublishCommand publishes a job and, with Follow, watches it.
type PublishCommand struct {
	Order  Order
	Follow bool
}

// WatchCommand asks for a job's results so far or, with Follow, until it ends.
type WatchCommand struct {
	JID    string
	Follow bool
}

// RunCommand calls a runner function. With Async, the first reply has the job's id.
type RunCommand struct {
	Step  transport.Step
	Async bool
}

// RunReply is a runner function's result, or something that comes before it.
type RunReply struct {
	JID     string             `cbor:",omitempty"`
	Emitted value.Encoded      `cbor:",omitempty"`
	Outcome *transport.Outcome `cbor:",omitempty"`
}

// exchange is one command being answered.
type exchange struct {
	*Term
	caller caller
	send   func(any) error
}

func (t *Term) command(ctx context.Context, command transport.Command, send func(any) error) error {
	c, err := t.identify(ctx, command)
	if err != nil {
		return err
	}
	x := exchange{Term: t, caller: c, send: send}
	switch command.Name {
	case CommandPublish:
		return withBody(ctx, command, x.publish)
	case CommandPreview:
		return withBody(ctx, command, x.preview)
	case CommandWatch:
		return withBody(ctx, command, x.watch)
	case CommandRun:
		return withBody(ctx, command, x.run)
	case CommandLogIn:
		return x.answer(t.grant(ctx, c))
	case CommandCheck:
		return send(c.name)
	case CommandLogOut:
		return t.tokens().Revoke(ctx, command.Login["token"])
	}
	switch {
	case !c.unlimited:
		return c.refuse("give the command " + command.Name)
	case command.Name == CommandBackup:
		return t.backup(ctx, send)
	case command.Name == CommandRestart:
		t.restart(errRestart)
		return nil
	}
	return fmt.Errorf("the master does not know the command '%s'", command.Name)
}

func withBody[Body any](ctx context.Context, command transport.Command, act func(context.Context, Body) error) error {
	var body Body
	if err := transport.Unmarshal(command.Body, &body); err != nil {
		return err
	}
	return act(ctx, body)
}

func (x exchange) answer(message any, err error) error {
	if err != nil {
		return err
	}
	return x.send(message)
}

// match keeps a caller with limits from reading pillar through targets, as it does a minion.
func (x exchange) match(ctx context.Context, target Target) (matched, unknown []string, err error) {
	if x.caller.unlimited {
		return x.Match(ctx, target)
	}
	matched, err = x.MatchForMinion(ctx, target)
	return matched, nil, err
}

func (x exchange) preview(ctx context.Context, target Target) error {
	matched, _, err := x.match(ctx, target)
	return x.answer(matched, err)
}

func (x exchange) publish(ctx context.Context, body PublishCommand) error {
	matched, unknown, err := x.match(ctx, body.Order.Target)
	if err != nil {
		return err
	} else if err := x.mayPublish(ctx, x.caller, body.Order, matched); err != nil {
		return err
	}
	head, err := x.PublishTo(ctx, x.caller.name, body.Order, matched, unknown)
	if errors.Is(err, ErrNoMinions) {
		return nil
	} else if err != nil && head.Job.JID != "" {
		// Not to be tried again, which could run it twice.
		return fmt.Errorf("job %s may or may not have been stored; look with: natron job %[1]s (%s)", head.Job.JID, err.Error())
	} else if err != nil {
		return err
	}
	if err := x.send(x.firstUpdate(head)); err != nil || !body.Follow {
		return err
	}
	return x.follow(ctx, head)
}

func (x exchange) firstUpdate(head jobs.Head) jobs.Update {
	update := jobs.Update{Head: &head}
	for _, id := range head.Targets {
		if x.Fleet.IsCloned(id) {
			update.Warnings = append(update.Warnings, "two daemons share the key of "+id+", as on a cloned machine; only the first gets jobs")
		}
	}
	return update
}

// sendUpdate keeps the notes, which quote pillar source, from a caller with limits.
func (x exchange) sendUpdate(update jobs.Update) error {
	for i := range update.Results {
		if !x.caller.unlimited {
			update.Results[i].Note = ""
		}
	}
	return x.send(update)
}

func (x exchange) follow(ctx context.Context, head jobs.Head) error {
	if err := x.Jobs.Watch(ctx, head, x.sendUpdate); err != nil {
		return fmt.Errorf("%w; %w", err, transport.ErrTryLater)
	}
	return nil
}

func (x exchange) watch(ctx context.Context, body WatchCommand) error {
	head, err := x.history.Head(ctx, body.JID)
	if err != nil {
		return err
	} else if head.Job.User != x.caller.name && !x.caller.mayRun(job.Step{Function: "jobs.lookup_jid", Call: args.Of(body.JID)}) {
		return x.caller.refuse("see other people's jobs")
	}
	if err := x.send(x.firstUpdate(head)); err != nil {
		return err
	} else if body.Follow {
		return x.follow(ctx, head)
	}
	return x.history.Reader(head).Read(ctx, func(results []jobs.Result) error { return x.sendUpdate(jobs.Update{Results: results}) })
}

func (x exchange) run(ctx context.Context, body RunCommand) error {
	arguments, err := body.Step.Arguments.Decode()
	if err != nil {
		return err
	}
	step := job.Step{Function: body.Step.Function, Call: args.FromList(arguments)}
	if !x.caller.mayRun(step) {
		return x.caller.refuse("call " + step.Function)
	}
	operator := Operator{User: x.caller.name}
	if body.Async {
		operator.Started = func(jid string) { _ = x.send(RunReply{JID: jid}) } // the job goes on regardless
	} else {
		operator.Emit = func(part value.Value) error {
			encoded, err := value.Encode(part)
			return x.answer(RunReply{Emitted: encoded}, err)
		}
	}
	outcome := transport.OutcomeOf(x.Run(ctx, operator, step))
	return x.send(RunReply{Outcome: &outcome})
}
