package transport

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// The accounts keep minions' subjects apart from JetStream and from the masters' own talk.
const (
	fleetAccount  = "FLEET"
	storeAccount  = "STORE"
	systemAccount = "SYS"
)

// BrokerOptions configure the embedded NATS server.
type BrokerOptions struct {
	Host        string
	Port        int
	Identity    *Identity
	StoreFolder string
	Cluster     *Cluster // nil for a lone master
	Log         *slog.Logger
}

// Cluster joins masters that share one Identity.
type Cluster struct {
	Name  string // this master's, unique in the cluster
	Port  int
	Peers []string // host:port of the others
}

// Broker is a running NATS server.
type Broker struct {
	server *server.Server
	gate   *gate
	log    *brokerLog
}

// loginTimeout lets thousands of minions through the handshake at once on a small machine.
const loginTimeout = 30 * time.Second

// StartBroker starts NATS. It lets no minion in until Admit is called.
func StartBroker(ctx context.Context, options BrokerOptions) (*Broker, error) {
	b := &Broker{
		gate: &gate{master: options.Identity.Public(), secret: rand.Text(), opened: make(chan struct{}), closing: make(chan struct{}),
			connections: map[string][]uint64{}},
		log: &brokerLog{log: options.Log.With("part", "nats"), fatal: make(chan error, 1)},
	}
	settings, err := serverOptions(options, b.gate)
	if err != nil {
		return nil, err
	}
	if b.server, err = server.NewServer(settings); err != nil {
		return nil, err
	}
	b.gate.server = b.server
	b.server.SetLoggerV2(b.log, false, false, false)
	b.server.Start()
	if err := b.enableStore(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func serverOptions(options BrokerOptions, gate *gate) (*server.Options, error) {
	clientTLS, err := options.Identity.tlsConfig()
	if err != nil {
		return nil, err
	}
	settings := &server.Options{
		ServerName: "master", Host: options.Host, Port: options.Port,
		NoSigs: true, NoLog: true, DisableJetStreamBanner: true,
		TLSConfig: clientTLS, TLS: true, TLSTimeout: loginTimeout.Seconds(), AuthTimeout: loginTimeout.Seconds(),
		NoSublistCache:        true, // it holds 1,024 subjects, and each minion has its own
		DisableShortFirstPing: true, PingInterval: time.Minute, MaxSubs: 256, MaxConn: 1 << 20,
		CustomClientAuthentication: gate, AlwaysEnableNonce: true,
		Accounts:      []*server.Account{server.NewAccount(fleetAccount), server.NewAccount(storeAccount), server.NewAccount(systemAccount)},
		SystemAccount: systemAccount,
		JetStream:     true, StoreDir: options.StoreFolder, SyncAlways: true,
		JetStreamMaxStore: math.MaxInt64 / 16, JetStreamMaxMemory: 1 << 20,
	}
	if options.Cluster == nil {
		return settings, nil
	}
	// Routes skip the gate, so a peer must prove that it holds the masters' own key.
	routeTLS := trustByKey(clientTLS.Clone(), func(key PublicKey) error {
		if key != gate.master {
			return errors.New("the peer does not hold this cluster's master key")
		}
		return nil
	})
	routeTLS.ClientAuth = tls.RequireAnyClientCert
	settings.ServerName = options.Cluster.Name
	settings.Cluster = server.ClusterOpts{Name: "natron", Host: options.Host, Port: options.Cluster.Port,
		TLSConfig: routeTLS, TLSTimeout: loginTimeout.Seconds(), NoAdvertise: true, PingInterval: 2 * time.Second, MaxPingsOut: 4}
	for _, peer := range options.Cluster.Peers {
		settings.Routes = append(settings.Routes, &url.URL{Scheme: "nats-route", Host: peer})
	}
	return settings, nil
}

func (b *Broker) enableStore(ctx context.Context) error {
	for !b.server.ReadyForConnections(5 * time.Millisecond) {
		select {
		case err := <-b.log.fatal:
			return err
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
	}
	account, err := b.server.LookupAccount(storeAccount)
	if err != nil {
		return err
	}
	return account.EnableJetStream(nil, nil)
}

// Failed yields the error after which the server cannot go on.
func (b *Broker) Failed() <-chan error { return b.log.fatal }

// Port returns the port that minions connect to.
func (b *Broker) Port() int {
	address, _ := b.server.Addr().(*net.TCPAddr)
	return address.Port
}

// Connections returns the number of connections to this server.
func (b *Broker) Connections() int { return b.server.NumClients() }

// Leads reports whether this server is the one that writes a stream.
func (b *Broker) Leads(stream string) bool {
	return b.server.JetStreamIsStreamLeader(storeAccount, stream)
}

// StoreConnection returns a connection to JetStream and to the other masters.
func (b *Broker) StoreConnection() (*nats.Conn, error) { return b.connect(storeAccount) }

func (b *Broker) connect(account string) (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(b.server), nats.UserInfo(account, b.gate.secret),
		nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.Timeout(loginTimeout),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.log.Warnf("%v", err) }))
}

// Close stops the server.
func (b *Broker) Close() {
	close(b.gate.closing)
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// Address returns host:port, where host may bring its own port.
func Address(host string, port int) string {
	if _, _, err := net.SplitHostPort(host); err == nil {
		return host
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port))
}
