// Package beacon watches the machine, and sends events to the master as the beacons setting says.
package beacon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/overlay"
)

const (
	setting   overlay.Setting = "beacons"
	switchKey string          = "enabled" // turns one beacon, or all of them, off
)

func kinds() []string { return []string{"diskusage", "inotify", "load", "pkg", "service"} }

func unknownKind(kind string) error {
	return fmt.Errorf("there is no beacon '%s'; Natron has %s", kind, strings.Join(kinds(), ", "))
}

// sensor is one running beacon. Poll returns the events since the last poll; one with the key "tag"
// has that added to its tag.
type sensor interface {
	poll(ctx context.Context, env *job.Env) ([]*value.Dict, error)
}

func newSensor(ctx context.Context, kind string, settings *value.Dict) (sensor, error) {
	switch kind {
	case "inotify":
		return newInotify(ctx, settings)
	case "service":
		return &services{settings: settings.Dict("services"), states: map[string]*serviceState{}}, nil
	case "pkg":
		return &packages{settings: settings, statuses: map[string]string{}}, nil
	case "diskusage":
		return diskUsage{settings}, nil
	case "load":
		return &load{settings: settings}, nil
	}
	return nil, unknownKind(kind)
}

// Run runs a daemon's beacons until ctx ends. They start again when the pillar or a function changes them.
func Run(ctx context.Context, daemon *minion.Daemon) {
	var running sync.WaitGroup
	var configured *value.Dict
	stop := func() {}
	for ctx.Err() == nil {
		pillar, changed := daemon.WatchPillar()
		stamp := setting.Stamp(daemon.Config())
		wanted, err := setting.Merged(daemon.Config(), pillar)
		if err != nil {
			daemon.Log().Error("the stored beacons cannot be read", "error", err)
		}
		if configured == nil || !value.Equal(wanted, configured) {
			stop()
			running.Wait()
			configured, stop = wanted, start(ctx, daemon, wanted, &running)
		}
		for waiting := true; waiting; {
			select {
			case <-changed:
				waiting = false
			case <-ctx.Done():
				waiting = false
			case <-time.After(time.Second):
				waiting = stamp == setting.Stamp(daemon.Config())
			}
		}
	}
	stop()
	running.Wait()
}

func start(ctx context.Context, daemon *minion.Daemon, beacons *value.Dict, running *sync.WaitGroup) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	for name, definition := range beacons.Named() {
		if beacons.Get(switchKey) != false && name != switchKey {
			running.Go(func() {
				if err := watch(ctx, daemon, name, definition); ctx.Err() == nil && err != nil {
					daemon.Log().Error("a beacon does not run", "beacon", name, "error", err)
				}
			})
		}
	}
	return stop
}

type options struct {
	Kind       string      `arg:"beacon_module"`
	Interval   float64     `arg:"interval" default:"1"`
	Enabled    bool        `arg:"enabled" default:"true"`
	QuietInRun bool        `arg:"disable_during_state_run"`
	Own        *value.Dict `arg:",extra"`
}

var optionsSpec = args.SpecOf[options]()

func parse(name string, definition value.Value) (options, error) {
	var given *value.Dict
	o := options{Kind: name}
	err := args.Convert(definition, &given)
	_, fault := optionsSpec().Decode(args.Call{Keywords: given}, &o)
	return o, errors.Join(err, fault)
}

func watch(ctx context.Context, daemon *minion.Daemon, name string, definition value.Value) error {
	o, err := parse(name, definition)
	if err != nil || !o.Enabled {
		return err
	}
	s, err := newSensor(ctx, o.Kind, o.Own)
	if err != nil {
		return err
	}
	ticks := time.NewTicker(clock.Seconds(max(o.Interval, 0.1)))
	defer ticks.Stop()
	for reported, lastPoll := "", time.Now(); ; {
		env := daemon.NewEnv("")
		events, err := s.poll(ctx, env)
		_ = env.Job.Close() // sensors only read
		if o.QuietInRun && daemon.RanStatesSince(lastPoll) {
			events = nil
		}
		lastPoll = time.Now()
		for _, data := range events {
			tag := "salt/beacon/" + env.ID + "/" + name + "/" + data.Text("tag")
			data.Delete("tag")
			err = errors.Join(err, daemon.SendEvent(ctx, tag, data))
		}
		if err != nil && err.Error() != reported && ctx.Err() == nil {
			reported = err.Error()
			daemon.Log().Warn("a beacon failed", "beacon", name, "error", err)
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return nil
		}
	}
}
