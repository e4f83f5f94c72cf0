package transport

import (
	"errors"
	"fmt"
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
