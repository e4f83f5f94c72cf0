package login

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"natron/transport"
)

const tokenFormat = 1

// Session is a login that a token stands for.
type Session struct {
	Version       int
	User          User
	Start, Expire int64 // Unix nanoseconds
}

// Tokens keeps sessions under the hashes of their tokens, so that the store gives none away.
type Tokens struct {
	Store *transport.Store
	Life  time.Duration
}

func (t Tokens) bucket(ctx context.Context) (jetstream.KeyValue, error) {
	return t.Store.KeyValue(ctx, "tokens")
}

func keyOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Issue returns a new token for a user.
func (t Tokens) Issue(ctx context.Context, user User) (string, Session, error) {
	now, token := time.Now(), rand.Text()
	session := Session{Version: tokenFormat, User: user, Start: now.UnixNano(), Expire: now.Add(t.Life).UnixNano()}
	if err := t.Store.CheckRoom(0); err != nil {
		return "", session, err
	}
	bucket, err := t.Store.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "tokens", Replicas: t.Store.Replicas, TTL: t.Life + time.Minute})
	if err == nil {
		_, err = bucket.Put(ctx, keyOf(token), transport.Marshal(session))
	}
	return token, session, err
}

// Find returns the session of a token that has not expired.
func (t Tokens) Find(ctx context.Context, token string) (session Session, err error) {
	bucket, err := t.bucket(ctx)
	if err != nil {
		return session, err
	}
	entry, err := bucket.Get(ctx, keyOf(token))
	if err != nil {
		return session, err
	}
	if err = transport.Unmarshal(entry.Value(), &session); err == nil && (session.Version != tokenFormat || time.Now().UnixNano() > session.Expire) {
		err = errors.New("the token has expired")
	}
	return session, err
}

// Revoke ends a session.
func (t Tokens) Revoke(ctx context.Context, token string) error {
	bucket, err := t.bucket(ctx)
	if err != nil {
		return err
	}
	return bucket.Purge(ctx, keyOf(token))
}
