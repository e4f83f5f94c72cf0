package rig

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/function"
	"natron/minion/grains"
)

// Crowd runs many real minions in this process, each with its own key, folder and connection. Their
// ids are prefix00000 and so on. It does not wait for them.
func (m *Master) Crowd(prefix string, count int) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	m.T.Cleanup(func() {
		stop()
		running.Wait()
	})
	base, err := config.Load(config.Minion, m.Path("crowd"), value.DictOf("master", "127.0.0.1", "master_port", m.Port, "enable_fqdns_grains", false))
	m.Check(err)
	machine, functions, process := grains.Machine(base), function.Builtin(), &job.Store{}
	for n := range count {
		id := fmt.Sprintf("%s%05d", prefix, n)
		options := minion.Options{
			Config:    base.With(value.DictOf("id", id, "data_dir", m.Path("crowd", id), "cachedir", m.Path("crowd", id), "pki_dir", m.Path("crowd", id))),
			Functions: functions, Process: process, Log: slog.New(slog.DiscardHandler),
			Grains: func(_ context.Context, settings *config.Config) (*value.Dict, error) {
				return grains.Complete(machine.Copy(), settings)
			},
		}
		running.Go(func() {
			if err := minion.Serve(ctx, options); err != nil {
				m.T.Errorf("%s: %v", id, err)
			}
		})
	}
}

// AwaitCrowd waits until a number of minions answer a ping.
func (m *Master) AwaitCrowd(count int) {
	m.T.Helper()
	m.Eventually(fmt.Sprint(count, " minions answer"), func() bool {
		time.Sleep(time.Duration(count) * 100 * time.Microsecond)
		return strings.Count(m.Run("salt-run", "manage.up").Stdout, "\n") == count &&
			strings.Count(m.Run("salt", "*", "test.ping", "--out=txt").Stdout, ": True") == count
	})
}
