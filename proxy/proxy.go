// Package proxy runs minions that stand for devices.
package proxy

import (
	"context"
	"fmt"

	"natron/internal/config"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/grains"
	"natron/transport"
)

// Serve runs the proxy minion of one device until ctx ends.
func Serve(ctx context.Context, id string, options minion.Options) error {
	if err := transport.CheckID(id); err != nil {
		return err
	}
	options.Config = options.Config.With(value.DictOf("id", id, "data_dir", options.Config.DataPath(id),
		"cachedir", options.Config.Text("cachedir")+"/"+id))
	options.Grains = func(_ context.Context, settings *config.Config) (*value.Dict, error) {
		return grains.Complete(value.DictOf("os", "proxy", "os_family", "proxy", "kernel", "proxy", "osrelease", "proxy"), settings)
	}
	options.Prepare = func(ctx context.Context, runner *minion.Runner) error {
		pillar, err := runner.RefreshPillar(ctx)
		if kind := pillar.Dict("proxy").Text("proxytype"); err == nil && kind != "dummy" {
			err = fmt.Errorf("the pillar of %s has the proxytype '%s', and only 'dummy' is known", id, kind)
		}
		return err
	}
	return minion.Serve(ctx, options)
}
