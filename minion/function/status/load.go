package status

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/procs"
	"natron/internal/value"
)

const (
	ticksPerSecond = 100 // what /proc counts in, whatever the kernel's own rate
	kibibyte       = 1024
)

func loadFunctions() []job.Function {
	return []job.Function{
		job.Query("ps.cpu_times", "Returns the seconds that the processors have spent on each kind of work.", processorTimes),
		job.Query("ps.cpu_percent", "Returns how busy the processors are.", processorLoad),
		fromProc("ps.virtual_memory", "Returns the bytes of memory, by use.", "meminfo", memoryUse),
		fromProc("ps.total_physical_memory", "Returns the bytes of memory.", "meminfo", func(text string) value.Value {
			return parseCounters(text).first("MemTotal") * kibibyte
		}),
		job.Query("ps.swap_memory", "Returns the bytes of swap space, by use.", swapUse),
	}
}

func percentage(part, whole int) float64 {
	return math.Round(1000*float64(part)/float64(max(whole, 1))) / 10
}

func seconds(ticks int) float64 { return float64(ticks) / ticksPerSecond }

func pause(ctx context.Context, seconds float64) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil
	}
}

type eachArgs struct {
	Each bool `arg:"per_cpu" doc:"Return a list with an item for each processor."`
}

// read returns the line of each processor, or the one line of them all.
func (a eachArgs) read() (counters, error) {
	all, err := readCounters("stat")
	return slices.DeleteFunc(all, func(c counter) bool { return !strings.HasPrefix(c.name, "cpu") || a.Each == (c.name == "cpu") }), err
}

func (a eachArgs) report(items []value.Value) value.Value {
	if a.Each || len(items) == 0 {
		return value.ListOf(items...)
	}
	return items[0]
}

func processorTimes(_ context.Context, _ *job.Env, a eachArgs) (value.Value, error) {
	all, err := a.read()
	var items []value.Value
	for _, c := range all {
		times := &value.Dict{}
		for column, name := range strings.Fields("user nice system idle iowait irq softirq steal guest guest_nice") {
			times.Set(name, seconds(c.at(column)))
		}
		items = append(items, times)
	}
	return a.report(items), err
}

func processorLoad(ctx context.Context, _ *job.Env, a struct {
	Seconds float64 `arg:"interval" default:"0.1" doc:"Seconds to measure for."`
	eachArgs
}) (value.Value, error) {
	before, err := a.read()
	err = cmp.Or(err, pause(ctx, a.Seconds))
	after, unread := a.read()
	var items []value.Value
	for i := range min(len(before), len(after)) {
		spent := func(columns ...int) (ticks int) {
			for _, column := range columns {
				ticks += max(0, after[i].at(column)-before[i].at(column))
			}
			return ticks
		}
		busy := spent(0, 1, 2, 5, 6, 7)
		items = append(items, percentage(busy, busy+spent(3, 4)))
	}
	return a.report(items), cmp.Or(err, unread)
}

func memoryUse(text string) value.Value {
	all := parseCounters(text)
	size := func(name string) int { return all.first(name) * kibibyte }
	total, available, cached := size("MemTotal"), size("MemAvailable"), size("Cached")+size("SReclaimable")
	return value.DictOf("total", total, "available", available, "percent", percentage(total-available, total),
		"used", total-size("MemFree")-cached-size("Buffers"), "free", size("MemFree"), "active", size("Active"), "inactive", size("Inactive"),
		"buffers", size("Buffers"), "cached", cached, "shared", size("Shmem"), "slab", size("Slab"))
}

func swapUse(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	sizes, err := readCounters("meminfo")
	pages, unread := readCounters("vmstat")
	total, free := sizes.first("SwapTotal")*kibibyte, sizes.first("SwapFree")*kibibyte
	return value.DictOf("total", total, "used", total-free, "free", free, "percent", percentage(total-free, total),
		"sin", pages.first("pswpin")*os.Getpagesize(), "sout", pages.first("pswpout")*os.Getpagesize()), cmp.Or(err, unread)
}

// usage is a process's line of /proc/PID/stat, from its state on.
type usage struct {
	procs.Process
	state string
	counter
}

const userColumn, systemColumn, startColumn = 10, 11, 18

func (u usage) ticks() int { return u.at(userColumn) + u.at(systemColumn) }

func usages() (all []usage, err error) {
	running, err := procs.List()
	for _, p := range running {
		text, _ := os.ReadFile("/proc/" + strconv.Itoa(p.PID) + "/stat") // the process may have ended
		for _, c := range parseCounters(string(text[strings.LastIndexByte(string(text), ')')+1:])) {
			all = append(all, usage{p, c.name, c})
		}
	}
	return all, err
}

func (u usage) describe(user string, boot int) *value.Dict {
	folder := "/proc/" + strconv.Itoa(u.PID)
	var command value.Value = u.Name
	if line, _ := os.ReadFile(folder + "/cmdline"); len(line) > 0 {
		command = value.ListFrom(strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"))
	}
	memory := &value.Dict{}
	sizes, _ := readCounters(strconv.Itoa(u.PID) + "/statm")
	for _, c := range sizes {
		for column, name := range strings.Fields("vms rss shared text lib data dirty") {
			memory.Set(name, c.at(column)*os.Getpagesize())
		}
	}
	status := map[string]string{"R": "running", "S": "sleeping", "D": "disk-sleep", "T": "stopped", "t": "tracing-stop", "Z": "zombie", "I": "idle"}[u.state]
	return value.DictOf("cmd", command, "user", user, "status", status, "pid", u.PID, "create_time", float64(boot)+seconds(u.at(startColumn)),
		"cpu", value.DictOf("user", seconds(u.at(userColumn)), "system", seconds(u.at(systemColumn)),
			"children_user", seconds(u.at(userColumn+2)), "children_system", seconds(u.at(systemColumn+2))),
		"mem", memory)
}

func top(ctx context.Context, env *job.Env, a struct {
	Count   int     `arg:"num_processes" default:"5" doc:"How many to return."`
	Seconds float64 `arg:"interval" default:"3" doc:"Seconds to measure for."`
}) (value.Value, error) {
	first, err := usages()
	before := map[int]int{}
	for _, u := range first {
		before[u.PID] = u.ticks()
	}
	err = cmp.Or(err, pause(ctx, a.Seconds))
	all, unlisted := usages()
	stat, unread := readCounters("stat")
	slices.SortStableFunc(all, func(x, y usage) int { return (y.ticks() - before[y.PID]) - (x.ticks() - before[x.PID]) })
	busiest := &value.List{}
	for _, u := range all[:max(0, min(a.Count, len(all)))] {
		busiest.Append(u.describe(accounts.Of(env).UserName(ctx, u.UID), stat.first("btime")))
	}
	return busiest, cmp.Or(err, unlisted, unread)
}
