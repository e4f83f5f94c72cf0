package master

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"natron/internal/job"
	"natron/internal/value"
	"natron/master/fleet"
	"natron/state/pillar"
	"natron/transport"
)

// pillar renders a minion's pillar or tops. Of a failure the minion learns only which SLS it was in,
// as the source may hold other minions' secrets; the operator gets the rest.
func (t *Term) pillar(ctx context.Context, id string, request transport.PillarRequest) (transport.PillarReply, error) {
	defer t.Fleet.Turn(id)()
	t.rendering <- struct{}{}
	defer func() { <-t.rendering }()
	reply, err := AnswerPillar(ctx, t.MinionEnv, id, request)
	if err == nil {
		if !request.Tops && !reply.NeedsWithheld && request.Pillarenv == request.Usual {
			t.Fleet.SetPillar(id, reply.Data)
		}
		return reply, nil
	}
	t.Log.Error("a minion's pillar does not compile", "minion", id, "jid", request.JID, "error", err)
	t.Jobs.Note(id, request.JID, err.Error())
	return reply, PublicPillarError(err)
}

// PublicPillarError returns what a minion may learn of an error of AnswerPillar.
func PublicPillarError(err error) error {
	if fault, ok := errors.AsType[*pillar.Error](err); ok {
		return errors.New(fault.Public())
	}
	return errors.New("Pillar failed to render. Please see master log for details.")
}

// AnswerPillar answers a request in the surroundings that newEnv makes. Its errors are for the
// operator's eyes.
func AnswerPillar(ctx context.Context, newEnv func(id string, grains *value.Dict) *job.Env, id string, request transport.PillarRequest) (transport.PillarReply, error) {
	var reply transport.PillarReply
	grains, err := fleet.DecodeGrains(id, request.Grains)
	if err != nil {
		return reply, err
	}
	var needed atomic.Bool
	for _, name := range slices.DeleteFunc(request.Withheld, grains.Has) {
		grains.SetLazy(name, func() value.Value {
			needed.Store(true)
			return ""
		})
	}
	env := newEnv(id, grains)
	defer env.Job.Close()
	if request.Saltenv != "" {
		env.Config = env.Config.With(value.DictOf("saltenv", request.Saltenv))
	}
	var data *value.Dict
	if request.Tops {
		data, err = pillar.Tops(ctx, env)
	} else {
		data, err = pillar.Compile(ctx, env, request.Pillarenv)
	}
	if err == nil {
		reply.Data, err = value.Encode(data)
	}
	if needed.Load() {
		return transport.PillarReply{NeedsWithheld: true}, nil
	}
	return reply, err
}

type compilingForTarget struct{}

// PillarOf returns the pillar that a minion is targeted by, and compiles it from the minion's stored
// grains if it is not at hand.
func (t *Term) PillarOf(ctx context.Context, id string) (*value.Dict, error) {
	encoded, err := t.targetPillar(ctx, id)
	if err != nil {
		return nil, err
	}
	return encoded.Dict()
}

func (t *Term) targetPillar(ctx context.Context, id string) (value.Encoded, error) {
	// A pillar that targets by pillar, through the mine, sees only those that are at hand.
	if known := t.Fleet.Pillar(id); known != nil || ctx.Value(compilingForTarget{}) != nil {
		return known, nil
	}
	env := t.MinionEnv(id, t.Fleet.Grains(id))
	defer env.Job.Close()
	data, err := pillar.Compile(context.WithValue(ctx, compilingForTarget{}, true), env, "")
	if err != nil {
		return nil, err
	}
	encoded, err := value.Encode(data)
	t.Fleet.SetPillar(id, encoded)
	return encoded, err
}
