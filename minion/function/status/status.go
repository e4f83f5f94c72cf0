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

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/strftime"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Functions returns the status, disk and ps functions.
func Functions() []job.Function {
	processors := job.Query("status.nproc", "Returns the number of processors.", func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		return env.Grains.Get("num_cpus"), nil
	})
	return slices.Concat(diskFunctions(), processFunctions(), counterFunctions(), loadFunctions(), deviceFunctions(), inspectionFunctions(), []job.Function{
		job.Query("status.uptime", "Returns how long the machine has been up.", uptime),
		job.Query("status.time", "Returns the time.", now),
		fromProc("status.loadavg", "Returns the load averages.", "loadavg", loadAverages),
		fromProc("status.meminfo", "Returns the kernel's memory figures.", "meminfo", memory),
		fromProc("status.cpuinfo", "Describes the last processor.", "cpuinfo", processor),
		fromProc("status.vmstats", "Returns the kernel's virtual memory counters.", "vmstat", virtualMemory),
		fromProc("status.version", "Returns the kernel's version line.", "version", func(text string) value.Value { return strings.TrimSpace(text) }),
		job.Query("status.w", "Describes who is logged in.", sessions),
		job.Query("status.all_status", "Returns most of this family's reports at once.", everything),
		job.Query("status.custom", "Returns the items that settings such as status.meminfo.custom list.", custom),
		processors, processors.Alias("ps.num_cpus"),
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

func sessions(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	listing, err := process.Command{Argv: []string{"w", "-h"}, Env: []string{"PROCPS_USERLEN=32"}}.Output(ctx, env)
	all := &value.List{}
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) > 7 {
			all.Append(value.DictOf("idle", f[4], "jcpu", f[5], "login", f[3], "pcpu", f[6], "tty", f[1], "user", f[0], "what", strings.Join(f[7:], " ")))
		}
	}
	return all, err
}

func everything(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	reports := &value.Dict{}
	for name := range strings.FieldsSeq("cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats w") {
		report, err := env.Call(ctx, "status."+name, args.Call{})
		if err != nil {
			return nil, err
		}
		reports.Set(name, report)
	}
	return reports, nil
}

func custom(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	found, err := env.Call(ctx, "config.dot_vals", args.Of("status"))
	settings, _ := found.(*value.Dict)
	chosen := &value.Dict{}
	for key, names := range settings.Named() {
		function, isChoice := strings.CutSuffix(key, ".custom")
		if !isChoice || function == "status" || function == "status.custom" {
			continue
		}
		returned, err := env.Call(ctx, function, args.Call{})
		if err != nil {
			return nil, err
		}
		report, _ := returned.(*value.Dict)
		for _, name := range value.Strings(names) {
			if chosen.Set(name, "UNKNOWN"); report.Has(name) {
				chosen.Set(name, report.Get(name))
			}
		}
	}
	return chosen, err
}
