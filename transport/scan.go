package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Stored is one message of a stream.
type Stored struct {
	Sequence uint64
	Subject  string
	Data     []byte
}

// Scan visits the messages of a stream that match filter, from a sequence number to the end.
func (s *Store) Scan(ctx context.Context, stream jetstream.Stream, filter string, from uint64, visit func(Stored) error) error {
	from = max(from, 1)
	for more := true; more; {
		var batch []Stored
		var err error
		if batch, more, err = s.readBatch(ctx, stream.CachedInfo().Config.Name, filter, from); err != nil {
			return err
		}
		for _, message := range batch {
			if err := visit(message); err != nil {
				return err
			}
			from = message.Sequence + 1
		}
	}
	// Any replica may answer a batch, and one may lag. Only the leader answers this slower request.
	for s.Replicas > 1 {
		message, err := s.readFromLeader(ctx, stream.CachedInfo().Config.Name, filter, from)
		if err != nil || message == nil {
			return err
		}
		if err := visit(*message); err != nil {
			return err
		}
		from = message.Sequence + 1
	}
	return nil
}

type readRequest struct {
	From     uint64 `json:"seq"`
	Filter   string `json:"next_by_subj"`
	Batch    int    `json:"batch,omitempty"`
	MaxBytes int    `json:"max_bytes,omitempty"`
}

const readTimeout = 15 * time.Second

// readBatch uses JetStream's batched direct get, which needs no consumer.
func (s *Store) readBatch(ctx context.Context, stream, filter string, from uint64) (batch []Stored, more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	const most = 8192
	arrivals, done := make(chan *nats.Msg, 64), ctx.Done()
	inbox, err := s.Conn().Subscribe(nats.NewInbox(), func(message *nats.Msg) {
		select {
		case arrivals <- message:
		case <-done:
		}
	})
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	request, _ := json.Marshal(readRequest{From: from, Filter: filter, Batch: most, MaxBytes: 2 << 20})
	if err := s.Conn().PublishRequest("$JS.API.DIRECT.GET."+stream, inbox.Subject, request); err != nil {
		return nil, false, err
	}
	for {
		select {
		case <-done:
			return nil, false, fmt.Errorf("reading the store: %w", ctx.Err())
		case message := <-arrivals:
			switch status := message.Header.Get("Status"); status {
			case "":
				sequence, _ := strconv.ParseUint(message.Header.Get(nats.JSSequence), 10, 64)
				batch = append(batch, Stored{Sequence: sequence, Subject: message.Header.Get(nats.JSSubject), Data: message.Data})
			case "204": // the end of the batch
				return batch, message.Header.Get("Nats-Num-Pending") != "0" && len(batch) > 0, nil
			case "404":
				return batch, false, nil
			default:
				return nil, false, fmt.Errorf("reading the store: %s %s: %w", status, message.Header.Get("Description"), ErrTryLater)
			}
		}
	}
}

func (s *Store) readFromLeader(ctx context.Context, stream, filter string, from uint64) (*Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	request, _ := json.Marshal(readRequest{From: from, Filter: filter})
	answer, err := s.Conn().RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+stream, request)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Error   *jetstream.APIError
		Message struct {
			Subject string
			Seq     uint64
			Data    []byte
		}
	}
	if err := json.Unmarshal(answer.Data, &reply); err != nil {
		return nil, err
	}
	if reply.Error != nil && reply.Error.ErrorCode == jetstream.JSErrCodeMessageNotFound {
		return nil, nil
	} else if reply.Error != nil {
		return nil, reply.Error
	}
	return &Stored{Sequence: reply.Message.Seq, Subject: reply.Message.Subject, Data: reply.Message.Data}, nil
}
