package master

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"natron/internal/job"
	"natron/internal/value"
	"natron/state/pillar"
)

// MinionEnv returns the surroundings in which the master renders for a minion. The caller closes env.Job.
func (t *Term) MinionEnv(id string, grains *value.Dict) *job.Env {
	env := &job.Env{
		ID:        id,
		Config:    t.Config.With(value.DictOf("id", id)),
		Grains:    grains,
		Files:     t.Files.View(),
		Functions: t.Functions,
		Log:       t.Log,
		Job:       &job.Store{},
		Process:   &t.Process,
	}
	host := &Host{Term: t, env: env}
	env.Host, env.Site = host, host
	own := &value.Dict{}
	env.Pillar = func(context.Context) (*value.Dict, error) { return own, nil }
	return env
}

// ID returns the name by which the master runs things itself.
func (m *Master) ID() string {
	if id := m.Config.Text("id"); id != "" {
		return id
	}
	name, _ := os.Hostname()
	return name + "_master"
}

// RunnerEnv returns the surroundings of a runner function. The caller closes env.Job.
func (t *Term) RunnerEnv(operator Operator) *job.Env {
	env := t.MinionEnv(t.ID(), t.Grains())
	env.JID, env.Functions = job.NewJID(time.Now()), t.Runners
	HostOf(env).Operator = operator
	return env
}

// Operator is who has started a runner function.
type Operator struct {
	User string
	// Started, if set, is given the id of the job before the function runs.
	Started func(jid string)
	// Emit, if set, sends part of the result at once, for a function that streams.
	Emit func(value.Value) error
}

// Host is the job.Host and job.Site of whatever runs on the master.
type Host struct {
	*Term
	Operator Operator
	env      *job.Env
}

// HostOf returns the master that a function runs on, or nil if it runs on a minion.
func HostOf(env *job.Env) *Host {
	host, _ := env.Host.(*Host)
	return host
}

// CompilePillar implements job.Site.
func (h *Host) CompilePillar(ctx context.Context, pillarenv string) (*value.Dict, error) {
	if h.env.JID == "" {
		return nil, errors.New("a pillar cannot ask for the pillar while it is being compiled")
	}
	env := h.MinionEnv(h.env.ID, h.env.Grains)
	defer env.Job.Close()
	return pillar.Compile(ctx, env, pillarenv)
}

// Tops implements job.Site.
func (h *Host) Tops(ctx context.Context) (*value.Dict, error) { return pillar.Tops(ctx, h.env) }

// Pillar implements job.Host.
func (h *Host) Pillar(ctx context.Context) (*value.Dict, error) { return h.CompilePillar(ctx, "") }

// RefreshPillar implements job.Host.
func (h *Host) RefreshPillar(ctx context.Context) (*value.Dict, error) { return h.Pillar(ctx) }

// RefreshGrains implements job.Host.
func (h *Host) RefreshGrains(context.Context) (*value.Dict, error) { return h.env.Grains.Clone(), nil }

// Progress implements job.Host.
func (h *Host) Progress(string, string) {}

// SendEvent implements job.Host.
func (h *Host) SendEvent(_ context.Context, tag string, data *value.Dict) error {
	h.Events.Fire(tag, data.Clone().Clone)
	return nil
}

// Ask calls a service for minions from the master itself, in the name of the minion being rendered for.
func (h *Host) Ask(ctx context.Context, service string, request *value.Dict) (value.Value, error) {
	if h.services[service] == nil {
		return nil, fmt.Errorf("the master has no service '%s'", service)
	}
	return h.services[service](ctx, h.env.ID, request)
}
