package transport

import (
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A master that is not in charge passes its operators' connections on to the one that is, through a
// tunnel in the masters' own account. Each piece is acknowledged once it is read, which paces the sender.

const tunnelSubject = "v1.masters.command"

// tunnelPatience is how long a piece may wait for a reader, such as a pager.
const tunnelPatience = 10 * time.Minute

type tunnelOffer struct {
	Inbox string
	UID   int
}

type tunnel struct {
	*io.PipeReader
	conn     *nats.Conn
	own      *nats.Subscription
	peer     string
	closed   chan struct{}
	closeNow sync.Once
}

func newTunnel(conn *nats.Conn) (*tunnel, error) {
	reader, writer := io.Pipe()
	t := &tunnel{PipeReader: reader, conn: conn, closed: make(chan struct{})}
	var err error
	t.own, err = conn.Subscribe(nats.NewInbox(), func(piece *nats.Msg) {
		if piece.Reply == "" { // the peer has closed
			writer.Close()
		} else if len(piece.Data) == 0 {
			_ = piece.Respond(nil)
		} else if _, err := writer.Write(piece.Data); err == nil {
			_ = piece.Respond(nil)
		}
	})
	return t, err
}

// watch closes the tunnel when the peer's master has died, which leaves nobody subscribed.
func (t *tunnel) watch() {
	for {
		select {
		case <-t.closed:
			return
		case <-time.After(time.Second):
		}
		if _, err := t.conn.Request(t.peer, nil, time.Second); errors.Is(err, nats.ErrNoResponders) || t.conn.IsClosed() {
			t.Close()
		}
	}
}

func (t *tunnel) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, PartSize) {
		if _, err := t.conn.Request(t.peer, piece, tunnelPatience); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (t *tunnel) Close() error {
	t.closeNow.Do(func() {
		close(t.closed)
		_ = t.own.Unsubscribe()
		if t.peer != "" {
			_ = t.conn.Publish(t.peer, nil)
		}
	})
	return t.PipeReader.Close()
}

// DialLeader opens a tunnel to the master in charge, for the local user uid.
func DialLeader(conn *nats.Conn, uid int) (io.ReadWriteCloser, error) {
	t, err := newTunnel(conn)
	if err != nil {
		return nil, err
	}
	answer, err := conn.Request(tunnelSubject, Marshal(tunnelOffer{Inbox: t.own.Subject, UID: uid}), 2*time.Second)
	if err != nil {
		t.Close()
		return nil, err
	}
	t.peer = string(answer.Data)
	go t.watch()
	return t, nil
}

// AcceptTunnels calls serve, each time in a new goroutine, until stop is called.
func AcceptTunnels(conn *nats.Conn, serve func(conn io.ReadWriteCloser, uid int)) (stop func(), err error) {
	subscription, err := conn.Subscribe(tunnelSubject, func(message *nats.Msg) {
		var offer tunnelOffer
		if Unmarshal(message.Data, &offer) != nil {
			return
		}
		if t, err := newTunnel(conn); err == nil {
			t.peer = offer.Inbox
			_ = message.Respond([]byte(t.own.Subject))
			go t.watch()
			go serve(t, offer.UID)
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}
