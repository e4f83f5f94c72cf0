package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// StreamCaller is the end of a stream that runs the job. It is a Caller.
type StreamCaller struct {
	Launch Launch

	frames  framer
	counter atomic.Uint64
	calls   sync.Map // a chan streamFrame for each number that waits
	turns   chan struct{}
	lost    chan struct{}
}

// ErrStreamLost reports that the serving end of a stream has gone.
var ErrStreamLost = errors.New("the connection to salt-ssh was lost")

// OpenStream waits for the job, and then sends pulses until the stream is lost.
func OpenStream(from io.Reader, to io.Writer) (*StreamCaller, error) {
	c := &StreamCaller{frames: framer{from: from, to: to, limit: MaxReplySize + maxStreamRequest},
		turns: make(chan struct{}, maxStreamCalls), lost: make(chan struct{})}
	first, err := c.frames.read()
	if err == nil {
		err = strict().Unmarshal(first.Data, &c.Launch)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the job: %w", err)
	}
	go c.receive()
	go c.pulse()
	return c, nil
}

func (c *StreamCaller) receive() {
	defer close(c.lost)
	for {
		next, err := c.frames.read()
		if err != nil {
			return
		}
		if waiting, ok := c.calls.LoadAndDelete(next.Number); ok {
			waiting.(chan streamFrame) <- next
			<-c.turns
		}
	}
}

func (c *StreamCaller) pulse() {
	for ticks := time.Tick(c.Launch.Pulse); ; {
		select {
		case <-ticks:
			_ = c.frames.write(streamFrame{Kind: streamPulse}) // receive notices the loss
		case <-c.lost:
			return
		}
	}
}

// Lost is closed when the serving end has gone.
func (c *StreamCaller) Lost() <-chan struct{} { return c.lost }

// Call implements Caller, except that a lost stream never comes back.
func (c *StreamCaller) Call(ctx context.Context, operation Operation, request, reply any) error {
	data := Marshal(request)
	if len(data) > maxStreamRequest {
		return fmt.Errorf("the '%s' request is larger than 1 MiB", operation)
	}
	number, answered := c.counter.Add(1), make(chan streamFrame, 1)
	// The answer gives the turn back, so the server is never too busy to read a pulse.
	for turn := c.turns; ; turn = nil {
		select {
		case turn <- struct{}{}:
			c.calls.Store(number, answered)
			if c.frames.write(streamFrame{Kind: streamRequest, Number: number, Operation: operation, Data: data}) != nil {
				return ErrStreamLost
			}
		case answer := <-answered:
			if answer.Kind != streamReply {
				return &RemoteError{Message: string(answer.Data)}
			} else if reply == nil {
				return nil
			}
			return Unmarshal(answer.Data, reply)
		case <-c.lost:
			return ErrStreamLost
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Finish sends the job's outcome.
func (c *StreamCaller) Finish(outcome Outcome) error {
	return c.frames.write(streamFrame{Kind: streamOutcome, Data: Marshal(outcome)})
}
