package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"natron/cmd/internal/output"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master/jobs"
)

// showOptions say how a job's results are shown as they arrive.
type showOptions struct {
	tally                                       output.Tally
	static, summary, verbose, showJID, hideDown bool
}

func (o *showOptions) add(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&o.static, "static", "s", false, "print all results as one document, at the end")
	flags.BoolVar(&o.summary, "summary", false, "count the minions that returned and failed")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "print the job's id, and name the minions in the summary")
	flags.BoolVar(&o.showJID, "show-jid", false, "print the job's id")
	flags.BoolVar(&o.hideDown, "hide-timeout", false, "leave out the minions that did not return; they still fail the command")
	acceptForSalt(flags, "show-timeout", "progress")
	addChangesFlag(command, &o.tally)
}

// show prints a job's results, each minion's once, however often the job is taken up again.
type show struct {
	*showOptions
	printer  *output.Printer
	progress *progressLine
	view     *jobs.View
	printed  map[string]job.Outcome // without values, unless they are printed at the end
	started  map[string]bool
}

func newShow(printer *output.Printer, options *showOptions) *show {
	return &show{showOptions: options, printer: printer, progress: newProgressLine(), printed: map[string]job.Outcome{}, started: map[string]bool{}}
}

func (s *show) update(update jobs.Update) error {
	if update.Head != nil {
		s.begin(update)
	}
	for _, result := range update.Results {
		encoded := result.Outcome
		result.Outcome.Value = nil
		if _, done := s.printed[result.Minion]; !s.view.Apply(result) || done {
			continue
		}
		s.progress.clear()
		s.announce(result)
		if result.Note != "" {
			fmt.Fprintln(os.Stderr, output.Clean(result.Minion+": "+result.Note))
		}
		if encoded.Status.Ended() {
			if err := s.print(result.Minion, encoded.Decode()); err != nil {
				return err
			}
		}
	}
	s.progress.show(len(s.printed), len(s.view.Minions), update.Slowest)
	return nil
}

func (s *show) begin(first jobs.Update) {
	if s.view == nil {
		for _, warning := range first.Warnings {
			fmt.Fprintln(os.Stderr, "WARNING:", output.Clean(warning))
		}
		if jid := first.Head.Job.JID; s.verbose {
			title := "Executing job with jid " + jid
			fmt.Printf("%s\n%s\n\n", title, strings.Repeat("-", len(title)))
		} else if s.showJID {
			fmt.Println("jid:", jid)
		}
	}
	s.view = jobs.NewView(*first.Head)
}

// announce says, as Salt does, when a batch moves on to a minion.
func (s *show) announce(result jobs.Result) {
	if s.view.Head.Delivery.BatchSize > 0 && !s.static && result.Outcome.Status == job.Running && !s.started[result.Minion] {
		s.started[result.Minion] = true
		fmt.Printf("\nExecuting run on %s\n\n", value.Repr(value.ListOf(result.Minion)))
	}
}

func (s *show) print(minion string, outcome job.Outcome) error {
	s.tally.Add(outcome)
	s.printed[minion] = outcome
	if s.static {
		return nil
	}
	data := value.DictOf(minion, outcome.Value)
	outcome.Value = nil
	s.printed[minion] = outcome
	if s.hideDown && outcome.Fault == job.NoReturn {
		return nil
	}
	return s.printer.Print(data, outcome.Outputter, outcome.Status != job.Succeeded)
}

// finish prints what waits for the end, and returns the command's exit.
func (s *show) finish() error {
	if s.static {
		all, outputter := &value.Dict{}, ""
		for _, minion := range s.view.Head.Targets {
			if outcome := s.printed[minion]; outcome.Fault != job.NoReturn {
				all.Set(minion, outcome.Value)
				outputter = cmp.Or(outputter, outcome.Outputter)
			} else if !s.hideDown {
				all.Set(minion, outcome.Value)
			}
		}
		if err := s.printer.Print(all, outputter, false); err != nil {
			return err
		}
	}
	if s.summary && s.printer.Format == "" {
		s.printSummary()
	}
	for range len(s.view.Minions) - len(s.printed) {
		s.tally.Add(job.Outcome{})
	}
	if status := s.tally.Status(); status != output.ExitFailed {
		return exitWith(status, "")
	}
	return exitWith(output.ExitFailed, "ERROR: Minions returned with non-zero exit code")
}

func (s *show) printSummary() {
	var down, silent, failed []string
	for _, minion := range s.view.Head.Targets {
		switch outcome := s.printed[minion]; {
		case outcome.Fault == job.NoReturn && outcome.Status == job.Expired:
			down = append(down, minion)
		case outcome.Fault == job.NoReturn:
			silent = append(silent, minion)
		case outcome.Status != job.Succeeded:
			failed = append(failed, minion)
		}
	}
	rule, missing := strings.Repeat("-", 43), len(slices.Concat(down, silent))
	fmt.Printf("\n\n%s\nSummary\n%[1]s\n# of minions targeted: %d\n# of minions returned: %d\n# of minions that did not return: %d\n# of minions with errors: %d\n",
		rule, len(s.printed), len(s.printed)-missing, missing, len(failed))
	for i, minions := range [][]string{down, silent, failed} {
		if s.verbose && minions != nil {
			fmt.Printf("Minions %s: %s\n", [...]string{"not connected", "not responding", "with failures"}[i], output.Clean(strings.Join(minions, " ")))
		}
	}
	fmt.Println(rule)
}
