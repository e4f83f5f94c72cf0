package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"natron/internal/job"
	"natron/transport"
)

// A record is one or more messages. Each starts with the format's version, with flags by which a record
// that a crash cut short is recognised and passed over, and with its job's id.
const (
	formatVersion      = 1
	firstPiece    byte = 1
	lastPiece     byte = 2
	pieceSize          = 960 << 10
	noJob              = "00000000000000000000"
	headerSize         = 2 + len(noJob)
)

// place is where some records are. An empty jid stands for every job.
type place struct{ subject, jid string }

func headOf(jid string) place    { return place{transport.LogHead(jid), jid} }
func payloadOf(jid string) place { return place{transport.LogPayload(jid), jid} }
func allHeads() place            { return place{subject: transport.LogHeads} }
func checkpoints() place         { return place{transport.LogCheckpoint, noJob} }

func resultsOf(head Head) place {
	return place{transport.LogResults(head.Job.JID, len(head.Targets)), head.Job.JID}
}

type record struct {
	place
	content any
}

// Log is the stored history of jobs.
type Log struct {
	store  *transport.Store
	stream jetstream.Stream
}

// OpenLog opens the log, and sets how much it keeps. Zero means no limit.
func OpenLog(ctx context.Context, store *transport.Store, maxAge time.Duration, maxBytes int) (*Log, error) {
	stream, err := store.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: transport.LogStream, Subjects: []string{transport.LogSubjects}, Replicas: store.Replicas,
		MaxAge: maxAge, MaxBytes: int64(maxBytes), AllowDirect: true, AllowRollup: true,
		Duplicates: 100 * time.Millisecond, // the least there can be: nothing here has a message id
	})
	return &Log{store: store, stream: stream}, err
}

// pieces cuts a record into messages.
func (r record) pieces() [][]byte {
	var messages [][]byte
	for piece := range slices.Chunk(transport.Marshal(r.content), pieceSize) {
		messages = append(messages, slices.Concat([]byte{formatVersion, 0}, []byte(r.jid), piece))
	}
	messages[0][1] |= firstPiece
	messages[len(messages)-1][1] |= lastPiece
	return messages
}

// scan visits each whole record at a place, and returns where the next scan should start.
func scan[Record any](ctx context.Context, l *Log, at place, from uint64, visit func(Record) error) (uint64, error) {
	var partial []byte
	err := l.store.Scan(ctx, l.stream, at.subject, from, func(message transport.Stored) error {
		if len(message.Data) < headerSize || message.Data[0] != formatVersion {
			return fmt.Errorf("record %d of the job history was written by a later release of Natron", message.Sequence)
		}
		flags, piece := message.Data[1], message.Data[headerSize:]
		if at.jid != "" && string(message.Data[2:headerSize]) != at.jid {
			return nil
		}
		if flags&firstPiece != 0 {
			partial = piece
		} else if partial != nil {
			partial = append(partial, piece...)
		}
		if flags&lastPiece == 0 || partial == nil {
			return nil
		}
		var record Record
		if err := transport.Unmarshal(partial, &record); err != nil {
			return fmt.Errorf("record %d of the job history: %w", message.Sequence, err)
		}
		partial, from = nil, message.Sequence+1
		return visit(record)
	})
	return from, err
}

// ErrUnknownJob reports a job that never was, or is no longer kept.
var ErrUnknownJob = errors.New("no such job is in the history")

// Head returns a job's description.
func (l *Log) Head(ctx context.Context, jid string) (Head, error) {
	var head Head
	if _, err := job.TimeOfJID(jid); err != nil {
		return head, fmt.Errorf("%w: %w", ErrUnknownJob, err)
	}
	_, err := scan(ctx, l, headOf(jid), 0, func(found Head) error {
		head = found
		return nil
	})
	if err == nil && head.Job.JID == "" {
		err = fmt.Errorf("%s: %w", jid, ErrUnknownJob)
	}
	return head, err
}

// Heads visits every job's description, in the order in which they were stored.
func (l *Log) Heads(ctx context.Context, visit func(Head) error) error {
	_, err := scan(ctx, l, allHeads(), 0, visit)
	return err
}

// View returns a job as the log has it.
func (l *Log) View(ctx context.Context, jid string, withValues bool) (*View, error) {
	head, err := l.Head(ctx, jid)
	if err != nil {
		return nil, err
	}
	return l.ViewOf(ctx, head, withValues)
}

// ViewOf is View for a caller that has the job's head.
func (l *Log) ViewOf(ctx context.Context, head Head, withValues bool) (*View, error) {
	view, joiner := NewView(head), Joiner{}
	return view, l.Reader(head).Read(ctx, func(results []Result) error {
		if withValues {
			results = joiner.Join(results)
		}
		for _, result := range results {
			if !withValues {
				result.Outcome.Value = nil
			}
			view.Apply(result)
		}
		return nil
	})
}

// erasePayload overwrites a job's unmasked arguments on disk.
func (l *Log) erasePayload(ctx context.Context, jid string) error {
	return l.store.Scan(ctx, l.stream, transport.LogPayload(jid), 0, func(message transport.Stored) error {
		return l.stream.SecureDeleteMsg(ctx, message.Sequence)
	})
}

// Import adds a job from a backup, unless the log has it. The job never runs again: whatever was
// open is closed, and its head is written last, so that a master cannot see it half done.
func (l *Log) Import(ctx context.Context, head Head, results []Result) error {
	jid := head.Job.JID
	if _, err := l.Head(ctx, jid); !errors.Is(err, ErrUnknownJob) {
		return err
	}
	view := NewView(head)
	for _, result := range results {
		view.Apply(result)
	}
	for id, standing := range view.Minions {
		if !standing.Outcome.Status.Ended() {
			results = append(results, Result{Minion: id, At: time.Now().UnixNano(),
				Outcome: transport.Unanswered(job.Lost, "The job was still open when the backup was made")})
		}
	}
	for _, record := range []record{{resultsOf(head), results}, {headOf(jid), head}} {
		for _, piece := range record.pieces() {
			if err := l.store.CheckRoom(len(piece)); err != nil {
				return err
			}
			if _, err := l.store.Publish(ctx, record.subject, piece); err != nil {
				return err
			}
		}
	}
	return nil
}
