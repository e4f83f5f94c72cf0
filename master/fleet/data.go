package fleet

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"natron/internal/value"
	"natron/transport"
)

// DecodeGrains reads grains that a minion sent. Its id grain is what its key says, whatever it claims.
func DecodeGrains(id string, encoded value.Encoded) (*value.Dict, error) {
	if len(encoded) > transport.PartSize {
		return nil, fmt.Errorf("the grains are larger than %d KiB", transport.PartSize>>10)
	}
	grains, err := encoded.Dict()
	grains.Set("id", id)
	return grains, err
}

// SetGrains replaces the grains that a minion is targeted by.
func (f *Fleet) SetGrains(id string, grains value.Encoded) error {
	if _, err := DecodeGrains(id, grains); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.member(id); !bytes.Equal(m.grains, grains) {
		m.grains = grains
		f.grains.save(id, grains)
	}
	return nil
}

// Grains returns a new copy of a minion's last grains, which hold at least its id.
func (f *Fleet) Grains(id string) *value.Dict {
	f.mu.RLock()
	var encoded value.Encoded
	if m := f.members[id]; m != nil {
		encoded = m.grains
	}
	f.mu.RUnlock()
	grains, _ := DecodeGrains(id, encoded) // checked when they were set
	return grains
}

// SetPillar replaces the pillar that a minion is targeted by. It is kept in memory only.
func (f *Fleet) SetPillar(id string, pillar value.Encoded) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.member(id).pillar = bytes.Clone(pillar) // without the encoder's spare room
}

// Pillar returns a minion's last pillar, or nil if none was compiled since the master took charge.
func (f *Fleet) Pillar(id string) value.Encoded {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.members[id]; m != nil {
		return m.pillar
	}
	return nil
}

// Run stores changed grains until ctx ends. No minion waits for that, as it sends its grains again
// with each hello; they are stored so that a minion that is down can still be targeted.
func (f *Fleet) Run(ctx context.Context, log *slog.Logger) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.grains.wake:
		}
		if err := f.grains.flush(ctx); err != nil && ctx.Err() == nil {
			log.Warn("grains were not stored", "error", err)
		}
	}
}

const grainsFormat = 1

type grainStore struct {
	store  *transport.Store
	bucket jetstream.KeyValue
	wake   chan struct{}

	mu      sync.Mutex
	unsaved map[string]value.Encoded // nil deletes
}

func openGrainStore(ctx context.Context, store *transport.Store, load func(string, value.Encoded)) (*grainStore, error) {
	bucket, err := store.Bucket(ctx, "grains")
	if err != nil {
		return nil, err
	}
	err = transport.EachEntry(ctx, bucket, func(key string, data []byte) error {
		if id, ok := transport.IDOf(key); ok && len(data) > 0 && data[0] == grainsFormat {
			load(id, data[1:])
		}
		return nil
	})
	return &grainStore{store: store, bucket: bucket, wake: make(chan struct{}, 1), unsaved: map[string]value.Encoded{}}, err
}

func (s *grainStore) save(id string, grains value.Encoded) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved[id] = grains
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *grainStore) flush(ctx context.Context) error {
	s.mu.Lock()
	unsaved := s.unsaved
	s.unsaved = map[string]value.Encoded{}
	s.mu.Unlock()
	for id, grains := range unsaved {
		err := s.store.CheckRoom(len(grains))
		if grains == nil {
			err = s.bucket.Purge(ctx, transport.Token(id))
		} else if err == nil {
			_, err = s.bucket.Put(ctx, transport.Token(id), append([]byte{grainsFormat}, grains...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
