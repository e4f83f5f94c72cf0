package rig

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// Relay passes connections on to a master, and stalls each transfer at a chosen point.
type Relay struct {
	Port int
	// Stalled is closed once the master has sent the bytes that the relay was to let through.
	Stalled chan struct{}

	mu      sync.Mutex
	allowed int // negative for no limit
	conns   []net.Conn
	deaf    atomic.Bool
}

// Relay listens on every address, and stalls after some bytes from the master.
func (m *Master) Relay(stallAfter int) *Relay {
	r := &Relay{Port: FreePort(m.T), Stalled: make(chan struct{}), allowed: stallAfter}
	host := "127.0.0.1"
	if Throwaway() { // it has its own network, where a test may add more
		host = ""
	}
	listener, err := net.Listen("tcp", fmt.Sprint(host, ":", r.Port))
	m.Check(err)
	m.T.Cleanup(func() {
		listener.Close()
		r.Cut()
	})
	go func() {
		for {
			minion, err := listener.Accept()
			if err != nil {
				return
			}
			go r.pass(minion, m.Port)
		}
	}()
	return r
}

func (r *Relay) pass(minion net.Conn, port int) {
	defer minion.Close()
	master, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	defer master.Close()
	r.mu.Lock()
	r.conns = append(r.conns, minion, master)
	r.mu.Unlock()
	go func() {
		_, _ = io.Copy(upstream{r, master}, minion)
		master.Close()
	}()
	_, _ = io.Copy(metered{r, minion}, master)
}

type metered struct {
	relay *Relay
	to    io.Writer
}

// Write drops whatever comes after the stall.
func (m metered) Write(data []byte) (int, error) {
	r := m.relay
	r.mu.Lock()
	stalled := r.allowed == 0
	if r.allowed > 0 {
		if r.allowed = max(0, r.allowed-len(data)); r.allowed == 0 {
			close(r.Stalled)
		}
	}
	r.mu.Unlock()
	if stalled {
		return len(data), nil
	}
	return m.to.Write(data)
}

// Deafen drops all that minions send, until Cut.
func (r *Relay) Deafen() { r.deaf.Store(true) }

type upstream struct {
	relay *Relay
	to    io.Writer
}

func (u upstream) Write(data []byte) (int, error) {
	if u.relay.deaf.Load() {
		return len(data), nil
	}
	return u.to.Write(data)
}

// Cut breaks the connections, and lets new ones run freely.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		conn.Close()
	}
	r.conns, r.allowed = nil, -1
	r.deaf.Store(false)
}
