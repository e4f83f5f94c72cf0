// Package hashcache remembers the SHA-256 of files, and notices every change to one: the key holds
// the inode's change time, which no program can set back.
package hashcache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/singleflight"
)

// Sum is a file's SHA-256.
type Sum = [sha256.Size]byte

// Stamp identifies one version of one file.
type Stamp struct {
	device, inode           uint64
	size, modified, changed int64
}

// StampOf returns the stamp of the file that info describes.
func StampOf(info fs.FileInfo) Stamp {
	stat, _ := info.Sys().(*syscall.Stat_t)
	return Stamp{stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
}

// Settled reports whether any write after now is sure to change the stamp. File times advance in
// ticks, so a second write within one tick leaves no trace.
func (s Stamp) Settled(now time.Time) bool { return olderThanATick(s.changed, now) }

func olderThanATick(nanoseconds int64, now time.Time) bool {
	tick := 25 * time.Millisecond
	if nanoseconds%int64(time.Second) == 0 { // a file system that keeps whole seconds
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, nanoseconds)) > tick
}

const (
	// storedSize is the size from which a sum is worth keeping on disk for later processes.
	storedSize = 1 << 20
	maxEntries = 200_000
)

// Cache holds sums in memory. The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.RWMutex
	sums    map[Stamp]Sum
	hashing singleflight.Group
}

// Sum returns the hash of the file at path, which info describes. The sums of large files are also
// kept in folder, unless that is "".
func (c *Cache) Sum(path string, info fs.FileInfo, folder string) (Sum, error) {
	return c.SumOf(info, folder, func() (*os.File, error) { return os.Open(path) })
}

// SumOf is Sum for a caller that opens the file in its own way. It closes what open returns.
func (c *Cache) SumOf(info fs.FileInfo, folder string, open func() (*os.File, error)) (Sum, error) {
	stamp := StampOf(info)
	c.mu.RLock()
	sum, ok := c.sums[stamp]
	c.mu.RUnlock()
	if ok {
		return sum, nil
	}
	if stamp.size >= storedSize {
		if sum, ok := stamp.load(folder); ok { // a record is only made once it is safe
			c.keep(stamp, sum, "")
			return sum, nil
		}
	}
	if stamp.size < storedSize || !stamp.Settled(time.Now()) {
		return c.hash(stamp, folder, open)
	}
	shared, err, _ := c.hashing.Do(stamp.header(), func() (any, error) {
		return c.hash(stamp, folder, open)
	})
	sum, _ = shared.(Sum)
	return sum, err
}

func (c *Cache) hash(stamp Stamp, folder string, open func() (*os.File, error)) (Sum, error) {
	settled := stamp.Settled(time.Now())
	file, err := open()
	if err != nil {
		return Sum{}, err
	}
	defer file.Close()
	digest := sha256.New()
	buffer := make([]byte, min(stamp.size+1, 256<<10))
	if _, err := io.CopyBuffer(digest, struct{ io.Reader }{file}, buffer); err != nil {
		return Sum{}, err
	}
	sum := Sum(digest.Sum(nil))
	if after, err := file.Stat(); err == nil && settled && StampOf(after) == stamp {
		c.keep(stamp, sum, folder)
	}
	return sum, nil
}

// Remember notes the sum of a file that the caller has just written and renamed into place, so that
// the next run need not read it. It does nothing if a further write could go unnoticed.
func (c *Cache) Remember(info fs.FileInfo, sum Sum, folder string) {
	if stamp := StampOf(info); olderThanATick(stamp.modified, time.Now()) {
		c.keep(stamp, sum, folder)
	}
}

func (c *Cache) keep(stamp Stamp, sum Sum, folder string) {
	c.mu.Lock()
	if c.sums == nil || len(c.sums) >= maxEntries {
		c.sums = map[Stamp]Sum{}
	}
	c.sums[stamp] = sum
	c.mu.Unlock()
	if folder != "" && stamp.size >= storedSize && os.MkdirAll(folder, 0o700) == nil {
		// A record that is lost or cut short only costs hashing the file again.
		_ = os.WriteFile(stamp.path(folder), append([]byte(stamp.header()), sum[:]...), 0o600)
	}
}

func (s Stamp) header() string {
	return fmt.Sprintln("v1", s.device, s.inode, s.size, s.modified, s.changed)
}

func (s Stamp) path(folder string) string {
	return filepath.Join(folder, fmt.Sprintf("%x-%x", s.device, s.inode))
}

func (s Stamp) load(folder string) (Sum, bool) {
	if folder == "" {
		return Sum{}, false
	}
	record, _ := os.ReadFile(s.path(folder))
	header := s.header()
	if len(record) != len(header)+sha256.Size || string(record[:len(header)]) != header {
		return Sum{}, false
	}
	return Sum(record[len(header):]), true
}
