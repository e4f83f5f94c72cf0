package transport

import (
	"context"
	"errors"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

// scriptedBucket answers each update with the next of its errors.
type scriptedBucket struct {
	jetstream.KeyValue
	answers []error
}

func (b *scriptedBucket) Update(context.Context, string, []byte, uint64) (uint64, error) {
	answer := b.answers[0]
	b.answers = b.answers[1:]
	return 0, answer
}

func TestBucketRepeatsOnlyWhatFoundNoLeader(t *testing.T) {
	for _, last := range []error{nil, jetstream.ErrKeyExists} {
		bucket := &scriptedBucket{answers: []error{jetstream.ErrNoStreamResponse, context.DeadlineExceeded, &jetstream.APIError{Code: 503}, last}}
		if _, err := (clusterBucket{bucket}).Update(t.Context(), "web1", nil, 1); !errors.Is(err, last) || len(bucket.answers) > 0 {
			t.Errorf("got %v with %d answers left; want %v", err, len(bucket.answers), last)
		}
	}
}
