package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
)

// Limits on the requests being served. Past them a minion is told to try later, so that one minion
// can take neither the master's memory nor the others' turn.
const (
	maxRequestsPerMinion = 32
	maxBytesPerMinion    = 4 << 20
	maxBytesInAll        = 256 << 20
)

// Service is the master's end of the talk with minions.
type Service struct {
	conn    *nats.Conn
	serving sync.WaitGroup

	mu     sync.Mutex
	loads  map[string]load
	bytes  int
	closed bool
}

type load struct{ requests, bytes int }

// NewService connects to the minions' account. Serve makes it answer them.
func (b *Broker) NewService() (*Service, error) {
	conn, err := b.connect(fleetAccount)
	return &Service{conn: conn, loads: map[string]load{}}, err
}

// Gone says that an order found no daemon listening. JID is empty for a probe.
type Gone struct{ ID, Instance, JID string }

// Listener is what a Service passes the minions' messages to. Only Handlers may block.
type Listener struct {
	Handlers Handlers
	// Accepted is asked about the sender of each message.
	Accepted func(id string) bool
	// Posted is offered each return that wants no reply. One that it does not take goes to Handlers.
	Posted func(id string, returned Return) bool
	Gone   func(Gone)
}

// Serve answers requests until Close, and calls every daemon to say hello.
func (s *Service) Serve(ctx context.Context, listener Listener) error {
	_, err := s.conn.Subscribe(gonePrefix+">", func(message *nats.Msg) {
		if parts := strings.Split(message.Subject[len(gonePrefix):], "."); len(parts) == 3 {
			id, _ := IDOf(parts[0])
			listener.Gone(Gone{ID: id, Instance: parts[1], JID: strings.TrimPrefix(parts[2], orderProbe)})
		}
	})
	if err != nil {
		return err
	}
	if _, err = s.conn.Subscribe(upPrefix+"*.*", func(message *nats.Msg) { s.receive(ctx, listener, message) }); err != nil {
		return err
	}
	return s.conn.Publish(rollCall, nil)
}

func (s *Service) receive(ctx context.Context, listener Listener, message *nats.Msg) {
	token, operation, _ := strings.Cut(message.Subject[len(upPrefix):], ".")
	id, ok := IDOf(token)
	if !ok || !listener.Accepted(id) {
		return
	}
	if message.Reply == "" && Operation(operation) == OpReturn {
		var returned Return
		if wary().Unmarshal(message.Data, &returned) == nil && listener.Posted(id, returned) {
			return
		}
	} else if !isOwnInbox(token, message.Reply) {
		message.Reply = ""
	}
	s.dispatch(ctx, listener.Handlers, id, Operation(operation), message)
}

func (s *Service) dispatch(ctx context.Context, handlers Handlers, id string, operation Operation, message *nats.Msg) {
	if !s.enter(id, len(message.Data)) {
		s.reply(message.Reply, nil, fmt.Errorf("the master is busy: %w", ErrTryLater))
		return
	}
	go func() {
		defer s.leave(id, len(message.Data))
		reply, err := handlers.Answer(ctx, id, operation, message.Data)
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("the master is stopping: %w", ErrTryLater)
		}
		s.reply(message.Reply, reply, err)
	}()
}

func (s *Service) enter(id string, size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.loads[id]
	if s.closed || now.requests >= maxRequestsPerMinion || now.bytes+size > maxBytesPerMinion || s.bytes+size > maxBytesInAll {
		return false
	}
	s.loads[id] = load{now.requests + 1, now.bytes + size}
	s.bytes += size
	s.serving.Add(1)
	return true
}

func (s *Service) leave(id string, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.loads[id]; now.requests == 1 {
		delete(s.loads, id)
	} else {
		s.loads[id] = load{now.requests - 1, now.bytes - size}
	}
	s.bytes -= size
	s.serving.Done()
}

// reply ignores errors: the minion asks again if no answer comes.
func (s *Service) reply(inbox string, data []byte, err error) {
	if inbox == "" {
		return
	}
	if len(data) > MaxReplySize {
		err = fmt.Errorf("the answer is larger than %d MiB", MaxReplySize>>20)
	}
	kind := replyLast
	if errors.Is(err, ErrTryLater) {
		kind, data = replyLater, []byte(err.Error())
	} else if err != nil {
		kind, data = replyFailed, []byte(err.Error())
	}
	const most = PartSize + 1024 // so that a chunk of a file is one message
	for ; len(data) > most; data = data[most:] {
		_ = s.conn.Publish(inbox, slices.Concat([]byte{replyMore}, data[:most]))
	}
	_ = s.conn.Publish(inbox, slices.Concat([]byte{kind}, data))
}

// SendJob sends an encoded Job to one daemon. Whether it arrived shows in a Gone or a Report.
func (s *Service) SendJob(id, instance, jid string, order []byte) {
	_ = s.conn.PublishRequest(downSubject(id, instance, orderJob), gonePrefix+Token(id)+"."+instance+"."+jid, order)
}

// SendProbe asks one daemon for a Report.
func (s *Service) SendProbe(id, instance string, probe Probe) {
	_ = s.conn.PublishRequest(downSubject(id, instance, orderProbe), gonePrefix+Token(id)+"."+instance+"."+orderProbe, Marshal(probe))
}

// CheckInstance refuses an instance name that could not be part of a subject.
func CheckInstance(instance string) error {
	if !isWord(instance) {
		return errors.New("malformed instance name")
	}
	return nil
}

// Close stops answering, and waits for the handlers, whose context must have ended.
func (s *Service) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.serving.Wait()
	s.conn.Close()
}
