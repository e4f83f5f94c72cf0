package transport

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// CallDeadline is how long a call bears with a master that is away, restarting or busy.
const CallDeadline = 3 * time.Minute

// call is one attempt that waits for its reply.
type call struct {
	data []byte
	done chan error
}

var errNoAnswer = errors.New("the master does not answer")

// Call implements Caller.
func (c *Client) Call(ctx context.Context, operation Operation, request, reply any) error {
	data := Marshal(request)
	deadline := time.Now().Add(CallDeadline)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		answer, err := c.attempt(ctx, operation, data)
		if _, final := errors.AsType[*RemoteError](err); final {
			return err
		}
		switch {
		case err == nil && reply == nil:
			return nil
		case err == nil:
			return Unmarshal(answer, reply)
		case errors.Is(err, nats.ErrMaxPayload):
			return fmt.Errorf("the '%s' request is larger than 1 MiB", operation)
		case time.Now().After(deadline):
			return fmt.Errorf("gave up after %v: %w", CallDeadline, err)
		}
		if stop := Sleep(ctx, pause); stop != nil {
			return fmt.Errorf("%w (%w)", stop, err)
		}
	}
}

// Tell sends a message that gets no reply, and reports whether there was a connection to send it on.
func (c *Client) Tell(operation Operation, message any) bool {
	open, _, _ := c.current()
	return open != nil && open.conn.Publish(upSubject(c.login.ID, operation), Marshal(message)) == nil
}

func (c *Client) attempt(ctx context.Context, operation Operation, request []byte) ([]byte, error) {
	timeout := time.NewTimer(operation.patience())
	defer timeout.Stop()
	open, changed, lastErr := c.current()
	for open == nil {
		select {
		case <-changed:
			open, changed, lastErr = c.current()
		case <-timeout.C:
			return nil, errors.Join(errNoAnswer, lastErr)
		case <-ctx.Done():
			return nil, errNoAnswer
		}
	}
	number, waiting := c.expect()
	defer c.forget(number)
	inbox := downSubject(c.login.ID, c.instance, orderReply+"."+number)
	if err := open.conn.PublishRequest(upSubject(c.login.ID, operation), inbox, request); err != nil {
		return nil, err
	}
	select {
	case err := <-waiting.done:
		return waiting.data, err
	case <-timeout.C:
		if open.conn.FlushTimeout(10*time.Second) != nil {
			open.conn.Close() // the network is cut, and TCP has not noticed
		}
	case <-open.lost:
	case <-ctx.Done():
	}
	return nil, errNoAnswer
}

func (c *Client) expect() (string, *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counter++
	number, waiting := strconv.FormatUint(c.counter, 36), &call{done: make(chan error, 1)}
	c.calls[number] = waiting
	return number, waiting
}

func (c *Client) forget(number string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, number)
}

// retryCalls has every waiting call ask again, as the master that it asked is no longer in charge.
func (c *Client) retryCalls() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for number, waiting := range c.calls {
		delete(c.calls, number)
		waiting.done <- errNoAnswer
	}
}

func (c *Client) receiveReply(number string, message []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.calls[number]
	if waiting == nil {
		return
	}
	if len(message) == 0 { // from NATS: nobody is subscribed
		message = append([]byte{replyLater}, "no master is in charge yet"...)
	}
	if waiting.data == nil {
		waiting.data = message[1:]
	} else {
		waiting.data = append(waiting.data, message[1:]...)
	}
	switch message[0] {
	case replyMore:
		return
	case replyLast:
		waiting.done <- nil
	case replyLater:
		waiting.done <- errors.New(string(waiting.data))
	default:
		waiting.done <- &RemoteError{Message: string(waiting.data)}
	}
	delete(c.calls, number)
}
