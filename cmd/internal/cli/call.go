package cli

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion"
	"natron/minion/grains"
)

type callOptions struct {
	common                         commonFlags
	output                         outputFlags
	tally                          output.Tally
	local, grains, doc, unrecorded bool
	id, master, returners          string
	fileRoots, pillarRoots         []string
	verbatim                       []string
}

func callCommand() *cobra.Command {
	var o callOptions
	command := &cobra.Command{
		Use:     "call [flags] FUNCTION [ARGUMENT...]",
		Short:   "Run a function on this machine, with a master or without one",
		Example: "  salt-call state.apply test=True\n  salt-call --local --file-root=./salt state.apply nginx",
		RunE: func(command *cobra.Command, words []string) error {
			switch {
			case o.grains:
				words = []string{"grains.items"}
			case o.doc:
				words = append([]string{"sys.doc"}, words...)
			case len(words) == 0:
				return usageError(command, errors.New("expected a function"))
			}
			return o.run(command.Context(), words)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&o.local, "local", false, "use this machine's own trees, and no master")
	flags.StringVar(&o.id, "id", "", "the minion's id")
	flags.StringVar(&o.master, "master", "", "the master's `address`")
	flags.StringArrayVar(&o.fileRoots, "file-root", nil, "the `folder` of states, in place of file_roots")
	flags.StringArrayVar(&o.pillarRoots, "pillar-root", nil, "the `folder` of pillar, in place of pillar_roots")
	flags.BoolVarP(&o.grains, "grains", "g", false, "print the grains")
	flags.BoolVarP(&o.doc, "doc", "d", false, "print the documentation of a function or a family")
	flags.StringVar(&o.returners, "return", "", "also send the result to these `returners`")
	flags.StringSliceVar(&o.verbatim, "no-parse", nil, "`keywords` whose values stay text")
	flags.BoolVar(&o.tally.Passthrough, "retcode-passthrough", false, "exit with the function's own code")
	addChangesFlag(command, &o.tally)
	flags.BoolVar(&o.unrecorded, "no-return-event", false, "keep the result out of the master's job history")
	acceptForSalt(flags, "refresh-grains-cache", "timeout,t=")
	o.common.add(command)
	o.output.add(command)
	return command
}

func (o *callOptions) overrides() *value.Dict {
	overrides := &value.Dict{}
	if o.local {
		overrides.Update(value.DictOf("file_client", "local", "local", true))
	}
	if o.unrecorded {
		overrides.Set("no_return_event", true)
	}
	for key, text := range map[string]string{"id": o.id, "master": o.master} {
		if text != "" {
			overrides.Set(key, text)
		}
	}
	for key, folders := range map[string][]string{"file_roots": o.fileRoots, "pillar_roots": o.pillarRoots} {
		for i := range folders {
			folders[i], _ = filepath.Abs(folders[i])
		}
		if folders != nil {
			overrides.Set(key, value.DictOf("base", value.ListFrom(folders)))
		}
	}
	return overrides
}

func (o *callOptions) run(ctx context.Context, words []string) error {
	favourSpeedOverMemory()
	settings, err := o.common.load(config.Minion, "salt-call", o.overrides())
	if err != nil {
		return err
	}
	printer, err := o.output.printer(settings)
	if err = errors.Join(err, checkSettings(settings)); err != nil {
		return err
	}
	options, err := minionOptions(&o.common, grains.WithID(settings), "")
	if err != nil {
		return err
	}
	request := job.Request{JID: job.NewJID(time.Now()), Target: "salt-call", TargetKind: "glob", User: operatorName(),
		Returners: commaList(o.returners), Steps: []job.Step{{Function: words[0], Call: args.ParseWords(words[1:], o.verbatim...)}}}
	outcome, err := minion.Call(ctx, options, request)
	if err != nil {
		return err
	}
	switch outcome.Fault {
	case job.NoFault:
	case job.Unavailable:
		return exitWith(output.ExitUnavailable, "%s", outcome.Value)
	default:
		return exitWith(output.ExitFailed, "%s", outcome.Value)
	}
	if err := printer.Print(value.DictOf("local", outcome.Value), outcome.Outputter, outcome.Status != job.Succeeded); err != nil {
		return err
	}
	o.tally.Add(outcome)
	return exitWith(o.tally.Status(), "")
}
