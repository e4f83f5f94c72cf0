package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/jobs"
)

type jobOptions struct {
	operatorFlags
	show                   showOptions
	watch, cancel, changes bool
	filters                map[string]*string // by argument of jobs.status
	statuses               []string
	limit                  int
}

func jobCommand() *cobra.Command {
	o := jobOptions{filters: map[string]*string{}}
	command := &cobra.Command{
		Use:     "job [flags] [JID]",
		Short:   "List jobs, or show, follow or cancel one",
		Example: "  natron job --status failed --since 2h\n  natron job 20250131140000123456 --changes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    o.run,
	}
	flags := command.Flags()
	flags.BoolVar(&o.watch, "watch", false, "print the job's results, and wait for the rest")
	flags.BoolVar(&o.cancel, "cancel", false, "stop the job wherever it has not started")
	flags.BoolVar(&o.changes, "changes", false, "group the minions whose changes are the same")
	o.filters["search_function"] = flags.String("function", "", "list only jobs whose function matches this `glob`")
	o.filters["minion"] = flags.String("minion", "", "list only jobs for a minion that matches this `glob`")
	o.filters["user"] = flags.String("user", "", "list only jobs that this `user` started")
	o.filters["start_time"] = flags.String("since", "", "list only jobs from this `time` or age on, such as 2h")
	flags.StringSliceVar(&o.statuses, "status", nil, "list only jobs with a minion that is waiting, running, succeeded, failed, killed, expired or lost")
	flags.IntVarP(&o.limit, "limit", "n", 20, "list this many of the latest jobs; 0 for all")
	command.MarkFlagsMutuallyExclusive("watch", "cancel", "changes")
	o.show.add(command)
	o.operatorFlags.add(command)
	return command
}

func (o *jobOptions) run(command *cobra.Command, words []string) error {
	ctx := command.Context()
	s, err := o.open("natron")
	if err != nil {
		return err
	}
	switch {
	case len(words) == 0 && (o.watch || o.cancel || o.changes):
		return usageError(command, errors.New("expected a job's id"))
	case len(words) == 0:
		return o.list(ctx, s)
	case o.cancel:
		cancelled, err := s.query(ctx, "jobs.cancel", args.Of(words[0]))
		if err == nil {
			fmt.Printf("Cancelled on %d minions. Where it is running, stop it with saltutil.kill_job.\n", len(value.Strings(cancelled)))
		}
		return err
	case o.watch:
		shown := newShow(s.printer, &o.show)
		err := s.client().Watch(ctx, master.WatchCommand{JID: words[0], Follow: true}, shown.update)
		if shown.view == nil {
			return err
		}
		return s.keepFollowing(ctx, shown, err)
	}
	return o.describe(ctx, s, words[0])
}

func (o *jobOptions) list(ctx context.Context, s *session) error {
	call := args.Call{}.With("limit", o.limit)
	for name, text := range o.filters {
		if *text != "" {
			call = call.With(name, *text)
		}
	}
	for _, name := range o.statuses {
		if !job.IsStatus(name) {
			return exitWith(output.ExitUsage, "'%s' is not a status", name)
		}
		call = call.With("status", value.ListFrom(o.statuses))
	}
	listed, err := s.query(ctx, "jobs.status", call)
	if err != nil {
		return err
	} else if s.printer.Format != "" {
		return s.printer.Print(listed, "", false)
	}
	rows := [][]string{{"JID", "STARTED", "USER", "TARGET", "FUNCTION", "MINIONS"}}
	items, _ := value.Items(listed)
	for _, item := range items {
		fields, _ := item.(*value.Dict)
		var counts []string
		for status, count := range fields.Dict("Minions").Named() {
			counts = append(counts, value.Str(count)+" "+status)
		}
		started, _ := job.TimeOfJID(fields.Text("JID"))
		rows = append(rows, []string{fields.Text("JID"), started.Local().Format(time.DateTime), fields.Text("User"),
			strings.Join(value.Strings(fields.Get("Target")), ","), strings.Join(value.Strings(fields.Get("Function")), ","), strings.Join(counts, ", ")})
	}
	return s.table(rows)
}

// describe shows a job as it stands, and exits as the salt command would have.
func (o *jobOptions) describe(ctx context.Context, s *session, jid string) error {
	var view *jobs.View
	err := s.client().Watch(ctx, master.WatchCommand{JID: jid}, func(update jobs.Update) error {
		view = view.With(update)
		return nil
	})
	if err == nil && o.changes {
		err = s.printChanges(view)
	} else if err == nil {
		err = s.printStandings(view)
	}
	if err != nil {
		return err
	}
	for _, standing := range view.Minions {
		o.show.tally.Add(standing.Outcome.Decode())
	}
	return exitWith(o.show.tally.Status(), "")
}
