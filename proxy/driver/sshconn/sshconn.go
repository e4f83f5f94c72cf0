// Package sshconn opens SSH sessions to devices: through jump hosts, with pinned keys and within a deadline.
package sshconn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"natron/proxy/driver"
)

// Stream is a session's input and output.
type Stream struct {
	io.Reader
	io.Writer
	life context.Context
	end  context.CancelFunc
}

// Close drops the connection, which ends every read and write.
func (s *Stream) Close() { s.end() }

// Done is closed once the connection is.
func (s *Stream) Done() <-chan struct{} { return s.life.Done() }

// Alive reports whether the connection is open.
func (s *Stream) Alive() bool { return s.life.Err() == nil }

// Exchange runs talk, and drops the connection if that outlasts the timeout or ctx: a late answer
// must not be taken for the next one.
func (s *Stream) Exchange(ctx context.Context, timeout time.Duration, talk func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := driver.Deadline(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(ctx, s.end)()
	err := talk()
	if err == nil {
		return nil
	}
	s.end()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return driver.ErrLost
	}
	return err
}

// Open logs in, and has start ask for a shell or a subsystem.
func Open(ctx context.Context, settings driver.Settings, usualPort int, start func(*ssh.Session) error) (*Stream, error) {
	route, err := routeOf(ctx, settings)
	if err != nil {
		return nil, err
	}
	s := &Stream{}
	s.life, s.end = context.WithCancel(context.Background())
	var address string
	err = s.Exchange(ctx, settings.ConnectTimeout, func() (err error) {
		var client *ssh.Client
		for i, login := range route {
			if address = login.Address(22); i == len(route)-1 {
				address = login.Address(usualPort)
			}
			if client, err = s.hop(client, address, login, settings); err != nil {
				return err
			}
		}
		go s.keepAlive(client, settings.Keepalive)
		return s.begin(client, start)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", address, err)
	}
	return s, nil
}

// hop logs in to one host, through the one before it if there is one.
func (s *Stream) hop(through *ssh.Client, address string, login driver.Login, settings driver.Settings) (*ssh.Client, error) {
	config, err := clientConfig(address, login, settings)
	if err != nil {
		return nil, err
	}
	dial := (&net.Dialer{}).DialContext
	if through != nil {
		dial = through.DialContext
	}
	socket, err := dial(s.life, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(s.life, func() { _ = socket.Close() })
	conn, channels, requests, err := ssh.NewClientConn(socket, address, config)
	if _, disagree := errors.AsType[*ssh.AlgorithmNegotiationError](err); disagree && !settings.OldAlgorithms {
		return nil, fmt.Errorf("%w; an old device may need 'legacy_algorithms: true'", err)
	} else if err != nil && (strings.Contains(err.Error(), "unable to authenticate") || strings.Contains(err.Error(), "message type 51")) {
		return nil, errors.New("the login was refused") // 51 is SSH_MSG_USERAUTH_FAILURE, in answer to keyboard-interactive
	} else if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}

func (s *Stream) begin(client *ssh.Client, start func(*ssh.Session) error) error {
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	if s.Writer, err = session.StdinPipe(); err != nil {
		return err
	}
	if s.Reader, err = session.StdoutPipe(); err != nil {
		return err
	}
	go func() {
		_ = client.Wait() // whatever the reason, the next job connects again
		s.end()
	}()
	return start(session)
}

// keepAlive keeps firewalls from forgetting the connection. It asks for no reply, as some devices give none.
func (s *Stream) keepAlive(client *ssh.Client, every time.Duration) {
	for {
		select {
		case <-s.Done():
			return
		case <-time.After(every):
			if _, _, err := client.SendRequest("keepalive@openssh.com", false, nil); err != nil {
				s.end()
			}
		}
	}
}

func clientConfig(address string, login driver.Login, settings driver.Settings) (*ssh.ClientConfig, error) {
	algorithms := ssh.SupportedAlgorithms()
	if settings.OldAlgorithms {
		old := ssh.InsecureAlgorithms()
		algorithms.KeyExchanges = append(algorithms.KeyExchanges, old.KeyExchanges...)
		algorithms.Ciphers = append(algorithms.Ciphers, old.Ciphers...)
		algorithms.MACs = append(algorithms.MACs, old.MACs...)
		algorithms.HostKeys = append(algorithms.HostKeys, old.HostKeys...)
	}
	config := &ssh.ClientConfig{
		User:              login.User,
		Config:            ssh.Config{KeyExchanges: algorithms.KeyExchanges, Ciphers: algorithms.Ciphers, MACs: algorithms.MACs},
		HostKeyAlgorithms: slices.DeleteFunc(algorithms.HostKeys, func(name string) bool { return strings.Contains(name, "-cert-") }),
	}
	err := pin(config, settings.KnownHosts, address, login.HostKey)
	if err == nil {
		config.Auth, err = proofs(login)
	}
	return config, err
}

func proofs(login driver.Login) (methods []ssh.AuthMethod, err error) {
	if login.KeyFile != "" {
		pem, err := os.ReadFile(login.KeyFile)
		if err != nil {
			return nil, err
		}
		signer, err := ssh.ParsePrivateKey(pem)
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			signer, err = ssh.ParsePrivateKeyWithPassphrase(pem, []byte(login.Passphrase))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", login.KeyFile, err)
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if login.Password != "" {
		methods = append(methods, ssh.Password(login.Password),
			ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
				return slices.Repeat([]string{login.Password}, len(questions)), nil
			}))
	}
	return methods, nil
}
