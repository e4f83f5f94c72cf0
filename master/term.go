package master

import (
	"context"
	"errors"
	"io"
	"maps"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"natron/fileserver"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master/fleet"
	"natron/master/jobs"
	"natron/master/keys"
	"natron/transport"
)

// Term is one stretch of a master's being in charge. All that it holds in memory is rebuilt from the
// stores and from the minions' hellos, so a restart and a failover are the same thing.
type Term struct {
	*Master
	Fleet *fleet.Fleet
	Jobs  *jobs.Engine
	State job.Store // what extensions keep for the term

	ctx       context.Context
	started   time.Time
	group     *errgroup.Group
	services  map[string]Service
	forgotten []func(id string)
	answers   answers
	rates     rates
	rendering chan struct{}
	loggingIn chan struct{}
	expected  sync.Map // by id: until when a minion that has not said hello may be on its way
}

// returnGrace is how long the master expects a minion to take to come in.
const returnGrace = 30 * time.Second

// Service answers a minion's Ask. The id is proved; nothing in the request is.
type Service func(ctx context.Context, id string, request *value.Dict) (value.Value, error)

// Offer adds a service for minions. It is for extensions, while they start.
func (t *Term) Offer(name string, service Service) { t.services[name] = service }

// OnForget has forget called for each minion whose key stops being accepted. It is for extensions,
// while they start.
func (t *Term) OnForget(forget func(id string)) { t.forgotten = append(t.forgotten, forget) }

// Go runs work until the term ends. An error ends the term.
func (t *Term) Go(work func(ctx context.Context) error) {
	t.group.Go(func() error { return work(t.ctx) })
}

// Context ends with the term.
func (t *Term) Context() context.Context { return t.ctx }

// extensionError is a fault in the configuration, which trying again cannot mend.
type extensionError struct{ error }

func (m *Master) serveTerm(ctx context.Context) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	t := &Term{Master: m, started: time.Now(), services: map[string]Service{}, loggingIn: make(chan struct{}, 8), rendering: make(chan struct{}, 8*runtime.GOMAXPROCS(0))}
	t.group, t.ctx = errgroup.WithContext(ctx)
	service, err := m.broker.NewService()
	if err != nil {
		return err
	}
	defer service.Close()
	if err := t.start(service); err != nil {
		end()
		_ = t.group.Wait() // err is the cause
		return err
	}
	m.term.Store(t)
	defer m.term.Store(nil)
	m.Log.Info("this master is in charge", "port", m.broker.Port())
	m.announceReady()
	return t.group.Wait()
}

func (t *Term) start(service *transport.Service) (err error) {
	if t.Fleet, err = fleet.New(t.ctx, t.Store, service); err != nil {
		return err
	}
	for _, id := range t.Keys.IDs(keys.Accepted) {
		t.expect(id)
	}
	t.Jobs, err = jobs.NewEngine(t.ctx, jobs.Options{Log: t.history, Daemons: t.Fleet, Events: &t.Events, Logger: t.Log,
		Gather: t.Config.Seconds("gather_job_timeout"), MaxReturn: t.Config.Int("max_return_bytes"),
		Expected: t.isExpected})
	if err != nil {
		return err
	}
	t.Go(t.Jobs.Run)
	t.Go(t.stayLeader)
	t.Go(func(ctx context.Context) error {
		t.Fleet.Run(ctx, t.Log)
		return nil
	})
	for _, extension := range t.Extensions {
		if err := extension(t); errors.Is(err, transport.ErrTryLater) || err != nil && t.ctx.Err() != nil {
			return err
		} else if err != nil {
			return &extensionError{err}
		}
	}
	stop, err := transport.AcceptTunnels(t.peers, func(conn io.ReadWriteCloser, uid int) {
		transport.ServeCommand(t.ctx, conn, uid, t.command)
	})
	if err != nil {
		return err
	}
	context.AfterFunc(t.ctx, stop)
	handlers := t.minionHandlers()
	maps.Copy(handlers, fileserver.NewService(t.Files.View).Handlers())
	return service.Serve(t.ctx, transport.Listener{Handlers: handlers, Accepted: t.Keys.HasAccepted, Posted: t.Jobs.Posted, Gone: t.gone})
}

func (t *Term) stayLeader(ctx context.Context) error {
	for t.Store.Replicas > 1 && transport.Sleep(ctx, 200*time.Millisecond) == nil {
		if !t.leads() {
			return errors.New("its server no longer leads the cluster")
		}
	}
	return nil
}

// expect has jobs wait for a minion that may not be back yet, or whose key has only now been accepted.
func (t *Term) expect(id string) { t.expected.Store(id, time.Now().Add(returnGrace)) }

func (t *Term) isExpected(id string) bool {
	until, ok := t.expected.Load(id)
	return ok && time.Now().Before(until.(time.Time))
}

// JustStarted reports whether minions may still be on their way back to this master.
func (t *Term) JustStarted() bool { return time.Since(t.started) < returnGrace }

func (t *Term) gone(gone transport.Gone) {
	t.Fleet.Leave(gone.ID, gone.Instance)
	if gone.JID != "" {
		t.Jobs.Undelivered(gone.ID, gone.JID)
	}
}

func (t *Term) forget(id string) {
	t.expected.Delete(id)
	t.Fleet.Forget(id)
	for _, forget := range t.forgotten {
		forget(id)
	}
}
