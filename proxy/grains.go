package proxy

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"natron/internal/config"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/grains"
	"natron/proxy/device"
	"natron/proxy/driver"
)

// facts turns what a device says of itself into grains. They are kept on disk, so that a device that is
// down when the proxy starts is still targeted by them.
type facts struct {
	device   *device.Device
	file     string
	log      *slog.Logger
	known    atomic.Pointer[value.Dict]
	outdated chan struct{}
	tried    chan struct{} // closed after the first attempt
	waited   sync.Once
}

// asKnown marks the context of a refresh that must not ask the device.
type asKnown struct{}

func newFacts(d *device.Device, options minion.Options) *facts {
	f := &facts{device: d, file: options.Config.DataPath("facts.v1"), log: options.Log, outdated: make(chan struct{}, 1), tried: make(chan struct{})}
	if saved, err := os.ReadFile(f.file); err == nil {
		known, _ := value.Encoded(saved).Dict() // a damaged copy is replaced at the first contact
		f.known.Store(known)
	}
	return f
}

func (f *facts) outdate() { signal(f.outdated) }

// learn asks the device, if it is a real one.
func (f *facts) learn(ctx context.Context) error {
	if name, _, _ := f.device.Describe(); name == "" || name == "dummy" {
		return nil
	}
	table, err := f.device.Get(ctx, driver.Facts)
	if err != nil {
		return err
	}
	known, _ := table.(*value.Dict)
	f.known.Store(known)
	encoded, err := value.Encode(known)
	if err != nil {
		return err
	}
	return files.WriteAtomic(f.file, encoded, 0o600)
}

func (f *facts) grains(ctx context.Context, settings *config.Config) (*value.Dict, error) {
	if ctx.Value(asKnown{}) == nil {
		if err := f.learn(ctx); err != nil {
			f.log.Warn("the device's grains are those of the last contact", "error", err)
		}
	}
	core := value.DictOf("osarch", "proxy", "cpuarch", "proxy")
	for _, name := range []string{"os", "os_family", "osfullname", "osrelease", "kernel", "kernelrelease", "kernelversion"} {
		core.Set(name, "proxy")
	}
	switch name, system, host := f.device.Describe(); name {
	case "":
	case "dummy":
		core.Update(value.DictOf("dummy_grain_1", "one", "dummy_grain_2", "two", "dummy_grain_3", "three"))
	default:
		known := f.known.Load()
		core.Update(value.DictOf("os", system, "host", host, "vendor", known.Get("vendor"), "model", known.Get("model"),
			"version", known.Get("os_version"), "serial", known.Get("serial_number"), "hostname", known.Get("hostname"),
			"uptime", known.Get("uptime"), "interfaces", value.Clone(known.Get("interface_list"))))
	}
	return grains.Complete(core, settings)
}

// follow renews the grains after each change of settings, and keeps trying while the device is away.
func (f *facts) follow(ctx context.Context, runner *minion.Runner) {
	publish := func() {
		if _, err := runner.RefreshGrains(context.WithValue(ctx, asKnown{}, true)); err != nil {
			f.log.Debug("the master gets the grains with the next hello", "error", err)
		}
	}
	tried := sync.OnceFunc(func() { close(f.tried) })
	var retry <-chan time.Time
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-f.outdated:
			pause = 0
			publish()
		case <-retry:
		}
		before := f.known.Load()
		if err := f.learn(ctx); err != nil && ctx.Err() == nil {
			// The pauses grow quickly, as repeated logins with a wrong password lock accounts.
			pause = min(max(4*pause, 15*time.Second), 30*time.Minute)
			retry = time.After(pause)
			f.log.Warn("the device's facts cannot be read", "error", err)
		} else if retry = nil; f.known.Load() != before {
			publish()
		}
		tried()
	}
}

// await gives the device a moment to tell its facts before the minion first says hello.
func (f *facts) await(ctx context.Context, _ *minion.Runner) error {
	f.waited.Do(func() {
		select {
		case <-f.tried:
		case <-ctx.Done():
		case <-time.After(5 * time.Second):
		}
	})
	return nil
}
