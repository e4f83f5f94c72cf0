package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
)

func runCommand() *cobra.Command {
	var flags operatorFlags
	var tally output.Tally
	var doc, async bool
	command := &cobra.Command{
		Use:     "run [flags] FUNCTION [ARGUMENT...]",
		Short:   "Run a function on the master",
		Example: "  salt-run manage.status\n  salt-run jobs.lookup_jid 20250131140000123456",
		RunE: func(command *cobra.Command, words []string) error {
			if doc {
				words = append([]string{"sys.doc"}, words...)
			} else if len(words) == 0 {
				return usageError(command, errors.New("expected a function; -d lists them"))
			}
			s, err := flags.open("salt-run")
			if err != nil {
				return err
			}
			step := job.Step{Function: words[0], Call: args.ParseWords(words[1:])}
			if !async {
				return s.runAndPrint(command.Context(), step, &tally)
			}
			jid, err := s.client().Start(command.Context(), step)
			if err == nil {
				fmt.Println("Executed command with job ID:", jid)
			}
			return err
		},
	}
	command.Flags().BoolVarP(&doc, "doc", "d", false, "print the documentation of a function or a family")
	command.Flags().BoolVar(&async, "async", false, "print the job's id, and do not wait")
	acceptForSalt(command.Flags(), "timeout,t=")
	flags.add(command)
	return command
}

// showsSource reports whether a runner returns parts of SLS files, whose keys print as they were written.
func showsSource(function string) bool {
	return function == "pillar.show_pillar" || function == "pillar.show_top" || strings.HasSuffix(function, "_show_sls")
}

func (s *session) runAndPrint(ctx context.Context, step job.Step, tally *output.Tally) error {
	outcome, err := s.client().Run(ctx, step, func(part value.Value) error {
		_, err := fmt.Fprintln(s.printer.To, output.Clean(value.Str(part)))
		return err
	})
	if ctx.Err() != nil {
		return exitWith(output.ExitInterrupted, "")
	} else if err != nil {
		return err
	} else if outcome.Fault != job.NoFault {
		return exitWith(output.ExitFailed, "%s", outcome.Value)
	}
	if byKey, _ := outcome.Value.(*value.Dict); showsSource(step.Function) {
		for _, section := range byKey.All() {
			renderer.MarkOrdered(section)
		}
	}
	if outcome.Value != nil {
		if err := s.printer.Print(outcome.Value, outcome.Outputter, outcome.Status != job.Succeeded); err != nil {
			return err
		}
	}
	tally.Add(outcome)
	return exitWith(tally.Status(), "")
}
