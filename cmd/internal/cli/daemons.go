package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"natron/internal/config"
	"natron/master"
	"natron/minion"
	"natron/minion/grains"
)

// daemonFlags are those of the commands that keep running.
type daemonFlags struct {
	common  commonFlags
	detach  bool
	pidFile string
}

// daemonCommand returns a command that loads a role's configuration and calls serve.
func daemonCommand(command *cobra.Command, role config.Role, serve func(context.Context, *commonFlags, *config.Config) error) *cobra.Command {
	var f daemonFlags
	f.common.add(command)
	command.Flags().BoolVarP(&f.detach, "daemon", "d", false, "run in the background")
	command.Flags().StringVar(&f.pidFile, "pid-file", "", "write the process id to this `file`")
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		tellParent := parentOfDaemon()
		settings, err := f.common.load(role, "salt-"+string(role), nil)
		if err != nil {
			return err
		}
		if err := errors.Join(checkSettings(settings), checkUser(settings)); err != nil {
			return err
		} else if f.detach {
			return detach()
		}
		if f.pidFile != "" {
			if err := os.WriteFile(f.pidFile, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
				return tellParent(err)
			}
			defer os.Remove(f.pidFile)
		}
		go tendMemory(command.Context(), role)
		return tellParent(serve(command.Context(), &f.common, settings))
	}
	return command
}

// checkUser refuses to run as root where the configuration asks for less.
func checkUser(settings *config.Config) error {
	name := settings.Text("user")
	if os.Geteuid() != 0 || name == "root" {
		return nil
	}
	if account, err := user.Lookup(name); err == nil && account.Uid == "0" {
		return nil
	}
	return fmt.Errorf("'user: %s' is set, and Natron does not change its own user: start it as %[1]s (User=%[1]s in its unit), or remove the setting", name)
}

func daemonLog(settings *config.Config) string {
	if file := settings.Text("log_file"); file != os.DevNull {
		return file
	}
	return ""
}

func masterCommand() *cobra.Command {
	return daemonCommand(&cobra.Command{
		Use:     "master [flags]",
		Short:   "Run the master, which minions connect to",
		Example: "  salt-master -l info",
	}, config.Master, func(ctx context.Context, common *commonFlags, settings *config.Config) error {
		options, err := masterOptions(common, settings, daemonLog(settings))
		if err != nil {
			return err
		}
		return master.Run(ctx, options)
	})
}

func minionCommand() *cobra.Command {
	return daemonCommand(&cobra.Command{
		Use:     "minion [flags]",
		Short:   "Run the minion, which takes jobs from a master",
		Example: "  salt-minion -l info",
	}, config.Minion, func(ctx context.Context, common *commonFlags, settings *config.Config) error {
		options, err := minionOptions(common, grains.WithID(settings), daemonLog(settings))
		if err != nil {
			return err
		}
		return minion.Serve(ctx, options)
	})
}
