package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"natron/internal/clock"
)

// Orders receives what a master sends to a daemon, in the order in which it was sent. The methods
// must not block.
type Orders interface {
	// RollCall says that a master does not know this daemon yet, and wants a Hello.
	RollCall()
	// Job brings an encoded Job.
	Job(order []byte)
	// Probe asks for a Report.
	Probe(probe Probe)
}

// Client is a minion's connection to its masters. It reconnects until it is closed.
type Client struct {
	login    Login
	instance string
	orders   Orders // nil for salt-call
	log      *slog.Logger

	mu      sync.Mutex
	line    *line
	lastErr error
	changed chan struct{} // closed when line changes
	calls   map[string]*call
	counter uint64
}

// line is one connection's life.
type line struct {
	conn *nats.Conn
	lost chan struct{}
}

// NewClient returns a client that is not yet connected. Orders may be nil.
func NewClient(login Login, orders Orders, log *slog.Logger) *Client {
	return &Client{login: login, instance: rand.Text()[:12], orders: orders, log: log,
		changed: make(chan struct{}), calls: map[string]*call{}}
}

// Instance names this run of the program.
func (c *Client) Instance() string { return c.instance }

// Connect tries each master once. A refusal says more than a master that is down, so it is the one reported.
func (c *Client) Connect(ctx context.Context) error {
	var failure error
	first := mathrand.IntN(len(c.login.Masters))
	for i := range c.login.Masters {
		address := c.login.Masters[(first+i)%len(c.login.Masters)]
		fresh, err := c.open(ctx, address)
		if err == nil {
			c.setLine(fresh, nil)
			return nil
		}
		if !errors.Is(failure, ErrNotAccepted) {
			failure = fmt.Errorf("cannot log in at %s: %w", address, err)
		}
	}
	c.setLine(nil, failure)
	return failure
}

func (c *Client) open(ctx context.Context, address string) (*line, error) {
	lost := make(chan struct{})
	conn, err := c.login.Dial(ctx, address, nats.ClosedHandler(func(*nats.Conn) { close(lost) }))
	if err != nil {
		return nil, err
	}
	prefix := downSubject(c.login.ID, c.instance, "")
	_, err = conn.Subscribe(prefix+">", func(message *nats.Msg) { c.receive(message.Subject[len(prefix):], message) })
	if err == nil && c.orders != nil {
		_, err = conn.Subscribe(rollCall, func(*nats.Msg) {
			c.retryCalls()
			c.orders.RollCall()
		})
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &line{conn: conn, lost: lost}, nil
}

func (c *Client) receive(kind string, message *nats.Msg) {
	var probe Probe
	if number, isReply := strings.CutPrefix(kind, orderReply+"."); isReply {
		c.receiveReply(number, message.Data)
	} else if kind == orderJob && c.orders != nil {
		c.orders.Job(message.Data)
	} else if kind == orderProbe && c.orders != nil && Unmarshal(message.Data, &probe) == nil {
		c.orders.Probe(probe)
	}
}

func (c *Client) setLine(fresh *line, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.line, c.lastErr = fresh, err
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *Client) current() (*line, <-chan struct{}, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.line, c.changed, c.lastErr
}

// IsConnected reports whether the client has a connection that it does not know to be lost.
func (c *Client) IsConnected() bool {
	open, _, _ := c.current()
	return open != nil
}

// Stay keeps the client connected until ctx ends. Between attempts it waits up to longestWait, at
// random, so that a fleet does not come back all at once.
func (c *Client) Stay(ctx context.Context, longestWait time.Duration) {
	const shortestWait = 50 * time.Millisecond
	reported := ""
	for wait := shortestWait; ctx.Err() == nil; wait = max(shortestWait, min(wait*3/2, longestWait)) {
		if open, _, _ := c.current(); open != nil {
			c.hold(ctx, open)
			wait, reported = shortestWait, ""
		} else if err := c.Connect(ctx); err == nil {
			continue
		} else if err.Error() != reported && ctx.Err() == nil {
			reported = err.Error()
			c.log.Warn("no master yet; trying on", "error", err)
		}
		_ = Sleep(ctx, wait)
	}
}

func (c *Client) hold(ctx context.Context, open *line) {
	if c.orders != nil {
		c.orders.RollCall()
	}
	select {
	case <-open.lost:
		c.log.Info("the connection to the master was lost", "error", open.conn.LastError())
	case <-ctx.Done():
		open.conn.Close()
	}
	c.setLine(nil, errors.New("the connection to the master was lost"))
}

// Sleep waits for between half of most and all of it, or until ctx ends.
func Sleep(ctx context.Context, most time.Duration) error {
	return clock.Sleep(ctx, most/2+mathrand.N(most/2+1))
}
