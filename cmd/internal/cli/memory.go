package cli

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// favourSpeedOverMemory suits a command that ends soon: it collects garbage rarely.
func favourSpeedOverMemory() { debug.SetGCPercent(800) }

// tendMemory suits a daemon, which is idle most of the time and then works in a burst. While its heap
// is small it collects garbage rarely, and once a burst is over it gives the memory back.
func tendMemory(ctx context.Context) {
	const headroom, quiet, worthTrimming = 32 << 20, 512 << 10, 1 << 20
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for atTrim, before := uint64(0), uint64(0); ; {
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		debug.SetGCPercent(int(min(800, max(60, 100*headroom/max(live, 1)))))
		// Rare collections must not multiply a flood that comes between two looks.
		debug.SetMemoryLimit(int64(4*headroom + 2*(live+samples[2].Value.Uint64())))
		if allocated-before < max(quiet, live/50) && allocated-atTrim > max(worthTrimming, live) {
			debug.FreeOSMemory()
			atTrim = allocated
		}
		before = allocated
		select {
		case <-ctx.Done():
			return
		case <-seconds.C:
		}
	}
}
