package transport

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
	"time"

	"natron/internal/value"
)

// A stream carries one job over a pair of pipes, such as an SSH session's. The serving end sends a
// Launch, answers the running end's calls, and is sent the outcome. Each frame is its length, its
// checksum and its CBOR, as anything else on the host may write to the same pipe.

// StreamVersion changes whenever the two ends of a stream would misunderstand each other.
const StreamVersion = 1

const (
	streamHeaderSize = 8
	maxStreamCalls   = 16      // at once
	maxStreamRequest = 1 << 20 // as over NATS
)

type streamKind uint8

const (
	streamLaunch streamKind = iota + 1
	streamRequest
	streamReply
	streamFailure
	streamPulse
	streamOutcome
)

type streamFrame struct {
	_         struct{} `cbor:",toarray"`
	Kind      streamKind
	Number    uint64 // pairs a request with its reply or failure
	Operation Operation
	Data      []byte
}

// Launch is the job of a stream, with all that its runner needs.
type Launch struct {
	Job      Job
	Settings value.Encoded // the minion's
	Pulse    time.Duration // how often to show that the job is still running
}

// ErrGarbled reports bytes on a stream that its other end cannot have meant to send.
var ErrGarbled = errors.New("the data is garbled, as when another program writes to the session's standard output")

type framer struct {
	from    io.Reader
	to      io.Writer
	limit   int
	writing sync.Mutex
}

func (f *framer) write(next streamFrame) error {
	body := Marshal(next)
	framed := binary.BigEndian.AppendUint32(make([]byte, 0, streamHeaderSize+len(body)), uint32(len(body)))
	framed = binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(body))
	f.writing.Lock()
	defer f.writing.Unlock()
	_, err := f.to.Write(append(framed, body...))
	return err
}

// read takes memory only for the bytes that really come, whatever length is announced.
func (f *framer) read() (next streamFrame, err error) {
	var header [streamHeaderSize]byte
	if _, err := io.ReadFull(f.from, header[:]); err != nil {
		return next, err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > int64(f.limit) {
		return next, fmt.Errorf("a message is larger than %d bytes, or %w", f.limit, ErrGarbled)
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, f.from, size); err != nil {
		return next, err
	}
	if crc32.ChecksumIEEE(body.Bytes()) != binary.BigEndian.Uint32(header[4:]) || wary().Unmarshal(body.Bytes(), &next) != nil {
		return next, ErrGarbled
	}
	return next, nil
}

// StreamServer is the end of a stream that has the files and the pillar. It trusts nothing that it reads.
type StreamServer struct {
	ID        string // of the minion at the other end
	Handlers  Handlers
	MaxResult int // in bytes
}

// Serve sends the job, and answers calls until its outcome comes. The caller ends it early by closing from.
func (s StreamServer) Serve(ctx context.Context, from io.Reader, to io.Writer, launch Launch) (outcome Outcome, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	frames := &framer{from: from, to: to, limit: max(s.MaxResult, 2*maxStreamRequest)}
	_ = frames.write(streamFrame{Kind: streamLaunch, Data: Marshal(launch)}) // the next read fails too
	answering := make(chan struct{}, maxStreamCalls)
	for {
		next, err := frames.read()
		switch {
		case err != nil:
			return Outcome{}, err
		case next.Kind == streamPulse:
		case next.Kind == streamOutcome && wary().Unmarshal(next.Data, &outcome) == nil:
			return outcome, nil
		case next.Kind == streamRequest && len(next.Data) <= maxStreamRequest:
			select {
			case answering <- struct{}{}:
			case <-ctx.Done():
				return Outcome{}, context.Cause(ctx)
			}
			go func() {
				_ = frames.write(s.answer(ctx, next)) // the next read fails too
				<-answering
			}()
		default:
			return Outcome{}, ErrGarbled
		}
	}
}

func (s StreamServer) answer(ctx context.Context, request streamFrame) streamFrame {
	reply, err := s.Handlers.Answer(ctx, s.ID, request.Operation, request.Data)
	if len(reply) > MaxReplySize {
		err = fmt.Errorf("the answer to '%s' is larger than %d MiB", request.Operation, MaxReplySize>>20)
	}
	if err != nil {
		return streamFrame{Kind: streamFailure, Number: request.Number, Data: []byte(err.Error())}
	}
	return streamFrame{Kind: streamReply, Number: request.Number, Data: reply}
}
