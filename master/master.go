// Package master is the daemon that minions connect to. Of the masters of a cluster, all admit
// minions and keep the data, and one at a time is in charge: see Term.
package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"natron/fileserver"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/master/events"
	"natron/master/jobs"
	"natron/master/keys"
	"natron/transport"
)

// Options is what a master is made of.
type Options struct {
	Config *config.Config
	Log    *slog.Logger
	// Functions are the execution functions, for the templates that the master renders.
	Functions job.Functions
	// Runners are the functions of salt-run.
	Runners job.Functions
	// Grains returns the grains of the master's own machine.
	Grains func() *value.Dict
	// Extensions are started whenever this master takes charge, before it answers anyone.
	Extensions []func(term *Term) error
	// Ready, if set, is called with the minions' port once the master first takes commands.
	Ready func(port int)
}

// Master is a running master.
type Master struct {
	Options
	Identity *transport.Identity
	Store    *transport.Store
	Keys     *keys.Store
	Events   events.Bus
	Files    *fileserver.Source
	Process  job.Store

	broker  *transport.Broker
	peers   *nats.Conn
	history *jobs.Log
	term    atomic.Pointer[Term]
	ready   sync.Once
	restart context.CancelCauseFunc
}

// IdentityPath returns where a master's private key is.
func IdentityPath(settings *config.Config) string { return settings.DataPath("master.key") }

// SocketPath returns where a master takes commands.
func SocketPath(settings *config.Config) string { return settings.Text("sock_dir") + "/natron.sock" }

var errRestart = errors.New("the master is starting afresh")

// Run runs a master until ctx ends.
func Run(ctx context.Context, options Options) error {
	unlock, err := files.LockFolder(options.Config.DataPath(), "another master")
	if err != nil {
		return err
	}
	defer unlock()
	for {
		life, end := context.WithCancelCause(ctx)
		err := (&Master{Options: options, restart: end}).run(life)
		end(nil)
		if ctx.Err() != nil {
			return nil
		} else if !errors.Is(context.Cause(life), errRestart) {
			return err
		}
	}
}

func (m *Master) run(ctx context.Context) (err error) {
	if m.Files, err = fileserver.NewSource(m.Config, &m.Process, Secrets(m.Config)); err != nil {
		return err
	}
	m.Files.Log = m.Log
	defer m.Process.Close()
	if err := restoreIdentity(m.Config); err != nil {
		return err
	}
	if m.Identity, err = transport.LoadIdentity(IdentityPath(m.Config)); err != nil {
		return err
	}
	if err := m.startBroker(ctx); err != nil {
		return err
	}
	defer m.broker.Close()
	defer m.peers.Close()
	listener, err := transport.ListenForOperators(SocketPath(m.Config), socketMode(m.Config))
	if err != nil {
		return err
	}
	defer os.Remove(SocketPath(m.Config))

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.serveOperators(ctx, listener) })
	group.Go(func() error { return m.serveMetrics(ctx) })
	group.Go(func() error {
		m.Files.Watch(ctx)
		return nil
	})
	group.Go(func() error {
		select {
		case err := <-m.broker.Failed():
			return err
		case <-ctx.Done():
			return nil
		}
	})
	group.Go(func() error {
		if err := m.openStores(ctx); err != nil {
			return err
		}
		if err := m.restoreData(ctx); err != nil {
			return err
		}
		m.broker.Admit(m.Keys)
		return m.takeTurns(ctx)
	})
	return group.Wait()
}

func (m *Master) startBroker(ctx context.Context) (err error) {
	cluster, err := clusterOf(m.Config)
	if err != nil {
		return err
	}
	folder := m.Config.DataPath("store")
	m.broker, err = transport.StartBroker(ctx, transport.BrokerOptions{Host: m.Config.Text("interface"), Port: m.Config.Int("ret_port"),
		Identity: m.Identity, StoreFolder: folder, Cluster: cluster, Log: m.Log})
	if err != nil {
		return err
	}
	replicas := 1
	if cluster != nil {
		replicas = min(len(cluster.Peers)+1, 5)
	}
	if m.peers, err = m.broker.StoreConnection(); err == nil {
		m.Store, err = transport.NewStore(m.peers, replicas, folder)
	}
	if err != nil {
		m.broker.Close()
	}
	return err
}

// clusterOf reads the settings that Salt's own master clusters use.
func clusterOf(settings *config.Config) (*transport.Cluster, error) {
	peers := settings.Strings("cluster_peers")
	if len(peers) == 0 {
		return nil, nil
	}
	cluster := &transport.Cluster{Name: transport.Token(settings.Text("id")), Port: settings.Int("cluster_pool_port")}
	if cluster.Name == "" || len(peers) < 2 {
		return nil, errors.New("a cluster has at least three masters: give each its own id, and list the others in cluster_peers")
	}
	for _, peer := range peers {
		cluster.Peers = append(cluster.Peers, transport.Address(peer, cluster.Port))
	}
	return cluster, nil
}

// openStores waits, in a cluster, until enough masters are up.
func (m *Master) openStores(ctx context.Context) error {
	for attempt := 0; ; attempt++ {
		err := m.tryStores(ctx)
		if err == nil || m.Store.Replicas == 1 {
			return err
		}
		if attempt%10 == 2 {
			m.Log.Warn("waiting for the other masters", "error", err)
		}
		if err := transport.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (m *Master) tryStores(ctx context.Context) (err error) {
	attempt := ctx
	if m.Store.Replicas > 1 { // a cluster without a leader does not answer at all
		var cancel context.CancelFunc
		attempt, cancel = context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
	}
	m.history, err = jobs.OpenLog(attempt, m.Store, m.Config.Seconds("keep_jobs_seconds"), m.Config.Int("keep_jobs_bytes"))
	if err != nil {
		return fmt.Errorf("opening the job history: %w", err)
	}
	if m.Keys, err = keys.Open(ctx, m.Store, m.Config, m.Log, m.keyChanged); err != nil {
		return fmt.Errorf("opening the keys: %w", err)
	}
	return nil
}

// takeTurns takes charge whenever this server leads the job log.
func (m *Master) takeTurns(ctx context.Context) error {
	for ctx.Err() == nil {
		pause := 100 * time.Millisecond
		if m.leads() {
			err := m.serveTerm(ctx)
			if setup, ok := errors.AsType[*extensionError](err); ok {
				return setup.error
			} else if ctx.Err() == nil {
				m.Log.Warn("this master is no longer in charge", "reason", err)
			}
			pause = time.Second
		} else {
			m.announceReady()
		}
		_ = transport.Sleep(ctx, pause)
	}
	return nil
}

func (m *Master) leads() bool { return m.Store.Replicas == 1 || m.broker.Leads(transport.LogStream) }

func (m *Master) announceReady() {
	m.ready.Do(func() {
		if m.Ready != nil {
			m.Ready(m.broker.Port())
		}
	})
}
