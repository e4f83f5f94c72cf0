// Package proxy runs minions that stand for devices, any number in one process.
package proxy

import (
	"context"
	"path/filepath"
	"sync"

	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/proxy/device"
	"natron/proxy/function"
	"natron/transport"
)

// Serve runs the proxy minion id until ctx ends. If its proxytype is deltaproxy, it also runs one for
// each of its ids.
func Serve(ctx context.Context, id string, options minion.Options) error {
	options.Functions = newFunctionTable(options.Functions)
	ctx, cancel := context.WithCancel(ctx)
	members := newCrowd(options.Log, func(ctx context.Context, id string) error {
		return serveOne(ctx, id, options, func(*value.Dict) {})
	})
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { members.run(ctx) })
	return serveOne(ctx, id, options, func(proxy *value.Dict) { members.want(idsOf(proxy, id)) })
}

// serveOne runs one device's minion, and tells onSettings of the proxy key of each pillar.
func serveOne(ctx context.Context, id string, options minion.Options, onSettings func(*value.Dict)) error {
	if err := transport.CheckID(id); err != nil {
		return err
	}
	options.Log = options.Log.With("id", id)
	options.Config = options.Config.With(value.DictOf("id", id, "data_dir", options.Config.DataPath(id),
		"cachedir", filepath.Join(options.Config.Text("cachedir"), id)))
	d, err := device.New(id, options.Config.DataPath(), options.Log)
	if err != nil {
		return err
	}
	defer d.Close()
	facts := newFacts(d, options)
	options.Grains = facts.grains
	options.OnPillar = func(pillar *value.Dict) {
		proxy := pillar.Dict("proxy")
		if proxy == nil {
			proxy = options.Config.Dict("proxy")
		}
		if d.Configure(proxy) {
			facts.outdate()
		}
		onSettings(proxy)
	}
	ctx, cancel := context.WithCancel(ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	defer cancel()
	options.OnStart = func(runner *minion.Runner) {
		job.Slot[function.Attached](runner.Store()).Device = d
		beside.Go(func() { d.Tend(ctx) })
		beside.Go(func() { facts.follow(ctx, runner) })
	}
	options.Prepare = facts.await
	return minion.Serve(ctx, options)
}
