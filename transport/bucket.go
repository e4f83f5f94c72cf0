package transport

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Bucket opens a key-value bucket, and makes it if need be.
func (s *Store) Bucket(ctx context.Context, name string) (jetstream.KeyValue, error) {
	open := func() (jetstream.KeyValue, error) {
		return s.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: s.Replicas})
	}
	if s.Replicas == 1 {
		return open()
	}
	bucket, err := ThroughElection(ctx, open)
	return clusterBucket{bucket}, err
}

// clusterBucket bears with an election. Each bucket has its own, which may end seconds after the job
// log's has put a master in charge. Its operations may all be repeated without harm.
type clusterBucket struct{ jetstream.KeyValue }

func (b clusterBucket) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	return ThroughElection(ctx, func() (jetstream.KeyValueEntry, error) { return b.KeyValue.Get(ctx, key) })
}

func (b clusterBucket) Put(ctx context.Context, key string, data []byte) (uint64, error) {
	return ThroughElection(ctx, func() (uint64, error) { return b.KeyValue.Put(ctx, key, data) })
}

func (b clusterBucket) Update(ctx context.Context, key string, data []byte, revision uint64) (uint64, error) {
	return ThroughElection(ctx, func() (uint64, error) { return b.KeyValue.Update(ctx, key, data, revision) })
}

func (b clusterBucket) Purge(ctx context.Context, key string, options ...jetstream.KVDeleteOpt) error {
	_, err := ThroughElection(ctx, func() (Nothing, error) { return Nothing{}, b.KeyValue.Purge(ctx, key, options...) })
	return err
}

// longestElection allows for two rounds: NATS starts one after four to nine seconds without a leader.
const longestElection = 20 * time.Second

// ThroughElection tries a request to the store again while that has no leader. The request may take effect twice.
func ThroughElection[T any](ctx context.Context, try func() (T, error)) (T, error) {
	for start := time.Now(); ; {
		result, err := try()
		if !lacksLeader(err) || time.Since(start) > longestElection || Sleep(ctx, 100*time.Millisecond) != nil {
			return result, err
		}
	}
}

func lacksLeader(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded) ||
		refused && refusal.Code == http.StatusServiceUnavailable
}

// EachEntry calls visit with the current value of every key in a bucket.
func EachEntry(ctx context.Context, bucket jetstream.KeyValue, visit func(key string, data []byte) error) error {
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Stop() }()
	for {
		select {
		case entry, open := <-watcher.Updates():
			if !open {
				return errors.New("the store went away")
			} else if entry == nil {
				return nil
			}
			if err := visit(entry.Key(), entry.Value()); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
