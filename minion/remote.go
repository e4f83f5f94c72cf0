package minion

import (
	"context"
	"crypto/rand"
	"slices"

	"natron/fileserver"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion/grains"
	"natron/transport"
)

// RemoteLink gets files and pillar through a Caller: from a master, or from salt-ssh.
type RemoteLink struct {
	Caller transport.Caller
	// Resolved says that the grains that need DNS are worth having at once, as in a daemon.
	Resolved bool
	habits   fileserver.Habits
}

// Files implements Link.
func (l *RemoteLink) Files(env *job.Env) job.Files {
	return fileserver.NewClient(l.Caller, env, &l.habits)
}

// CompilePillar implements Link.
func (l *RemoteLink) CompilePillar(ctx context.Context, env *job.Env, pillarenv string) (*value.Dict, error) {
	usual := env.Config.Text("pillarenv")
	if pillarenv == "" {
		pillarenv = usual
	}
	return l.render(ctx, env, transport.PillarRequest{Pillarenv: pillarenv, Usual: usual})
}

// Tops implements Link.
func (l *RemoteLink) Tops(ctx context.Context, env *job.Env) (*value.Dict, error) {
	return l.render(ctx, env, transport.PillarRequest{Tops: true})
}

// render first leaves out the grains that wait for DNS, and sends them only if the master reads one.
func (l *RemoteLink) render(ctx context.Context, env *job.Env, request transport.PillarRequest) (*value.Dict, error) {
	request.JID, request.Saltenv = env.JID, env.Config.Text("saltenv")
	sent := env.Grains
	if !l.Resolved {
		request.Withheld = slices.DeleteFunc(grains.FromDNS(), env.Grains.Settled().Has)
		sent = env.Grains.Without(request.Withheld...)
	}
	for {
		var err error
		if request.Grains, err = value.Encode(sent); err != nil {
			return nil, err
		}
		var reply transport.PillarReply
		if err := l.Caller.Call(ctx, transport.OpPillar, request, &reply); err != nil {
			return nil, err
		}
		if !reply.NeedsWithheld || request.Withheld == nil {
			return reply.Data.Dict()
		}
		sent, request.Withheld = env.Grains, nil
	}
}

// PublishGrains implements Link.
func (l *RemoteLink) PublishGrains(ctx context.Context, current *value.Dict) error {
	encoded, err := value.Encode(current)
	if err != nil {
		return err
	}
	return l.Caller.Call(ctx, transport.OpGrains, transport.Grains{Grains: encoded}, nil)
}

// Ask implements Link.
func (l *RemoteLink) Ask(ctx context.Context, service string, request *value.Dict) (value.Value, error) {
	encoded, err := value.Encode(request)
	if err != nil {
		return nil, err
	}
	var answer value.Encoded
	if err := l.Caller.Call(ctx, transport.OpAsk, transport.Ask{Service: service, Nonce: rand.Text(), Request: encoded}, &answer); err != nil {
		return nil, err
	}
	return answer.Decode()
}
