// Package saltutil is the functions by which an operator steers a minion: its jobs, its data and its key.
package saltutil

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/state/custom"
	"natron/state/top"
	"natron/transport"
)

// Functions returns the family.
func Functions() []job.Function {
	refreshPillar := job.Define("saltutil.refresh_pillar", "Compiles the pillar again, and keeps it for later jobs.", refreshPillar)
	return slices.Concat(custom.Syncer{Saltenvs: topEnvs}.Functions(), custom.CacheFunctions(), []job.Function{
		job.Query("saltutil.running", "Lists the minion's running jobs.", running),
		job.Query("saltutil.is_running", "Lists the running jobs whose function matches a glob.", isRunning),
		job.Query("saltutil.find_job", "Describes a job if it is running.", findJob),
		job.Define("saltutil.term_job", "Stops a job and the commands that it runs.", signalOne(15)),
		job.Define("saltutil.kill_job", "Stops a job and the commands that it runs.", signalOne(9)),
		job.Define("saltutil.signal_job", "Stops a job, as if by signal 2, 9 or 15.", signalJob),
		job.Define("saltutil.term_all_jobs", "Stops every other job.", signalAll(15)),
		job.Define("saltutil.kill_all_jobs", "Stops every other job.", signalAll(9)),
		refreshPillar,
		refreshPillar.Alias("saltutil.pillar_refresh"),
		job.Define("saltutil.refresh_grains", "Collects the grains again, and tells the master.", refreshGrains),
		job.Query("saltutil.refresh_beacons", "Returns True: beacons follow a change in their settings anyway.",
			func(context.Context, *job.Env, job.NoArgs) (value.Value, error) { return true, nil }),
		job.Query("key.finger", "Returns the fingerprint of the minion's key.", finger),
		job.Query("key.public", "Returns the minion's public key, and makes the key if there is none.", publicKey),
		job.Query("key.finger_master", "Returns the fingerprint of the master that the minion has pinned.", masterFinger),
	})
}

// topEnvs returns the environments that the top file names. One that does not render, perhaps for
// want of the very modules to be synced, names none.
func topEnvs(ctx context.Context, env *job.Env) (envs []string) {
	if saltenv := env.Config.Text("saltenv"); saltenv != "" {
		return []string{saltenv}
	}
	rules, err := top.Rules(ctx, env)
	if err != nil {
		env.Log.Warn("the top file does not render, so only base is synced", "error", err)
	}
	for _, rule := range rules {
		if !slices.Contains(envs, rule.Env) {
			envs = append(envs, rule.Env)
		}
	}
	return envs
}

// others returns the running jobs but the one that asks.
func others(env *job.Env, keep func(described *value.Dict) bool) *value.List {
	list := &value.List{}
	if runner, ok := env.Host.(*minion.Runner); ok {
		for _, described := range runner.Running() {
			if described.Text("jid") != env.JID && keep(described) {
				list.Append(described)
			}
		}
	}
	return list
}

func running(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	return others(env, func(*value.Dict) bool { return true }), nil
}

func isRunning(_ context.Context, env *job.Env, a struct {
	Function string `arg:"fun,required" doc:"A glob, such as state.*."`
}) (value.Value, error) {
	return others(env, func(described *value.Dict) bool { return glob.Match(a.Function, described.Text("fun")) }), nil
}

type jobArgs struct {
	JID string `arg:"jid,required" doc:"The job's id."`
}

func findJob(_ context.Context, env *job.Env, a jobArgs) (value.Value, error) {
	for _, described := range others(env, func(described *value.Dict) bool { return described.Text("jid") == a.JID }).Items {
		return described, nil
	}
	return &value.Dict{}, nil
}

func signal(env *job.Env, jid string, number int) string {
	if runner, ok := env.Host.(*minion.Runner); ok && runner.Kill(jid, number) {
		return fmt.Sprintf("Signal %d sent to job %s at pid %d", number, jid, os.Getpid())
	}
	return ""
}

func signalOne(number int) func(context.Context, *job.Env, jobArgs) (value.Value, error) {
	return func(_ context.Context, env *job.Env, a jobArgs) (value.Value, error) {
		return signal(env, a.JID, number), nil
	}
}

func signalJob(_ context.Context, env *job.Env, a struct {
	jobArgs
	Signal int `arg:"sig,required" doc:"The signal's number."`
}) (value.Value, error) {
	if a.Signal != 2 && a.Signal != 9 && a.Signal != 15 {
		return nil, errors.New("a job is not a process of its own, so it takes only the signals that end it: 2, 9 and 15")
	}
	return signal(env, a.JID, a.Signal), nil
}

func signalAll(number int) func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		sent := &value.List{}
		others(env, func(described *value.Dict) bool {
			sent.Append(signal(env, described.Text("jid"), number))
			return false
		})
		return sent, nil
	}
}

func refreshPillar(ctx context.Context, env *job.Env, _ struct {
	_ args.Ignored `arg:"wait|timeout|clean_cache"`
}) (value.Value, error) {
	_, err := env.Host.RefreshPillar(ctx)
	return true, err
}

func refreshGrains(ctx context.Context, env *job.Env, a struct {
	Pillar bool         `arg:"refresh_pillar" default:"true" doc:"Whether to compile the pillar again too."`
	_      args.Ignored `arg:"clean_pillar_cache"`
}) (value.Value, error) {
	_, err := env.Host.RefreshGrains(ctx)
	if err == nil && a.Pillar {
		_, err = env.Host.RefreshPillar(ctx)
	}
	return true, err
}

func finger(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	identity, err := minion.Identity(env.Config)
	if err != nil {
		return nil, err
	}
	return identity.Public().Fingerprint(), nil
}

func publicKey(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	identity, err := minion.Identity(env.Config)
	if err != nil {
		return nil, err
	}
	return string(identity.Public()), nil
}

func masterFinger(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	if configured := env.Config.Text("master_finger"); configured != "" {
		return configured, nil
	}
	text, err := os.ReadFile(minion.PinFile(env.Config))
	if err != nil {
		return nil, fmt.Errorf("this minion has not met a master yet: %w", err)
	}
	key, err := transport.ParsePublicKey(string(text))
	return key.Fingerprint(), err
}
