package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/transport"
)

type saltOptions struct {
	operatorFlags
	targets                    targetFlags
	order                      master.Order
	show                       showOptions
	timeout, batchWait         float64
	safeSize                   string
	async, preview, doc        bool
	returners, metadata, comma string
	verbatim                   []string
}

func saltCommand() *cobra.Command {
	var o saltOptions
	command := &cobra.Command{
		Use:     "salt [flags] TARGET FUNCTION [ARGUMENT...]",
		Short:   "Run a function on minions",
		Example: "  salt '*' test.ping\n  salt -G os:Debian --batch-size 10% state.apply test=True",
		RunE:    o.run,
	}
	flags := command.Flags()
	flags.Float64VarP(&o.timeout, "timeout", "t", 0, "the `seconds` that a minion may be out of reach (default: the master's timeout)")
	flags.BoolVar(&o.async, "async", false, "print the job's id, and do not wait")
	flags.BoolVar(&o.preview, "preview-target", false, "list the minions that the target selects, and run nothing")
	flags.IntVar(&o.order.Subset, "subset", 0, "run on this many of the minions, at random")
	flags.StringVarP(&o.order.Batch, "batch-size", "b", "", "run on this `number` or percentage of the minions at a time")
	flags.Float64Var(&o.batchWait, "batch-wait", 0, "the `seconds` to wait before a batch's next minion")
	flags.IntVar(&o.order.BatchAbove, "batch-safe-limit", 0, "run as a batch if the target selects this many minions")
	flags.StringVar(&o.safeSize, "batch-safe-size", "8", "the batch `size` for --batch-safe-limit")
	flags.BoolVar(&o.order.Failhard, "failhard", false, "stop a batch at the first failure")
	flags.DurationVar(&o.order.DeliverWithin, "deliver-within", 0, "keep the job this `long` for minions that are down, such as 2h")
	flags.StringVar(&o.returners, "return", "", "also send each result to these `returners`")
	flags.StringVar(&o.metadata, "metadata", "", "`data` to keep with the job, for jobs.list_jobs")
	flags.StringVar(&o.comma, "args-separator", ",", "what separates the arguments of several functions")
	flags.StringSliceVar(&o.verbatim, "no-parse", nil, "`keywords` whose values stay text")
	flags.BoolVarP(&o.doc, "doc", "d", false, "print the documentation of a function or a family")
	o.show.add(command)
	o.targets.add(command)
	o.operatorFlags.add(command)
	return command
}

func (o *saltOptions) run(command *cobra.Command, words []string) error {
	if o.doc {
		words = append([]string{"*", "sys.doc"}, words...)
		o.order.Subset = 1
	}
	if len(words) < 2 && (len(words) == 0 || !o.preview) {
		return usageError(command, errors.New("expected a target and a function"))
	}
	target, err := o.targets.target(command, words[0])
	if err != nil {
		return err
	}
	s, err := o.open("salt")
	if err != nil {
		return err
	}
	if o.preview {
		return s.preview(command.Context(), target)
	}
	order, err := o.orderFor(target, words[1], words[2:])
	if err != nil {
		return usageError(command, err)
	}
	o.show.summary = o.show.summary || s.settings.Bool("cli_summary")
	o.show.showJID = o.show.showJID || s.settings.Bool("show_jid")
	return s.publish(command.Context(), order, o.async, &o.show)
}

func (o *saltOptions) orderFor(target master.Target, functions string, words []string) (master.Order, error) {
	steps, err := parseSteps(functions, words, o.comma, o.verbatim)
	if err != nil {
		return master.Order{}, err
	}
	encoded, err := master.NewOrder(target, steps...)
	order := o.order
	order.Target, order.Steps, order.Returners = target, encoded.Steps, commaList(o.returners)
	order.Timeout, order.BatchWait = clock.Seconds(o.timeout), clock.Seconds(o.batchWait)
	if order.Batch != "" {
		order.BatchAbove = 0
	} else if order.BatchAbove > 0 {
		order.Batch = o.safeSize
	}
	if o.metadata != "" && err == nil {
		order.Metadata, err = value.Encode(args.ParseWord(o.metadata))
	}
	return order, err
}

// parseSteps reads one function and its arguments, or several: "a.x,b.y 1 , 2".
func parseSteps(functions string, words []string, comma string, verbatim []string) ([]job.Step, error) {
	names := strings.Split(functions, ",")
	groups := [][]string{words}
	if len(names) > 1 {
		groups = [][]string{nil}
		for _, word := range words {
			for i, part := range strings.Split(word, comma) {
				if i > 0 {
					groups = append(groups, nil)
				}
				if part != "" {
					groups[len(groups)-1] = append(groups[len(groups)-1], part)
				}
			}
		}
	}
	if len(groups) != len(names) && len(words) > 0 || slices.Contains(names, "") {
		return nil, fmt.Errorf("%d functions need as many groups of arguments, with '%s' between them", len(names), comma)
	}
	steps := make([]job.Step, len(names))
	for i, name := range names {
		steps[i] = job.Step{Function: name, Call: args.ParseWords(groups[min(i, len(groups)-1)], verbatim...)}
	}
	return steps, nil
}

func (s *session) preview(ctx context.Context, target master.Target) error {
	return transport.Send(ctx, s.operator, master.CommandPreview, target, func(matched []string) error {
		if len(matched) == 0 {
			return exitWith(output.ExitNoMinions, "No minions matched the target.")
		}
		return s.printer.Print(value.ListFrom(matched), "", false)
	})
}
