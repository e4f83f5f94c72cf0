package transport

import (
	"context"
	"errors"
	"fmt"
)

// Handler answers one operation for the minion with this id, which the connection has proved.
type Handler func(ctx context.Context, id string, request []byte) (reply any, err error)

// Handlers are the operations that a master or salt-ssh serves.
type Handlers map[Operation]Handler

// Handle returns a Handler that decodes its request.
func Handle[Request, Reply any](answer func(ctx context.Context, id string, request Request) (Reply, error)) Handler {
	return func(ctx context.Context, id string, data []byte) (any, error) {
		var request Request
		if err := wary().Unmarshal(data, &request); err != nil {
			return nil, fmt.Errorf("malformed request: %w", err)
		}
		return answer(ctx, id, request)
	}
}

// Answer runs an operation, and returns its encoded reply. A panic fails that one request.
func (h Handlers) Answer(ctx context.Context, id string, operation Operation, request []byte) (reply []byte, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the master hit a bug in '%s': %v", operation, fault)
		}
	}()
	handler := h[operation]
	if handler == nil {
		return nil, fmt.Errorf("the master does not know the operation '%.40s'; upgrade it before its minions", operation)
	}
	answer, err := handler(ctx, id, request)
	if err != nil {
		return nil, err
	}
	return Marshal(answer), nil
}

// Nothing is the reply of an operation that only succeeds or fails.
type Nothing struct{}

// ErrTryLater has a minion send the same request again, if a handler's error wraps it.
var ErrTryLater = errors.New("try again later")

// RemoteError is a handler's final answer to a request that failed.
type RemoteError struct{ Message string }

func (e *RemoteError) Error() string { return e.Message }

// The first byte of each message of a reply.
const (
	replyLast byte = iota
	replyMore
	replyFailed
	replyLater
)

// MaxReplySize bounds a pillar or a listing. NATS drops a client that is 64 MiB behind.
const MaxReplySize = 48 << 20
