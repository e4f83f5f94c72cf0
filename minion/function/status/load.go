package status

import (
	"bytes"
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
	"natron/internal/system/files"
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

// usage is a process's line of /proc/PID/stat. Its counter starts after the state.
type usage struct {
	pid     int
	program string
	counter
}

const userColumn, systemColumn, startColumn = 10, 11, 18

func (u usage) ticks() int { return u.at(userColumn) + u.at(systemColumn) }

func (u usage) folder() string { return "/proc/" + strconv.Itoa(u.pid) }

func usageOf(pid int) (u usage, found bool) {
	u.pid = pid
	text, _ := os.ReadFile(u.folder() + "/stat") // the process may have ended
	start, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	for _, c := range parseCounters(string(text[end+1:])) {
		u.program, u.counter, found = string(text[start+1:end]), c, true
	}
	return u, found
}

func usages() (all []usage, err error) {
	running, err := procs.List()
	for _, p := range running {
		if u, found := usageOf(p.PID); found {
			all = append(all, u)
		}
	}
	return all, err
}

func (u usage) status() string {
	return map[string]string{"R": "running", "S": "sleeping", "D": "disk-sleep", "T": "stopped", "t": "tracing-stop", "Z": "zombie", "I": "idle"}[u.name]
}

func (u usage) started(boot int) float64 { return float64(boot) + seconds(u.at(startColumn)) }

// words returns the command line, which the kernel's own threads lack.
func (u usage) words() []string {
	if line, _ := os.ReadFile(u.folder() + "/cmdline"); len(line) > 0 {
		return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	}
	return nil
}

func (u usage) memory() *value.Dict {
	memory := &value.Dict{}
	sizes, _ := readCounters(strconv.Itoa(u.pid) + "/statm")
	for _, c := range sizes {
		for column, name := range strings.Fields("vms rss shared text lib data dirty") {
			memory.Set(name, c.at(column)*os.Getpagesize())
		}
	}
	return memory
}

func (u usage) describe(ctx context.Context, env *job.Env, boot int) *value.Dict {
	var command value.Value = u.program
	if words := u.words(); words != nil {
		command = value.ListFrom(words)
	}
	owner, _ := files.Stat(u.folder())
	return value.DictOf("cmd", command, "user", accounts.Of(env).UserName(ctx, int(owner.Uid)), "status", u.status(), "pid", u.pid, "create_time", u.started(boot),
		"cpu", value.DictOf("user", seconds(u.at(userColumn)), "system", seconds(u.at(systemColumn)),
			"children_user", seconds(u.at(userColumn+2)), "children_system", seconds(u.at(systemColumn+2))),
		"mem", u.memory())
}

func top(ctx context.Context, env *job.Env, a struct {
	Count   int     `arg:"num_processes" default:"5" doc:"How many to return."`
	Seconds float64 `arg:"interval" default:"3" doc:"Seconds to measure for."`
}) (value.Value, error) {
	first, err := usages()
	before := map[int]int{}
	for _, u := range first {
		before[u.pid] = u.ticks()
	}
	err = cmp.Or(err, pause(ctx, a.Seconds))
	all, unlisted := usages()
	stat, unread := readCounters("stat")
	slices.SortStableFunc(all, func(x, y usage) int { return (y.ticks() - before[y.pid]) - (x.ticks() - before[x.pid]) })
	busiest := &value.List{}
	for _, u := range all[:max(0, min(a.Count, len(all)))] {
		busiest.Append(u.describe(ctx, env, stat.first("btime")))
	}
	return busiest, cmp.Or(err, unlisted, unread)
}
