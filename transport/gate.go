package transport

import (
	"crypto/ed25519"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Applicant is a minion that has proved that it holds a key.
type Applicant struct {
	ID     string
	Key    PublicKey
	Grains map[string]string // those that it offers for autosign_grains_dir
}

// Keys decides who gets in.
type Keys interface {
	// Admit may store the applicant's key, and reports whether that key is accepted.
	Admit(applicant Applicant) bool
	// IsAccepted reports whether this is the id's accepted key. It does not block.
	IsAccepted(id string, key PublicKey) bool
}

// maxConnections bounds one minion's connections: its daemon's and those of salt-call.
const maxConnections = 32

// gate authenticates every client connection.
type gate struct {
	server  *server.Server
	master  PublicKey
	secret  string // for the master's own connections; it never leaves the process
	keys    Keys
	opened  chan struct{} // closed once keys is set
	closing chan struct{}

	mu          sync.Mutex
	connections map[string][]uint64
}

// Admit opens the door to the minions that keys accepts.
func (b *Broker) Admit(keys Keys) {
	b.gate.keys = keys
	close(b.gate.opened)
}

// Disconnect cuts off a minion's connections to this server.
func (b *Broker) Disconnect(id string) {
	b.gate.mu.Lock()
	connections := b.gate.connections[id]
	delete(b.gate.connections, id)
	b.gate.mu.Unlock()
	for _, connection := range connections {
		_ = b.server.DisconnectClientByID(connection) // it may be gone already
	}
}

// Check implements server.Authentication.
func (g *gate) Check(client server.ClientAuthentication) bool {
	login := client.GetOpts()
	if client.Kind() != server.CLIENT {
		return false
	}
	if subtle.ConstantTimeCompare([]byte(login.Password), []byte(g.secret)) == 1 {
		return g.register(client, login.Username, &server.User{})
	}
	applicant, proved := g.applicant(client)
	if !proved || !g.awaitOpening() || !g.keys.Admit(applicant) || !g.track(applicant.ID, client.GetID()) {
		return false
	}
	// A deletion between Admit and track would have missed this connection.
	if !g.keys.IsAccepted(applicant.ID, applicant.Key) {
		return false
	}
	token := Token(applicant.ID)
	return g.register(client, fleetAccount, &server.User{Username: applicant.ID, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{upPrefix + token + ".*"}},
		Subscribe: &server.SubjectPermission{Allow: []string{downPrefix + token + ".>", rollCall}},
	}})
}

// awaitOpening holds a minion that comes while the keys are being loaded, as a refusal would tell it
// that its key is not accepted.
func (g *gate) awaitOpening() bool {
	select {
	case <-g.opened:
		return true
	case <-g.closing:
	case <-time.After(loginTimeout / 3):
	}
	return false
}

func (g *gate) register(client server.ClientAuthentication, account string, user *server.User) bool {
	var err error
	if user.Account, err = g.server.LookupAccount(account); err != nil {
		return false
	}
	client.RegisterUser(user)
	return true
}

func (g *gate) applicant(client server.ClientAuthentication) (Applicant, bool) {
	login := client.GetOpts()
	key, err := ParsePublicKey(login.Nkey)
	if err != nil || CheckID(login.Name) != nil || client.GetTLSConnectionState() == nil || len(client.GetNonce()) == 0 {
		return Applicant{}, false
	}
	applicant := Applicant{ID: login.Name, Key: key}
	_ = json.Unmarshal([]byte(login.Token), &applicant.Grains) // most minions offer none
	signature, err := base64.RawURLEncoding.DecodeString(login.Sig)
	return applicant, err == nil && ed25519.Verify(key.raw(), challenge(client.GetNonce(), g.master, applicant.ID), signature)
}

func (g *gate) track(id string, connection uint64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	open := slices.DeleteFunc(g.connections[id], func(known uint64) bool { return g.server.GetClient(known) == nil })
	g.connections[id] = open
	if len(open) >= maxConnections {
		return false
	}
	g.connections[id] = append(open, connection)
	return true
}
