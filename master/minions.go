package master

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/transport"
)

type nothing = transport.Nothing

func (t *Term) minionHandlers() transport.Handlers {
	return transport.Handlers{
		transport.OpHello:  transport.Handle(t.hello),
		transport.OpPillar: transport.Handle(t.pillar),
		transport.OpClaim:  transport.Handle(t.Jobs.Claim),
		transport.OpSettle: transport.Handle(t.Jobs.Settle),
		transport.OpAsk:    transport.Handle(t.ask),
		transport.OpRecord: transport.Handle(t.record),
		transport.OpGrains: transport.Handle(func(_ context.Context, id string, request transport.Grains) (nothing, error) {
			return nothing{}, t.Fleet.SetGrains(id, request.Grains)
		}),
		transport.OpPart: transport.Handle(func(ctx context.Context, id string, part transport.Part) (nothing, error) {
			return nothing{}, t.Jobs.Part(ctx, id, part)
		}),
		transport.OpReturn: transport.Handle(func(ctx context.Context, id string, returned transport.Return) (nothing, error) {
			return nothing{}, t.Jobs.Return(ctx, id, returned)
		}),
		transport.OpReport: transport.Handle(func(_ context.Context, id string, report transport.Report) (nothing, error) {
			if t.Fleet.Heard(id, report.Instance) {
				t.Jobs.Reported(id, report)
			}
			return nothing{}, nil
		}),
	}
}

// StateSettings returns the master's settings that decide how its minions compile states.
func StateSettings(settings *config.Config) *value.Dict {
	shared := &value.Dict{}
	for _, key := range []string{
		"renderer", "failhard", "state_top", "state_top_saltenv", "top_file_merging_strategy", "env_order", "default_top",
		"nodegroups", "state_auto_order", "jinja_env", "jinja_sls_env", "jinja_lstrip_blocks", "jinja_trim_blocks", "strict_arguments",
	} {
		// What the master leaves at its default, a minion may set for itself.
		if !value.Equal(settings.Get(key), config.Defaults(config.Master).Get(key)) {
			shared.Set(key, settings.Get(key))
		}
	}
	return shared
}

type sharedSettings struct {
	once    sync.Once
	encoded value.Encoded
}

func (t *Term) hello(ctx context.Context, id string, hello transport.Hello) (transport.Welcome, error) {
	shared := job.Slot[sharedSettings](&t.Process)
	shared.once.Do(func() { shared.encoded, _ = value.Encode(StateSettings(t.Config)) }) // they came from YAML
	welcome := transport.Welcome{Settings: shared.encoded}
	if hello.Instance != "" {
		if err := transport.CheckInstance(hello.Instance); err != nil {
			return welcome, err
		}
		known := t.Fleet.IsCloned(id)
		welcome.Clone = !t.Fleet.Join(ctx, id, hello.Instance)
		if welcome.Clone && !known {
			t.Log.Warn("two daemons share one key, as on a cloned machine; only the first gets jobs", "minion", id)
			t.Events.Fire("salt/minion/"+id+"/clone", func() *value.Dict { return value.DictOf("id", id) })
		} else if !welcome.Clone {
			t.arrived(ctx, id, hello)
		}
	}
	welcome.Now = time.Now().UnixNano()
	return welcome, nil
}

func (t *Term) arrived(ctx context.Context, id string, hello transport.Hello) {
	if err := t.Fleet.SetGrains(id, hello.Grains); err != nil {
		t.Log.Warn("a minion's grains were refused", "minion", id, "error", err)
	}
	t.Jobs.Arrived(ctx, id, hello.Instance, hello.Running)
	t.expected.Delete(id)
	if hello.Started && t.rates.spend(id, 0) {
		t.Events.Fire("salt/minion/"+id+"/start", func() *value.Dict {
			return value.DictOf("id", id, "cmd", "_minion_event", "pretag", nil, "tag", "salt/minion/"+id+"/start",
				"data", "Minion "+id+" started at "+time.Now().Format(time.ANSIC))
		})
	}
}

// record keeps a job that a minion ran by itself. It is rationed, or one minion could push the
// whole fleet's history out.
func (t *Term) record(ctx context.Context, id string, own transport.OwnJob) (nothing, error) {
	if !t.rates.spend(id, len(own.Outcome.Value)) {
		return nothing{}, errors.New("this minion has sent too many results of its own; this one is not kept")
	}
	request, err := own.Job.Request()
	if err != nil || len(request.Steps) != 1 {
		return nothing{}, errors.New("malformed job")
	}
	request.Target, request.TargetKind, request.User = id, "glob", fmt.Sprintf("%.64s@%s", request.User, id)
	return nothing{}, t.Jobs.Record(ctx, id, request, own.Outcome)
}

func (t *Term) ask(ctx context.Context, id string, ask transport.Ask) (value.Encoded, error) {
	service := t.services[ask.Service]
	if service == nil {
		return nil, fmt.Errorf("the master has no service '%.40s'", ask.Service)
	}
	return t.answers.once(id, ask.Nonce, func() (value.Encoded, error) {
		request, err := ask.Request.Dict()
		if err != nil {
			return nil, err
		}
		answer, err := service(ctx, id, request)
		if err != nil {
			return nil, err
		}
		return value.Encode(answer)
	})
}
