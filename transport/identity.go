package transport

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nkeys"

	"natron/internal/system/files"
)

// Identity is a master's or a minion's Ed25519 key. On disk it is an nkey seed.
type Identity struct {
	seed    []byte
	private ed25519.PrivateKey
}

// NewIdentity returns a fresh identity.
func NewIdentity() (*Identity, error) {
	raw := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(raw) // documented never to fail
	seed, err := nkeys.EncodeSeed(nkeys.PrefixByteUser, raw)
	if err != nil {
		return nil, err
	}
	return ParseIdentity(seed)
}

// ParseIdentity reads an nkey seed.
func ParseIdentity(seed []byte) (*Identity, error) {
	seed = bytes.TrimSpace(seed)
	_, raw, err := nkeys.DecodeSeed(seed)
	if err != nil || len(raw) != ed25519.SeedSize {
		return nil, errors.New("it is not a Natron private key")
	}
	return &Identity{seed: seed, private: ed25519.NewKeyFromSeed(raw)}, nil
}

// LoadIdentity reads the identity at path, and makes it if there is none.
func LoadIdentity(path string) (*Identity, error) {
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		seed, err = createIdentity(path)
	}
	if err != nil {
		return nil, err
	}
	identity, err := ParseIdentity(seed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return identity, nil
}

// createIdentity links a whole key into place, so that of two programs that race, both use one key.
func createIdentity(path string) ([]byte, error) {
	identity, err := NewIdentity()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := files.WriteAtomic(draft, identity.Seed(), 0o600); err != nil {
		return nil, err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := files.SyncDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Seed returns the text of the private key's file.
func (i *Identity) Seed() []byte { return append(bytes.Clone(i.seed), '\n') }

// Public returns the public key.
func (i *Identity) Public() PublicKey { return publicKeyOf(i.private.Public()) }

// PublicKey is a public nkey.
type PublicKey string

func publicKeyOf(key any) PublicKey {
	raw, _ := key.(ed25519.PublicKey)
	text, _ := nkeys.Encode(nkeys.PrefixByteUser, raw) // it fails only for an unknown prefix
	return PublicKey(text)
}

// ParsePublicKey reads the text of a public key.
func ParsePublicKey(text string) (PublicKey, error) {
	key := PublicKey(strings.TrimSpace(text))
	if raw := key.raw(); len(raw) != ed25519.PublicKeySize || publicKeyOf(raw) != key {
		return "", errors.New("it is not a Natron public key")
	}
	return key, nil
}

func (k PublicKey) raw() ed25519.PublicKey {
	raw, _ := nkeys.Decode(nkeys.PrefixByteUser, []byte(k))
	return raw
}

// Fingerprint returns the key's SHA-256 in Salt's notation.
func (k PublicKey) Fingerprint() string {
	return strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(k.raw())), " ", ":")
}

// challenge is what a minion signs. It names the master, so no master can pass a login on to another.
func challenge(nonce []byte, master PublicKey, id string) []byte {
	return fmt.Appendf(nil, "natron login v1\n%s\n%s\n%s", nonce, master, id)
}

// tlsConfig returns settings that present the identity in a self-signed certificate.
func (i *Identity) tlsConfig() (*tls.Config, error) {
	template := &x509.Certificate{NotAfter: time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, i.private.Public(), i.private)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		SessionTicketsDisabled: true,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: i.private}},
	}, err
}

// trustByKey makes config judge its peer by key alone: names and clocks play no part.
func trustByKey(config *tls.Config, judge func(PublicKey) error) *tls.Config {
	config.MinVersion = tls.VersionTLS13
	config.InsecureSkipVerify = true // VerifyConnection takes its place
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if len(state.PeerCertificates) == 0 || state.PeerCertificates[0].PublicKeyAlgorithm != x509.Ed25519 {
			return errors.New("the peer is not a Natron master")
		}
		return judge(publicKeyOf(state.PeerCertificates[0].PublicKey))
	}
	return config
}
