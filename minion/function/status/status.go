// Package status has the functions that report on the machine: status, disk and ps.
package status

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/strftime"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Functions returns the status, disk and ps functions.
func Functions() []job.Function {
	return slices.Concat(diskFunctions(), processFunctions(), []job.Function{
		job.Query("status.uptime", "Returns how long the machine has been up.", uptime),
		job.Query("status.time", "Returns the time.", now),
		fromProc("status.loadavg", "Returns the load averages.", "loadavg", loadAverages),
		fromProc("status.meminfo", "Returns the kernel's memory figures.", "meminfo", memory),
		fromProc("status.cpuinfo", "Describes the last processor.", "cpuinfo", processor),
		fromProc("status.vmstats", "Returns the kernel's virtual memory counters.", "vmstat", counters),
		fromProc("status.version", "Returns the kernel's version line.", "version", func(text string) value.Value { return strings.TrimSpace(text) }),
		job.Query("status.nproc", "Returns the number of processors.", func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return env.Grains.Get("num_cpus"), nil
		}),
	})
}

func fromProc(name, doc, file string, parse func(string) value.Value) job.Function {
	return job.Query(name, doc, func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
		text, err := os.ReadFile("/proc/" + file)
		return parse(string(text)), err
	})
}

func loadAverages(text string) value.Value {
	var one, five, fifteen float64
	_, _ = fmt.Sscan(text, &one, &five, &fifteen) // the kernel's format is fixed
	return value.DictOf("1-min", one, "5-min", five, "15-min", fifteen)
}

func memory(text string) value.Value {
	figures := value.NewDict(64)
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 {
			figure := value.DictOf("value", words[1])
			if figures.Set(strings.TrimSuffix(words[0], ":"), figure); len(words) > 2 {
				figure.Set("unit", words[2])
			}
		}
	}
	return figures
}

func processor(text string) value.Value {
	details := value.NewDict(32)
	for line := range strings.Lines(text) {
		key, detail, found := strings.Cut(line, ":")
		if key = strings.TrimSpace(key); key == "flags" {
			details.Set(key, value.ListFrom(strings.Fields(detail)))
		} else if found {
			details.Set(key, strings.TrimSpace(detail))
		}
	}
	return details
}

func counters(text string) value.Value {
	all := value.NewDict(128)
	for line := range strings.Lines(text) {
		name, figure, _ := strings.Cut(strings.TrimSpace(line), " ")
		if number, err := strconv.Atoi(figure); err == nil {
			all.Set(name, number)
		}
	}
	return all
}

func secondsUp() (int, error) {
	text, err := os.ReadFile("/proc/uptime")
	if err != nil {
		return 0, err
	}
	whole, _, _ := strings.Cut(string(text), ".")
	return strconv.Atoi(whole)
}

func uptime(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	const day = 24 * 60 * 60
	seconds, err := secondsUp()
	boot := time.Now().Add(-time.Duration(seconds) * time.Second).UTC()
	report := value.DictOf("seconds", seconds, "since_iso", boot.Format("2006-01-02T15:04:05.000000"), "since_t", int(boot.Unix()),
		"days", seconds/day, "time", fmt.Sprintf("%d:%d", seconds%day/3600, seconds%3600/60))
	if sessions, err := process.Output(ctx, env, "who", "-s"); err == nil {
		report.Set("users", strings.Count(sessions, "\n"))
	}
	return report, err
}

func now(_ context.Context, _ *job.Env, a struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p" doc:"A format of strftime."`
}) (value.Value, error) {
	return strftime.Format(time.Now(), a.Format), nil
}
