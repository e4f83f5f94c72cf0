package events

import (
	"context"
	"errors"
	"sync"

	"natron/internal/value"
)

// Queued is an event whose data has been built.
type Queued struct {
	Tag  string
	Data value.Encoded
}

func (q Queued) cost() int { return len(q.Tag) + len(q.Data) + 64 }

// Queue holds events for a listener that is slower than the bus, up to a number of bytes.
type Queue struct {
	limit int
	wake  chan struct{}

	mu      sync.Mutex
	waiting []Queued
	bytes   int
}

// NewQueue returns an empty queue.
func NewQueue(limit int) *Queue { return &Queue{limit: limit, wake: make(chan struct{}, 1)} }

// Put adds an event, and reports whether there was room.
func (q *Queue) Put(event Event) bool {
	data, err := value.Encode(event.Data())
	queued := Queued{Tag: event.Tag, Data: data}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err != nil || q.bytes+queued.cost() > q.limit {
		return false
	}
	q.waiting, q.bytes = append(q.waiting, queued), q.bytes+queued.cost()
	q.signal()
	return true
}

func (q *Queue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// Size returns the bytes that wait.
func (q *Queue) Size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.bytes
}

// Take waits for the oldest event.
func (q *Queue) Take(ctx context.Context) (tag string, data *value.Dict, err error) {
	for {
		if next, ok := q.pop(); ok {
			data, err := next.Data.Dict()
			return next.Tag, data, err
		}
		select {
		case <-q.wake:
		case <-ctx.Done():
			return "", nil, context.Cause(ctx)
		}
	}
}

func (q *Queue) pop() (Queued, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return Queued{}, false
	}
	next := q.waiting[0]
	q.waiting[0] = Queued{}
	q.waiting, q.bytes = q.waiting[1:], q.bytes-next.cost()
	q.signal() // for the next taker
	return next, true
}

// Follow queues the events whose tags match until stop is called. If the taker falls too far behind,
// the returned context ends, so that it never misses an event unawares.
func (b *Bus) Follow(ctx context.Context, matches func(tag string) bool) (following context.Context, queue *Queue, stop func()) {
	following, end := context.WithCancelCause(ctx)
	queue = NewQueue(64 << 20)
	unlisten := b.Listen(func(event Event) {
		if matches(event.Tag) && !queue.Put(event) {
			end(errors.New("events arrive faster than they are read"))
		}
	})
	return following, queue, func() {
		unlisten()
		end(nil)
	}
}
