package beacon

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/files"
	"natron/internal/value"
)

type serviceState struct {
	running bool
	due     time.Time // when a change is to be reported, or zero
}

type services struct {
	settings *value.Dict
	states   map[string]*serviceState
}

func (s *services) poll(ctx context.Context, env *job.Env) (events []*value.Dict, err error) {
	for name := range s.settings.Named() {
		status, err := env.Call(ctx, "service.status", args.Of(name))
		if err != nil {
			return events, err
		}
		settings, running := s.settings.Dict(name), value.Truth(status)
		if value.Truth(settings.Get("onchangeonly")) && !s.changed(name, running, settings) {
			continue
		}
		details := value.DictOf("running", running)
		if pidFile := settings.Text("uncleanshutdown"); pidFile != "" && !running {
			details.Set("uncleanshutdown", files.Exists(pidFile))
		}
		events = append(events, value.DictOf(name, details, "service_name", name, "tag", name))
	}
	return events, nil
}

// changed reports a change once, after the service's delay.
func (s *services) changed(name string, running bool, settings *value.Dict) bool {
	state, now := s.states[name], time.Now()
	if state == nil && settings.Get("emitatstartup") == false {
		state = &serviceState{running: running}
	} else if state == nil || state.running != running {
		delay, _ := value.Float(settings.Get("delay"))
		state = &serviceState{running: running, due: now.Add(clock.Seconds(delay))}
	}
	s.states[name] = state
	if state.due.IsZero() || now.Before(state.due) {
		return false
	}
	state.due = time.Time{}
	return true
}

// packages reports when one is installed, removed, or has an upgrade.
type packages struct {
	settings *value.Dict
	statuses map[string]string // at the last poll
}

func (p *packages) poll(ctx context.Context, env *job.Env) (events []*value.Dict, err error) {
	for _, name := range value.Strings(p.settings.Get("pkgs")) {
		status, version, err := p.status(ctx, env, name)
		if err != nil {
			return events, err
		} else if before := p.statuses[name]; before != "" && before != status {
			events = append(events, value.DictOf("pkg", name, "version", version, "status", status))
		}
		p.statuses[name] = status
	}
	return events, nil
}

func (p *packages) status(ctx context.Context, env *job.Env, name string) (status string, version value.Value, err error) {
	installed, err := env.Call(ctx, "pkg.version", args.Of(name))
	if err != nil || !value.Truth(installed) {
		return "not-installed", nil, err
	}
	newer, err := env.Call(ctx, "pkg.latest_version", args.Of(name).With("refresh", value.Truth(p.settings.Get("refresh"))))
	if value.Truth(newer) {
		return "upgrade", newer, err
	}
	return "installed", installed, err
}

// diskUsage holds a threshold by regular expression of mount points.
type diskUsage struct{ thresholds *value.Dict }

func (d diskUsage) poll(context.Context, *job.Env) (events []*value.Dict, err error) {
	mounts, err := os.ReadFile("/proc/self/mounts")
	for expression, threshold := range d.thresholds.Named() {
		pattern, err := pyre.Compile(expression, 0)
		limit, notNumber := strconv.ParseFloat(strings.TrimSuffix(value.Str(threshold), "%"), 64)
		if err != nil || notNumber != nil {
			return nil, fmt.Errorf("'%s: %s' is not a mount point with a percentage", expression, value.Str(threshold))
		}
		seen := map[string]bool{}
		for line := range strings.Lines(string(mounts)) {
			mount := strings.ReplaceAll(strings.Fields(line)[1], `\040`, " ")
			var disk unix.Statfs_t
			if match, _ := pattern.FullMatch(mount); match == nil || seen[mount] || unix.Statfs(mount, &disk) != nil || disk.Blocks == 0 {
				continue
			}
			seen[mount] = true
			used := float64(disk.Blocks - disk.Bfree)
			if percent := math.Round(1000*used/(used+float64(disk.Bavail))) / 10; percent >= limit {
				events = append(events, value.DictOf("diskusage", percent, "mount", mount))
			}
		}
	}
	return events, err
}

type load struct {
	settings *value.Dict
	outside  map[string]bool // by period, at the last poll
}

func (l *load) poll(context.Context, *job.Env) ([]*value.Dict, error) {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return nil, err
	}
	averages, outside, send := &value.Dict{}, map[string]bool{}, false
	onChange := value.Truth(l.settings.Get("onchangeonly"))
	for i, period := range []string{"1m", "5m", "15m"} {
		average := float64(info.Loads[i]) / (1 << unix.SI_LOAD_SHIFT)
		averages.Set(period, average)
		var bounds []float64
		if err := args.Convert(l.settings.Dict("averages").Get(period), &bounds); err != nil || bounds != nil && len(bounds) != 2 {
			return nil, fmt.Errorf("averages: %s must be a least and a greatest number", period)
		}
		outside[period] = bounds != nil && (average < bounds[0] || average > bounds[1])
		send = send || outside[period] && (!onChange || !l.outside[period])
	}
	quietStart := l.outside == nil && onChange && l.settings.Get("emitatstartup") == false
	if l.outside = outside; !send || quietStart {
		return nil, nil
	}
	return []*value.Dict{averages}, nil
}
