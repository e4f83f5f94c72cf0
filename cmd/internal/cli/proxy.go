package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"natron/internal/config"
	"natron/proxy"
)

func proxyCommand() *cobra.Command {
	var id string
	command := daemonCommand(&cobra.Command{
		Use:     "proxy --proxyid ID [flags]",
		Short:   "Run a proxy minion, which stands for a device or, as a deltaproxy, for many",
		Example: "  salt-proxy --proxyid switch1",
	}, config.Proxy, func(ctx context.Context, common *commonFlags, settings *config.Config) error {
		if id = cmp.Or(id, settings.Text("proxyid")); id == "" {
			return errors.New("--proxyid is required")
		}
		options, err := minionOptions(common, settings, daemonLog(settings))
		if err != nil {
			return err
		}
		return proxy.Serve(ctx, id, options)
	})
	command.Flags().StringVar(&id, "proxyid", "", "the device's minion `id`")
	return command
}
