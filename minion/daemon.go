package minion

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/transport"
)

// Daemon takes jobs from a master for one minion. A process may hold thousands.
type Daemon struct {
	*Runner
	client  *transport.Client // nil if it is masterless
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
	var beside sync.WaitGroup
	extend := func() {
		for _, extension := range options.Extensions {
			beside.Go(func() { extension(ctx, d) })
		}
	}
	if d.client == nil {
		d.serveAlone(ctx, extend)
	} else if err := d.serveMaster(ctx, extend); err != nil {
		return err
	}
	d.drain(die)
	beside.Wait()
	return nil
}

// serveAlone runs only the minion's own jobs, such as its schedule. It never connects to a master.
func (d *Daemon) serveAlone(ctx context.Context, started func()) {
	if _, err := d.RefreshPillar(ctx); err != nil {
		d.options.Log.Error("the pillar does not compile", "error", err)
	}
	started()
	<-ctx.Done()
}

func (d *Daemon) serveMaster(ctx context.Context, started func()) error {
	undelivered, err := d.journal.open()
	if err != nil {
		return err
	}
	for jid, outcome := range undelivered {
		d.take(jid, func() { d.deliver(jid, outcome, true) })
	}
	go d.client.Stay(d.life, d.Config().Seconds("acceptance_wait_time"))
	d.answerRollCalls(ctx, started)
	return nil
}

func newDaemon(life context.Context, options Options) (*Daemon, error) {
	if options.Config.Masterless() {
		runner, err := NewLocalRunner(life, options)
		return &Daemon{Runner: runner, life: life}, err
	}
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
	if d.client == nil || !record && request.Returners == nil {
		return
	}
	if err := Record(d.life, d.client, request, outcome); err != nil {
		d.options.Log.Warn("a result is not in the master's job history", "jid", request.JID, "error", err)
	}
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
