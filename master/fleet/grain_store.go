package fleet

import (
	"bytes"
	"context"
	"maps"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"natron/internal/value"
	"natron/transport"
)

const grainsFormat = 1

// grainStore writes changed grains in the background.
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

// flush leaves what it cannot store for the next time.
func (s *grainStore) flush(ctx context.Context) error {
	s.mu.Lock()
	waiting := maps.Clone(s.unsaved)
	s.mu.Unlock()
	for id, grains := range waiting {
		if err := s.write(ctx, id, grains); err != nil {
			return err
		}
		s.mu.Lock()
		if bytes.Equal(s.unsaved[id], grains) {
			delete(s.unsaved, id)
		}
		s.mu.Unlock()
	}
	return nil
}

func (s *grainStore) write(ctx context.Context, id string, grains value.Encoded) error {
	if grains == nil {
		return s.bucket.Purge(ctx, transport.Token(id))
	} else if err := s.store.CheckRoom(len(grains)); err != nil {
		return err
	}
	_, err := s.bucket.Put(ctx, transport.Token(id), append([]byte{grainsFormat}, grains...))
	return err
}
