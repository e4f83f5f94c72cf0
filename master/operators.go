package master

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"natron/internal/config"
	"natron/transport"
)

// socketMode opens the socket to other users only if some may have permissions.
func socketMode(settings *config.Config) os.FileMode {
	if settings.Bool("publisher_acl") || settings.Bool("external_auth") {
		return 0o666
	}
	return 0o600
}

func (m *Master) serveOperators(ctx context.Context, listener *net.UnixListener) error {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		conn, err := listener.AcceptUnix()
		if ctx.Err() != nil {
			return nil
		} else if err != nil { // out of file descriptors, most likely
			m.Log.Warn("a command could not connect", "error", err)
			_ = transport.Sleep(ctx, time.Second)
			continue
		}
		go m.serveOperator(ctx, conn)
	}
}

// serveOperator hands a connection to the master in charge, and waits a little for there to be one.
func (m *Master) serveOperator(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	uid, err := transport.PeerUID(conn)
	if err != nil {
		return
	}
	if uid == os.Geteuid() {
		uid = 0
	}
	const patience = 10 * time.Second
	for start := time.Now(); time.Since(start) < patience && ctx.Err() == nil; _ = transport.Sleep(ctx, 20*time.Millisecond) {
		if term := m.term.Load(); term != nil && term.ctx.Err() == nil {
			transport.ServeCommand(term.ctx, conn, uid, term.command)
			return
		} else if m.Store.Replicas == 1 {
			continue
		}
		if leader, err := transport.DialLeader(m.peers, uid); err == nil {
			go func() {
				_, _ = io.Copy(leader, conn)
				leader.Close()
			}()
			_, _ = io.Copy(conn, leader)
			return
		}
	}
	transport.ServeCommand(ctx, conn, uid, func(context.Context, transport.Command, func(any) error) error {
		if m.Store.Replicas > 1 {
			return fmt.Errorf("no master is in charge: more than half of the cluster's masters must be up and in touch; %w", transport.ErrTryLater)
		}
		return fmt.Errorf("the master is not ready, and its log says why; %w", transport.ErrTryLater)
	})
}
