package master

import (
	"context"

	"natron/internal/job"
	"natron/internal/value"
	"natron/transport"
)

// Run runs a runner function. The caller has checked that the operator may. One that changes things,
// or that nobody waits for, is a job: it is kept in the history, and goes on if the operator leaves.
func (t *Term) Run(ctx context.Context, operator Operator, step job.Step) job.Outcome {
	env := t.RunnerEnv(operator)
	function, _ := t.Runners.Lookup(ctx, env, step.Function) // env.Run reports a missing one
	if function == nil || function.ReadOnly && operator.Started == nil {
		defer env.Job.Close()
		return env.Run(ctx, step.Function, step.Call)
	}
	request := job.Request{Steps: []job.Step{{Function: "runner." + step.Function, Call: step.Call}}, Target: env.ID, TargetKind: "glob", User: operator.User}
	head, err := t.Jobs.Begin(t.ctx, env.ID, request)
	if err != nil {
		// Keys must be revocable on a full disk.
		t.Log.Warn("a runner is not in the job history", "function", step.Function, "error", err)
	} else if env.JID = head.Job.JID; operator.Started != nil {
		operator.Started(env.JID)
	}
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
	if err == nil {
		t.Jobs.End(t.ctx, head, encoded)
	}
	t.Events.Fire("salt/run/"+env.JID+"/ret", func() *value.Dict {
		data := described()
		data.Update(value.DictOf("return", encoded.Decode().Value, "success", outcome.Status == job.Succeeded))
		return data
	})
	return outcome
}
