package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sys/unix"
)

// Store is the master's JetStream. Whatever it acknowledges is on disk, in a cluster on two disks.
type Store struct {
	jetstream.JetStream
	Replicas int
	Folder   string

	roomyAt atomic.Int64 // when the disk last had more room than can be written in a moment
}

// NewStore returns the store behind a StoreConnection.
func NewStore(conn *nats.Conn, replicas int, folder string) (*Store, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(10*time.Second))
	return &Store{JetStream: js, Replicas: replicas, Folder: folder}, err
}

// reserve is the free space that is kept for the master's own small records. JetStream gives up on
// a stream whose write fails, so a write that would not fit must never be tried.
const reserve = 32 << 20

// ErrDiskFull reports a write that was refused beforehand.
var ErrDiskFull = errors.New("the master's disk is full")

// CheckRoom fails if the disk has no room for size more bytes.
func (s *Store) CheckRoom(size int) error {
	const moment, plenty = 100 * time.Millisecond, 2 << 30
	now := time.Now().UnixNano()
	if since := now - s.roomyAt.Load(); since >= 0 && since < int64(moment) {
		return nil
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(s.Folder, &disk); err != nil {
		return fmt.Errorf("%s: %w", s.Folder, err)
	}
	if free := disk.Bavail * uint64(disk.Bsize); disk.Blocks > 0 && free < uint64(reserve+size) {
		return fmt.Errorf("%w: %s has %d MiB free, and %d MiB are kept in reserve", ErrDiskFull, s.Folder, free>>20, reserve>>20)
	} else if free > plenty {
		s.roomyAt.Store(now)
	}
	return nil
}

// Bucket opens a key-value bucket, and makes it if need be.
func (s *Store) Bucket(ctx context.Context, name string) (jetstream.KeyValue, error) {
	return s.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, Replicas: s.Replicas})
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

// The subjects of the job log. Only masters can reach them.
const (
	LogStream     = "JOBS"
	LogSubjects   = "jobs.>"
	LogHeads      = "jobs.head.*"
	LogCheckpoint = "jobs.open"
)

// secondOf is the part of a job's id that the jobs of one second share. JetStream keeps every subject
// in memory, so they share their subjects too, and memory does not grow with the rate of jobs.
func secondOf(jid string) string { return jid[:len("20060102150405")] }

// LogHead is the subject of a job's description.
func LogHead(jid string) string { return "jobs.head." + secondOf(jid) }

// LogResults is the subject of all that became of a job. A job on many minions has one to itself, so
// that reading its neighbours stays quick.
func LogResults(jid string, minions int) string {
	const many = 100
	if minions >= many {
		return "jobs.results." + jid
	}
	return "jobs.results." + secondOf(jid)
}

// LogPayload is the subject of a job's unmasked arguments, while a minion still needs them.
func LogPayload(jid string) string { return "jobs.payload." + jid }

// Outbox is the subject of what waits for a returner.
func Outbox(returner string) string { return "outbox." + returner }
