package transport

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"natron/internal/system/files"
)

// Login is what a minion needs to reach its masters.
type Login struct {
	Masters  []string // host:port; all hold the same identity
	ID       string
	Identity *Identity
	Finger   string            // the master's fingerprint, if it is known beforehand
	PinFile  string            // keeps the master's key from the first contact on
	Grains   map[string]string // offered for autosign_grains_dir
}

// ErrNotAccepted reports a master that turned the minion's key away.
var ErrNotAccepted = errors.New("the master has not accepted this minion's key; see salt-key -L there")

// WrongMasterError reports a master whose key is not the expected one.
type WrongMasterError struct{ Seen, Expected, Source string }

func (e *WrongMasterError) Error() string {
	return fmt.Sprintf("the master's fingerprint is %s, but %s says %s; if the master's key really changed, correct or remove that",
		e.Seen, e.Source, e.Expected)
}

// pinned returns the fingerprint that the master must have, and where that is written.
func (l Login) pinned() (finger, source string, err error) {
	if l.Finger != "" {
		return strings.ToLower(l.Finger), "master_finger", nil
	}
	text, err := os.ReadFile(l.PinFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", nil
	} else if err != nil {
		return "", "", err
	}
	key, err := ParsePublicKey(string(text))
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", l.PinFile, err)
	}
	return key.Fingerprint(), l.PinFile, nil
}

// Dial logs in at one master. The connection does not reconnect; Client does that.
func (l Login) Dial(ctx context.Context, address string, more ...nats.Option) (*nats.Conn, error) {
	expected, source, err := l.pinned()
	if err != nil {
		return nil, err
	}
	var master PublicKey
	trust := trustByKey(&tls.Config{}, func(key PublicKey) error {
		if master = key; expected != "" && key.Fingerprint() != expected {
			return &WrongMasterError{Seen: key.Fingerprint(), Expected: expected, Source: source}
		}
		return nil
	})
	sign := func(nonce []byte) ([]byte, error) {
		if expected == "" { // the handshake is over, so the master has proved its key
			if err := files.WriteAtomic(l.PinFile, []byte(master+"\n"), 0o600); err != nil {
				return nil, err
			}
		}
		return ed25519.Sign(l.Identity.private, challenge(nonce, master, l.ID)), nil
	}
	dialer := &contextDialer{ctx: ctx}
	defer dialer.release()
	options := append([]nats.Option{
		nats.Name(l.ID), nats.Secure(trust), nats.Nkey(string(l.Identity.Public()), sign), nats.NoReconnect(),
		nats.Timeout(loginTimeout), nats.SetCustomDialer(dialer), nats.SkipHostLookup(),
		nats.PingInterval(20 * time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(30 * time.Second),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, more...)
	if len(l.Grains) > 0 {
		offered, _ := json.Marshal(l.Grains) // a map of strings always encodes
		options = append(options, nats.Token(string(offered)))
	}
	conn, err := nats.Connect("tls://"+address, options...)
	if errors.Is(err, nats.ErrAuthorization) {
		err = ErrNotAccepted
	} else if err != nil && dialer.err != nil {
		err = dialer.err // NATS says only that no server is available
	}
	return conn, err
}

// contextDialer lets a context end a login at any stage.
type contextDialer struct {
	ctx  context.Context
	err  error
	stop func() bool
}

func (d *contextDialer) Dial(network, address string) (net.Conn, error) {
	var conn net.Conn
	if conn, d.err = (&net.Dialer{Timeout: 5 * time.Second}).DialContext(d.ctx, network, address); d.err == nil {
		d.stop = context.AfterFunc(d.ctx, func() { conn.Close() })
	}
	return conn, d.err
}

func (d *contextDialer) release() {
	if d.stop != nil {
		d.stop()
	}
}
