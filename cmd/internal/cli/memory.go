package cli

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/config"
)

// favourSpeedOverMemory suits a command that ends soon: it collects garbage rarely.
func favourSpeedOverMemory() { debug.SetGCPercent(800) }

// tendMemory suits a daemon, which is idle most of the time and then works in a burst. While its heap
// is small it collects garbage rarely, and once a burst is over it gives the memory back.
func tendMemory(ctx context.Context, role config.Role) {
	const headroom, quiet, worthTrimming = 32 << 20, 512 << 10, 1 << 20
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	runtime.MemProfileRate = 0 // on only because NATS links the profiler
	seconds := time.NewTicker(time.Second)
	defer seconds.Stop()
	for atTrim, before := uint64(0), uint64(0); ; {
		metrics.Read(samples)
		allocated, live := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		debug.SetGCPercent(int(min(800, max(60, 100*headroom/max(live, 1)))))
		// Rare collections must not multiply a flood that comes between two looks.
		debug.SetMemoryLimit(int64(4*headroom + 2*(live+samples[2].Value.Uint64())))
		if allocated-before < max(quiet, live/50) && allocated-atTrim > max(worthTrimming, live/4) {
			if debug.FreeOSMemory(); atTrim == 0 && role != config.Master { // a master uses most of the program
				forgetStartUp()
			}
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

// forgetStartUp unmaps the program's code and constants. Starting up runs a little of every package,
// and so maps most of the file; the pages that the daemon really uses come back from the page cache.
func forgetStartUp() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without them nothing is unmapped
	var start, end uintptr
	var access string
	for line := range strings.Lines(string(mappings)) {
		if strings.HasSuffix(line, " "+program+"\n") {
			_, _ = fmt.Sscanf(line, "%x-%x %s", &start, &end, &access) // the kernel's format
		} else if size, ok := strings.CutPrefix(line, "Anonymous:"); ok {
			// The loader may have written to a mapping that is now read-only, and that would be lost.
			if strings.HasPrefix(access, "r-") && strings.TrimSpace(size) == "0 kB" {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
			}
			access = ""
		}
	}
}
