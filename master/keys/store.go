// Package keys keeps the minions' keys, and decides what becomes of a new one.
package keys

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"natron/internal/config"
	"natron/transport"
)

// State is where a key stands. The names are Salt's, and are stored.
type State string

// The states.
const (
	Accepted State = "minions"
	Pending  State = "minions_pre"
	Rejected State = "minions_rejected"
	Denied   State = "minions_denied" // a second key for an id that has one
)

// States lists the states in the order in which Salt does.
func States() []State { return []State{Accepted, Pending, Rejected, Denied} }

const formatVersion = 1

// Record is what is stored for one id.
type Record struct {
	Version  int
	State    State
	Key      transport.PublicKey
	Denied   transport.PublicKey `cbor:",omitempty"`
	DeniedAt int64               `cbor:",omitempty"`

	revision uint64
}

// KeyIn returns the id's key in a state, or "".
func (r Record) KeyIn(state State) transport.PublicKey {
	switch state {
	case Denied:
		return r.Denied
	case r.State:
		return r.Key
	}
	return ""
}

// Store holds every key in memory, and follows the bucket that the masters share.
type Store struct {
	store    *transport.Store
	bucket   jetstream.KeyValue
	settings *config.Config
	log      *slog.Logger
	changed  func(id string, old, now Record)

	mu      sync.RWMutex
	records map[string]Record  // a deleted key stays as an empty record, for its revision
	sorted  map[State][]string // what IDs has worked out since the last change
	pending int
}

// Open loads the keys, and follows them until ctx ends. Changed is told of every later change.
func Open(ctx context.Context, store *transport.Store, settings *config.Config, log *slog.Logger, changed func(id string, old, now Record)) (*Store, error) {
	bucket, err := store.Bucket(ctx, "keys")
	if err != nil {
		return nil, err
	}
	watcher, err := bucket.WatchAll(ctx)
	if err != nil {
		return nil, err
	}
	s := &Store{store: store, bucket: bucket, settings: settings, log: log, records: map[string]Record{}, sorted: map[State][]string{}}
	for entry := range watcher.Updates() {
		if entry == nil {
			break
		}
		if err := s.follow(entry); err != nil {
			return nil, err
		}
	}
	s.changed = changed
	go func() {
		for entry := range watcher.Updates() {
			if err := s.follow(entry); err != nil {
				log.Error("a stored key cannot be read", "error", err)
			}
		}
	}()
	return s, ctx.Err()
}

func (s *Store) follow(entry jetstream.KeyValueEntry) error {
	id, _ := transport.IDOf(entry.Key())
	var record Record
	if entry.Operation() == jetstream.KeyValuePut {
		if err := transport.Unmarshal(entry.Value(), &record); err != nil {
			return fmt.Errorf("the key of %s: %w", id, err)
		} else if record.Version > formatVersion {
			return fmt.Errorf("the key of %s was stored by a later release of Natron", id)
		}
	}
	record.revision = entry.Revision()
	s.apply(id, record)
	return nil
}

func (s *Store) apply(id string, record Record) {
	s.mu.Lock()
	old := s.records[id]
	if record.revision <= old.revision {
		s.mu.Unlock()
		return
	}
	s.records[id] = record
	clear(s.sorted)
	if old.State == Pending {
		s.pending--
	}
	if record.State == Pending {
		s.pending++
	}
	s.mu.Unlock()
	if s.changed != nil {
		s.changed(id, old, record)
	}
}

// Get returns an id's record, which is empty if the id is unknown.
func (s *Store) Get(id string) Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.records[id]
}

// IsAccepted implements transport.Keys.
func (s *Store) IsAccepted(id string, key transport.PublicKey) bool {
	return s.Get(id).KeyIn(Accepted) == key
}

// HasAccepted reports whether the id has an accepted key.
func (s *Store) HasAccepted(id string) bool { return s.Get(id).State == Accepted }

// IDs returns the sorted ids that have a key in a state.
func (s *Store) IDs(state State) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, known := s.sorted[state]
	if !known {
		for id, record := range s.records {
			if record.KeyIn(state) != "" {
				ids = append(ids, id)
			}
		}
		slices.Sort(ids)
		s.sorted[state] = ids
	}
	return slices.Clone(ids)
}

// All returns every record by id.
func (s *Store) All() map[string]Record {
	s.mu.RLock()
	defer s.mu.RUnlock()
	all := maps.Clone(s.records)
	maps.DeleteFunc(all, func(_ string, record Record) bool { return record.State == "" })
	return all
}

// Update stores what change makes of an id's record. An empty record deletes the id. If another
// master changed the record first, change is asked again.
func (s *Store) Update(ctx context.Context, id string, change func(Record) (Record, error)) error {
	for attempt := 0; ; attempt++ {
		old := s.Get(id)
		record, err := change(old)
		if err != nil || record == old {
			return err
		}
		if record.State == Pending || record.State == Accepted { // a full disk must not stop a revocation
			if err := s.store.CheckRoom(0); err != nil {
				return err
			}
		}
		record.Version = formatVersion
		record.revision, err = s.bucket.Update(ctx, transport.Token(id), transport.Marshal(record), old.revision)
		if err == nil {
			s.apply(id, record)
			return nil
		}
		if !errors.Is(err, jetstream.ErrKeyExists) || attempt == 20 {
			return fmt.Errorf("storing the key of %s: %w", id, err)
		}
		if err := transport.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

// Move gives a new state to the key that the id has in state from. It fails unless that key is the
// one that the operator was shown.
func (s *Store) Move(ctx context.Context, id string, key transport.PublicKey, from, to State) error {
	return s.Update(ctx, id, func(record Record) (Record, error) {
		if record.KeyIn(from) != key {
			return record, fmt.Errorf("the key of %s changed meanwhile; look again", id)
		}
		switch {
		case from == Denied && to != Accepted:
			record.Denied = ""
		case from == Denied:
			record = Record{State: to, Key: key}
		case to == "":
			record = Record{}
		default:
			record.State = to
		}
		return record, nil
	})
}
