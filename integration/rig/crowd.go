package rig

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/function"
	"natron/minion/grains"
)

// crowdArgument makes a test's program run minions instead of tests.
const crowdArgument = "crowd"

// Crowd runs many real minions, each with its own key, folder and connection, in a few processes.
// Their ids are m00000 and so on. It does not wait for them.
func (m *Master) Crowd(count int) {
	const perProcess = 2500 // each holds two descriptors
	program, err := os.Executable()
	m.Check(err)
	own := &Site{T: m.T, Dir: m.Dir, Bin: "/"}
	for first := 0; first < count; first += perProcess {
		own.Daemon("crowd", program, crowdArgument, fmt.Sprint(m.Port, first, min(first+perProcess, count)))
	}
}

// runCrowd is the other end of Crowd. It runs until a minion fails.
func runCrowd(description string) error {
	var port, first, end int
	if _, err := fmt.Sscan(description, &port, &first, &end); err != nil {
		return err
	}
	base, err := config.Load(config.Minion, "", value.DictOf("master", "127.0.0.1", "master_port", port, "enable_fqdns_grains", false))
	if err != nil {
		return err
	}
	machine, functions, process := grains.Machine(base), function.Builtin(), &job.Store{}
	running, ctx := errgroup.WithContext(context.Background())
	for n := first; n < end; n++ {
		id := fmt.Sprintf("m%05d", n)
		folder := filepath.Join(config.Folder(""), id)
		options := minion.Options{
			Config:    base.With(value.DictOf("id", id, "data_dir", folder, "cachedir", folder, "pki_dir", folder)),
			Functions: functions, Process: process, Log: slog.New(slog.DiscardHandler),
			Grains: func(_ context.Context, settings *config.Config) (*value.Dict, error) {
				return grains.Complete(machine.Copy(), settings)
			},
		}
		running.Go(func() error { return minion.Serve(ctx, options) })
	}
	return running.Wait()
}

// AwaitCrowd waits until a number of minions answer a ping.
func (m *Master) AwaitCrowd(count int) {
	m.T.Helper()
	answering := func(mark string, words ...string) int {
		time.Sleep(time.Duration(count) * 100 * time.Microsecond)
		return strings.Count(m.Run(words...).Stdout, mark)
	}
	for most := 0; most < count; {
		m.Eventually(fmt.Sprint("more than ", most, " minions are up"), func() bool {
			up, before := answering("\n", "salt-run", "manage.up"), most
			most = max(most, up)
			return most > before
		})
	}
	m.Eventually("all the minions answer", func() bool { return answering(": True", "salt", "*", "test.ping", "--out=txt") == count })
}
