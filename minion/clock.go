package minion

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

// masterClock tells the master's time without trusting this machine's calendar, which may be wrong
// or be set by a job.
type masterClock struct {
	mu     sync.Mutex
	known  bool
	offset int64
}

// uptime also counts the time that the machine was suspended.
func uptime() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		panic(fmt.Errorf("reading the clock: %w", err))
	}
	return now.Nano()
}

func (c *masterClock) set(now int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known, c.offset = true, now-uptime()
}

// raise takes in a time that has certainly passed on the master.
func (c *masterClock) raise(past int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset = max(c.offset, past-uptime())
}

func (c *masterClock) isBefore(deadline int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known && uptime()+c.offset < deadline
}
