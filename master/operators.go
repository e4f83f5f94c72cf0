package master

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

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
	CommandRun     = "run"     // transport.Step, RunReply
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

// RunReply is a runner function's result, or a part that it emits beforehand.
type RunReply struct {
	Emitted value.Encoded      `cbor:",omitempty"`
	Outcome *transport.Outcome `cbor:",omitempty"`
}

func (m *Master) serveOperators(ctx context.Context, listener *net.UnixListener) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.AcceptUnix()
		if ctx.Err() != nil {
			return nil
		} else if err != nil { // out of file descriptors, most likely
			m.Log.Warn("a command could not connect", "error", err)
			_ = transport.Sleep(ctx, time.Second)
			continue
		}
		go m.serveOperator(ctx, conn)
	}
}

// serveOperator hands a connection to the master in charge, and waits a little for there to be one.
func (m *Master) serveOperator(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	uid, err := transport.PeerUID(conn)
	if err != nil {
		return
	}
	if uid == os.Geteuid() {
		uid = 0
	}
	const patience = 10 * time.Second
	for start := time.Now(); time.Since(start) < patience && ctx.Err() == nil; _ = transport.Sleep(ctx, 20*time.Millisecond) {
		if term := m.term.Load(); term != nil && term.ctx.Err() == nil {
			transport.ServeCommand(term.ctx, conn, uid, term.command)
			return
		} else if m.Store.Replicas == 1 {
			continue
		}
		if leader, err := transport.DialLeader(m.peers, uid); err == nil {
			go func() {
				_, _ = io.Copy(leader, conn)
				leader.Close()
			}()
			_, _ = io.Copy(conn, leader)
			return
		}
	}
	transport.ServeCommand(ctx, conn, uid, func(context.Context, transport.Command, func(any) error) error {
		if m.Store.Replicas > 1 {
			return fmt.Errorf("no master is in charge: more than half of the cluster's masters must be up and in touch; %w", transport.ErrTryLater)
		}
		return fmt.Errorf("the master is not ready, and its log says why; %w", transport.ErrTryLater)
	})
}

// command answers an operator. UID 0 stands for the master's own user too.
func (t *Term) command(ctx context.Context, command transport.Command, send func(any) error) error {
	if command.UID != 0 || command.Login != nil {
		return errors.New("Authorization error occurred.")
	}
	switch command.Name {
	case CommandPublish:
		return withBody(command, func(body PublishCommand) error { return t.publishCommand(ctx, command.User, body, send) })
	case CommandWatch:
		return withBody(command, func(body WatchCommand) error { return t.watchCommand(ctx, body, send) })
	case CommandRun:
		return withBody(command, func(body transport.Step) error { return t.runCommand(ctx, command.User, body, send) })
	case CommandPreview:
		return withBody(command, func(body Target) error {
			matched, _, err := t.Match(ctx, body)
			if err != nil {
				return err
			}
			return send(matched)
		})
	case CommandBackup:
		return t.backup(ctx, send)
	case CommandRestart:
		t.restart(errRestart)
		return nil
	}
	return fmt.Errorf("the master does not know the command '%s'", command.Name)
}

func withBody[Body any](command transport.Command, act func(Body) error) error {
	var body Body
	if err := transport.Unmarshal(command.Body, &body); err != nil {
		return err
	}
	return act(body)
}

func (t *Term) publishCommand(ctx context.Context, user string, body PublishCommand, send func(any) error) error {
	head, err := t.Publish(ctx, user, body.Order)
	if errors.Is(err, ErrNoMinions) {
		return nil
	} else if err != nil && head.Job.JID != "" {
		// Sending it again could run it twice.
		return fmt.Errorf("job %s may or may not have been stored; look with: natron job %[1]s (%s)", head.Job.JID, err.Error())
	} else if err != nil {
		return err
	}
	if err := send(t.firstUpdate(head)); err != nil || !body.Follow {
		return err
	}
	return t.follow(ctx, head, send)
}

func (t *Term) firstUpdate(head jobs.Head) jobs.Update {
	update := jobs.Update{Head: &head}
	for _, id := range head.Targets {
		if t.Fleet.IsCloned(id) {
			update.Warnings = append(update.Warnings, "two daemons share the key of "+id+", as on a cloned machine; only the first gets jobs")
		}
	}
	return update
}

func (t *Term) follow(ctx context.Context, head jobs.Head, send func(any) error) error {
	if err := t.Jobs.Watch(ctx, head, func(update jobs.Update) error { return send(update) }); err != nil {
		return fmt.Errorf("%w; %w", err, transport.ErrTryLater)
	}
	return nil
}

func (t *Term) watchCommand(ctx context.Context, body WatchCommand, send func(any) error) error {
	head, err := t.history.Head(ctx, body.JID)
	if err != nil {
		return err
	}
	if err := send(t.firstUpdate(head)); err != nil {
		return err
	} else if body.Follow {
		return t.follow(ctx, head, send)
	}
	return t.history.Reader(body.JID, true).Read(ctx, func(results []jobs.Result) error { return send(jobs.Update{Results: results}) })
}

func (t *Term) runCommand(ctx context.Context, user string, step transport.Step, send func(any) error) error {
	arguments, err := step.Arguments.Decode()
	if err != nil {
		return err
	}
	operator := Operator{User: user, Emit: func(part value.Value) error {
		encoded, err := value.Encode(part)
		if err != nil {
			return err
		}
		return send(RunReply{Emitted: encoded})
	}}
	outcome := transport.OutcomeOf(t.Run(ctx, operator, job.Step{Function: step.Function, Call: args.FromList(arguments)}))
	return send(RunReply{Outcome: &outcome})
}

// Run runs a runner function. The caller has checked that the operator may. One that changes things
// goes on if the operator leaves, and is kept in the job history.
func (t *Term) Run(ctx context.Context, operator Operator, step job.Step) job.Outcome {
	env := t.RunnerEnv(operator)
	function, _ := t.Runners.Lookup(ctx, env, step.Function) // Run reports a missing one
	if function == nil || function.ReadOnly {
		defer env.Job.Close()
		return env.Run(ctx, step.Function, step.Call)
	}
	request := job.Request{Steps: []job.Step{step.Masked()}, Target: env.ID, TargetKind: "glob", User: operator.User}
	request.Steps[0].Function = "runner." + step.Function
	described := func() *value.Dict {
		function, arguments := request.Describe()
		return value.DictOf("fun", function, "fun_args", arguments, "jid", env.JID, "user", operator.User)
	}
	t.Events.Fire("salt/run/"+env.JID+"/new", described)
	outcome := env.Run(t.ctx, step.Function, step.Call)
	if err := env.Job.Close(); err != nil {
		outcome = job.Failure(job.Errored, "ERROR: %v", err)
	}
	encoded := transport.OutcomeOf(outcome)
	if err := t.Jobs.Record(t.ctx, env.ID, request, encoded); err != nil {
		t.Log.Warn("a runner's result was not kept", "function", step.Function, "error", err)
	}
	t.Events.Fire("salt/run/"+env.JID+"/ret", func() *value.Dict {
		data := described()
		data.Update(value.DictOf("return", encoded.Decode().Value, "success", outcome.Status == job.Succeeded))
		return data
	})
	return outcome
}
