// Package peer lets minions run functions on each other and on the master, as far as the peer and
// peer_run settings allow. Without those, nothing is allowed.
package peer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/value"
	"natron/master"
	"natron/master/access"
)

// Start offers the services.
func Start(term *master.Term) error {
	term.Offer("publish.publish", peers{term}.publish)
	term.Offer("publish.runner", peers{term}.runner)
	return nil
}

type peers struct{ *master.Term }

func (p peers) rules(setting, id string) access.Rules {
	return access.For(p.Config.Dict(setting), func(pattern string) bool { return pyre.Matches(pattern, id) })
}

func stepOf(request *value.Dict) job.Step {
	return job.Step{Function: request.Text("fun"), Call: args.FromList(request.Get("arg"))}
}

func (p peers) publish(ctx context.Context, id string, request *value.Dict) (value.Value, error) {
	step, target := stepOf(request), master.TargetOf(request.Get("tgt"), request.Text("tgt_type"))
	refusal := fmt.Errorf("the master's peer setting does not let %s run %.80s there", id, step.Function)
	rules := p.rules("peer", id)
	if len(rules) == 0 || strings.HasPrefix(step.Function, "publish.") { // or it could borrow its peer's rights
		return nil, refusal
	}
	matched, err := p.MatchForMinion(ctx, target)
	if err != nil {
		return nil, err
	} else if !rules.AllowJob(step, matched, p.Selector(ctx)) {
		return nil, refusal
	}
	order, err := master.NewOrder(target, step)
	if err != nil {
		return nil, err
	}
	head, err := p.PublishTo(ctx, "peer:"+id, order, matched, nil)
	if errors.Is(err, master.ErrNoMinions) {
		return &value.Dict{}, nil
	} else if err != nil {
		return nil, errors.New(err.Error()) // never "try later", which could run it twice
	}
	seconds, _ := value.Float(request.Get("timeout"))
	ctx, cancel := context.WithTimeout(ctx, clock.Seconds(min(seconds, 600)))
	defer cancel()
	view, _ := p.Jobs.Wait(ctx, head) // at the time-out, those that have returned are the answer
	returns := &value.Dict{}
	for _, minion := range matched {
		if standing := view.Minions[minion]; standing.Returned() {
			outcome := standing.Outcome.Decode()
			returns.Set(minion, value.DictOf("ret", outcome.Value, "retcode", outcome.Code, "jid", head.Job.JID))
		}
	}
	return returns, nil
}

func (p peers) runner(ctx context.Context, id string, request *value.Dict) (value.Value, error) {
	step := stepOf(request)
	if !p.rules("peer_run", id).AllowFunction(step) || strings.HasPrefix(step.Function, "key.") {
		return nil, fmt.Errorf("the master's peer_run setting does not let %s run %.80s", id, step.Function)
	}
	outcome := p.Run(ctx, master.Operator{User: "peer:" + id}, step)
	if outcome.Fault != job.NoFault {
		return nil, errors.New(value.Str(outcome.Value))
	}
	return outcome.Value, nil
}
