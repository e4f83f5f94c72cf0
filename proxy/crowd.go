package proxy

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"natron/internal/value"
	"natron/transport"
)

// crowd runs the minions that a deltaproxy lists.
type crowd struct {
	serve   func(ctx context.Context, id string) error
	log     *slog.Logger
	wanted  atomic.Pointer[map[string]bool]
	changed chan struct{}
}

func newCrowd(log *slog.Logger, serve func(context.Context, string) error) *crowd {
	c := &crowd{serve: serve, log: log, changed: make(chan struct{}, 1)}
	c.wanted.Store(new(map[string]bool))
	return c
}

// idsOf returns the devices that a proxy's settings list, apart from itself.
func idsOf(proxy *value.Dict, own string) map[string]bool {
	ids := map[string]bool{}
	if proxy.Text("proxytype") == "deltaproxy" {
		for _, id := range value.Strings(proxy.Get("ids")) {
			ids[id] = true
		}
		for id := range proxy.Dict("ids").Named() {
			ids[id] = true
		}
	}
	delete(ids, own)
	return ids
}

// want sets the members, and never waits.
func (c *crowd) want(ids map[string]bool) {
	c.wanted.Store(&ids)
	signal(c.changed)
}

func signal(flag chan struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

// run starts and stops members until ctx ends, and returns when all have stopped.
func (c *crowd) run(ctx context.Context) {
	running, ended := map[string]context.CancelFunc{}, make(chan string)
	for {
		select {
		case <-ctx.Done():
			for range running {
				<-ended
			}
			return
		case id := <-ended:
			delete(running, id)
		case <-c.changed:
		}
		wanted := *c.wanted.Load()
		for id, stop := range running {
			if !wanted[id] {
				stop()
			}
		}
		for id := range wanted {
			if running[id] == nil {
				life, stop := context.WithCancel(ctx)
				running[id] = stop
				go func() {
					defer stop()
					c.keep(life, id)
					ended <- id
				}()
			}
		}
	}
}

// keep runs one member. One that cannot start is no reason to stop the others.
func (c *crowd) keep(ctx context.Context, id string) {
	for ctx.Err() == nil {
		if err := c.serve(ctx, id); err != nil {
			c.log.Error("a device's minion cannot start", "id", id, "error", err)
			_ = transport.Sleep(ctx, time.Minute) // the loop sees an ended context
		}
	}
}
