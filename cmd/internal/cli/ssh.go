package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/jobs"
	"natron/master/ssh"
	"natron/minion"
	"natron/transport"
)

type sshOptions struct {
	common              commonFlags
	output              outputFlags
	targets             targetFlags
	show                showOptions
	raw, askpass, hosts bool
	saltfile            string
	verbatim            []string
}

func sshCommand() *cobra.Command {
	var o sshOptions
	command := &cobra.Command{
		Use:     "ssh [flags] TARGET FUNCTION [ARGUMENT...]",
		Short:   "Run a function on hosts over SSH, with no master and no minion",
		Example: "  salt-ssh '*' state.apply test=True\n  salt-ssh -i web1 -r uptime",
		RunE:    o.run,
	}
	flags := command.Flags()
	flags.BoolVarP(&o.raw, "raw", "r", false, "run a shell command in place of a function")
	flags.BoolVar(&o.raw, "raw-shell", false, "the same as --raw")
	flags.BoolVar(&o.askpass, "askpass", false, "ask for the password")
	flags.BoolVarP(&o.hosts, "hosts", "H", false, "list the roster's hosts")
	flags.StringVar(&o.saltfile, "saltfile", "", "the `file` of default flags (default ./Saltfile or ~/.salt/Saltfile)")
	flags.StringSliceVar(&o.verbatim, "no-parse", nil, "`keywords` whose values stay text")
	addSSHSettingFlags(flags)
	o.show.add(command)
	o.targets.add(command)
	o.common.add(command)
	o.output.add(command)
	return command
}

func (o *sshOptions) run(command *cobra.Command, words []string) error {
	settings, err := o.settings(command)
	if err != nil {
		return err
	}
	if !o.hosts && (len(words) < 2 || strings.TrimSpace(words[1]) == "") {
		return usageError(command, errors.New("expected a target and a function"))
	}
	printer, err := o.output.printer(settings)
	if err = errors.Join(err, checkSettings(settings)); err != nil {
		return err
	}
	options, err := masterOptions(&o.common, settings, "")
	if err != nil {
		return err
	}
	client, err := ssh.Open(command.Context(), options, o.saltfile)
	if err != nil {
		return err
	}
	defer client.Close()
	if o.hosts {
		return printRoster(printer, client)
	}
	target, err := o.targets.target(command, words[0])
	if err != nil {
		return err
	}
	return o.runOn(command.Context(), client, printer, target, words[1:])
}

// settings reads the master's, under the Saltfile's, under those of the flags.
func (o *sshOptions) settings(command *cobra.Command) (*config.Config, error) {
	o.saltfile = findSaltfile(o.saltfile)
	overrides, err := applySaltfile(o.saltfile, command.Flags())
	if err != nil {
		return nil, err
	}
	overrides.Update(sshFlagSettings(command.Flags()))
	if o.common.logLevel != "" {
		overrides.Set("log_level", o.common.logLevel)
	}
	if o.askpass {
		password, err := askPassword("Password: ")
		if err != nil {
			return nil, err
		}
		overrides.Set("ssh_passwd", password)
	}
	settings, err := o.common.load(config.Master, "salt-ssh", overrides)
	if err != nil {
		return nil, err
	}
	return withOwnFolders(settings), nil
}

// withOwnFolders moves what only root may write into the home of an operator who is not root.
func withOwnFolders(settings *config.Config) *config.Config {
	home, err := os.UserHomeDir()
	if err != nil || os.Geteuid() == 0 {
		return settings
	}
	moved := &value.Dict{}
	for _, key := range []string{"cachedir", "pki_dir"} {
		if path := settings.Text(key); path == config.Defaults(config.Master).Text(key) && unix.Access(path, unix.W_OK) != nil {
			moved.Set(key, filepath.Join(home, ".salt", strings.TrimSuffix(strings.TrimSuffix(key, "dir"), "_")))
		}
	}
	return settings.With(moved)
}

func printRoster(printer *output.Printer, client *ssh.Client) error {
	addresses := &value.Dict{}
	for _, host := range client.Roster {
		addresses.Set(host.ID, host.Address)
	}
	return printer.Print(value.DictOf(client.RosterFile(), addresses), "", false)
}

func (o *sshOptions) runOn(ctx context.Context, client *ssh.Client, printer *output.Printer, target master.Target, words []string) error {
	hosts, err := client.Select(target)
	if err != nil {
		return exitWith(output.ExitUsage, "%v", err)
	} else if len(hosts) == 0 {
		return exitWith(o.show.tally.Status(), "No host in the roster %s matched the target '%s'.", client.RosterFile(), target.Expression)
	}
	order, err := o.order(target, words)
	if err != nil {
		return err
	}
	head := &jobs.Head{Job: order.Job}
	for _, host := range hosts {
		head.Targets = append(head.Targets, host.ID)
	}
	shown := newShow(printer, &o.show)
	shown.begin(jobs.Update{Head: head})
	for result := range client.Run(ctx, hosts, order) {
		for line := range strings.Lines(result.Notes) {
			fmt.Fprintln(os.Stderr, output.Clean(result.ID+": "+strings.TrimRight(line, "\r\n")))
		}
		err = cmp.Or(err, shown.print(result.ID, result.Outcome)) // the other hosts' jobs still run to their end
	}
	if err = cmp.Or(err, shown.finish()); err != nil && ctx.Err() != nil {
		return exitWith(output.ExitInterrupted, "Interrupted.")
	}
	return err
}

func (o *sshOptions) order(target master.Target, words []string) (order ssh.Order, err error) {
	request := job.Request{JID: job.NewJID(time.Now()), Target: target.Expression, TargetKind: target.Kind, User: operatorName()}
	if o.raw {
		order.Raw = strings.Join(words, " ")
	} else {
		request.Steps = []job.Step{{Function: words[0], Call: args.ParseWords(words[1:], o.verbatim...)}}
	}
	order.Job, err = transport.JobOf(request)
	return order, err
}

// sshGuestCommand is what salt-ssh starts on a host.
func sshGuestCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ssh-guest MARK [SHA256]",
		Short:   "Run one job for salt-ssh, over standard input and output",
		Example: "  natron ssh-guest natron-X7",
		Hidden:  true,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, words []string) error {
			favourSpeedOverMemory()
			guest := minion.Guest{Mark: words[0], Options: func(settings *config.Config) (minion.Options, error) {
				return minionOptions(&commonFlags{}, settings, "")
			}}
			if len(words) > 1 {
				guest.Install = words[1]
			}
			return guest.Run(command.Context())
		},
	}
}
