package cli

import (
	"context"

	"github.com/spf13/cobra"

	"natron/internal/config"
	"natron/master/api"
)

func apiCommand() *cobra.Command {
	return daemonCommand(&cobra.Command{
		Use:     "api [flags]",
		Short:   "Serve the master's HTTPS API, as rest_cherrypy configures it",
		Example: "  salt-api -l info",
	}, config.Master, func(ctx context.Context, common *commonFlags, settings *config.Config) error {
		log, err := common.logger(settings, "")
		if err != nil {
			return err
		}
		return api.Serve(ctx, settings, log)
	})
}
