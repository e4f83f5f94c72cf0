package minion

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/transport"
)

// Daemon takes jobs from a master for one minion. A process may hold thousands.
type Daemon struct {
	*Runner
	client  *transport.Client
	journal journal
	clock   masterClock
	called  chan struct{} // a master wants a hello
	life    context.Context

	redelivering sync.Mutex // a whole fleet does it at once

	mu       sync.Mutex
	known    map[string]int // jobs from their arrival until the master has their return
	posted   map[string]transport.Outcome
	work     sync.WaitGroup
	lastOwn  time.Time
	stopping atomic.Bool
}

// Extension runs beside a daemon's jobs, from its first hello until ctx ends.
type Extension func(ctx context.Context, daemon *Daemon)

// Serve runs a minion's daemon until ctx ends, and then gives its jobs some time to finish. It sets
// options.Link itself.
func Serve(ctx context.Context, options Options) error {
	unlock, err := files.LockFolder(options.Config.DataPath(), "another minion")
	if err != nil {
		return err
	}
	defer unlock()
	life, die := context.WithCancelCause(context.WithoutCancel(ctx))
	defer die(nil)
	d, err := newDaemon(life, options)
	if err != nil {
		return err
	}
	defer d.store.Close()
	if options.OnStart != nil {
		options.OnStart(d.Runner)
	}
	undelivered, err := d.journal.open()
	if err != nil {
		return err
	}
	for jid, outcome := range undelivered {
		d.take(jid, func() { d.deliver(jid, outcome, true) })
	}
	go d.client.Stay(life, d.Config().Seconds("acceptance_wait_time"))
	var beside sync.WaitGroup
	d.answerRollCalls(ctx, func() {
		for _, extension := range options.Extensions {
			beside.Go(func() { extension(ctx, d) })
		}
	})
	d.drain(die)
	beside.Wait()
	return nil
}

func newDaemon(life context.Context, options Options) (*Daemon, error) {
	link := &RemoteLink{Resolved: true}
	options.Link = link
	runner, err := NewRunner(life, options)
	if err != nil {
		return nil, err
	}
	login, err := LoginOf(options.Config, runner.Grains())
	if err != nil {
		return nil, err
	}
	d := &Daemon{Runner: runner, life: life, journal: journal(options.Config.DataPath("jobs")),
		called: make(chan struct{}, 1), known: map[string]int{}, posted: map[string]transport.Outcome{}}
	d.client = transport.NewClient(login, orders{d}, options.Log)
	link.Caller = d.client
	return d, nil
}

// RunOwn runs a job that the minion starts by itself and, with record, adds it to the master's history.
func (d *Daemon) RunOwn(request job.Request, record bool) {
	d.mu.Lock()
	if d.stopping.Load() {
		d.mu.Unlock()
		return
	}
	d.lastOwn = d.lastOwn.Add(time.Microsecond)
	if now := time.Now().Truncate(time.Microsecond); now.After(d.lastOwn) {
		d.lastOwn = now
	}
	request.JID, request.Target, request.TargetKind = job.NewJID(d.lastOwn), d.Config().Text("id"), "glob"
	d.work.Add(1)
	d.mu.Unlock()
	defer d.work.Done()
	outcome := d.Run(d.life, request)
	if outcome.Status != job.Succeeded {
		d.options.Log.Warn("a job failed", "jid", request.JID, "function", request.Steps[0].Function, "user", request.User)
	}
	if !record && request.Returners == nil {
		return
	}
	if err := Record(d.life, d.client, request, outcome); err != nil {
		d.options.Log.Warn("a result is not in the master's job history", "jid", request.JID, "error", err)
	}
}

// answerRollCalls says hello after each connection and to each new master, and now and then besides,
// which keeps the clocks in step.
func (d *Daemon) answerRollCalls(ctx context.Context, started func()) {
	const helloInterval, retryInterval = 30 * time.Minute, 5 * time.Second
	for first, pause := true, helloInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-d.called:
		case <-time.After(pause):
		}
		err := d.hello(ctx, first)
		if err != nil && ctx.Err() == nil {
			d.options.Log.Warn("the master does not take this minion on", "error", err)
			pause = retryInterval
		} else if pause = helloInterval; err == nil && first {
			first = false
			started()
		}
	}
}

var errClone = errors.New("another daemon with the same id and key takes its jobs; a cloned machine needs an id and key of its own")

func (d *Daemon) hello(ctx context.Context, first bool) error {
	if first && d.pillar.last.Load() == nil {
		// Before any job, as the pillar may hold minion_blackout.
		_, err := d.RefreshPillar(ctx)
		if _, answered := errors.AsType[*transport.RemoteError](err); answered {
			d.options.Log.Error("the pillar does not compile", "error", err)
		} else if err != nil {
			return err
		}
	}
	if d.options.Prepare != nil {
		if err := d.options.Prepare(ctx, d.Runner); err != nil {
			return err
		}
	}
	grains, err := value.Encode(d.Grains())
	if err != nil {
		return err
	}
	running := slices.Collect(maps.Keys(d.States()))
	welcome, err := d.Greet(ctx, d.client, transport.Hello{Instance: d.client.Instance(), Grains: grains, Started: first,
		Running: running[:min(len(running), transport.MaxBatch)]})
	if err != nil {
		return err
	} else if welcome.Clone {
		return errClone
	}
	d.clock.set(welcome.Now)
	return nil
}

// drain lets running jobs finish, so that a state that restarts the minion still returns.
func (d *Daemon) drain(die context.CancelCauseFunc) {
	d.mu.Lock()
	d.stopping.Store(true)
	d.redeliverAll()
	d.mu.Unlock()
	done := make(chan struct{})
	go func() {
		d.work.Wait()
		close(done)
	}()
	waitFor := func(most time.Duration) {
		select {
		case <-done:
		case <-time.After(most):
		}
	}
	for deadline := time.Now().Add(d.Config().Seconds("shutdown_wait_seconds")); len(d.States()) > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	for jid := range d.States() {
		d.Kill(jid, int(syscall.SIGTERM))
	}
	waitFor(2 * time.Second) // for the returns to be sent; the journal keeps those that are not
	die(errors.New("the minion is stopping"))
	waitFor(5 * time.Second)
}
