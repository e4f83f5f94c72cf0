package cli

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"natron/cmd/internal/output"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master/jobs"
)

func (s *session) table(rows [][]string) error {
	columns := tabwriter.NewWriter(s.printer.To, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = fmt.Sprintf("%.80s", strings.Join(strings.Fields(output.Clean(row[i])), " "))
		}
		fmt.Fprintln(columns, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return columns.Flush()
}

func (s *session) printStandings(view *jobs.View) error {
	clock := func(nanoseconds int64) string {
		if nanoseconds == 0 {
			return ""
		}
		return time.Unix(0, nanoseconds).Format("2006-01-02 15:04:05.000")
	}
	rows, byMinion := [][]string{{"MINION", "STATUS", "STARTED", "ENDED", "REASON"}}, &value.Dict{}
	for _, minion := range view.Head.Targets {
		standing := view.Minions[minion]
		ended, reason := "", ""
		if standing.Outcome.Status.Ended() {
			ended = clock(standing.At)
		}
		if standing.Outcome.Fault != job.NoFault {
			reason = value.Str(standing.Outcome.Decode().Value)
		}
		status := standing.Outcome.Status.String()
		rows = append(rows, []string{minion, status, clock(standing.Started), ended, reason})
		byMinion.Set(minion, value.DictOf("status", status, "started", clock(standing.Started), "ended", ended, "reason", reason, "retcode", standing.Outcome.Code))
	}
	if s.printer.Format != "" {
		return s.printer.Print(byMinion, "", false)
	}
	function, arguments := view.Head.Describe()
	fmt.Fprintln(s.printer.To, output.Clean(fmt.Sprintf("Job %s by %s on %s: %s %s\n", view.Head.Job.JID, view.Head.Job.User,
		view.Head.Job.Target, value.Str(function), value.Repr(arguments))))
	return s.table(rows)
}

// printChanges prints each distinct result once, the most common first.
func (s *session) printChanges(view *jobs.View) error {
	type group struct {
		minions []string
		outcome job.Outcome
	}
	var groups []*group
	byResult := map[string]*group{}
	for _, minion := range view.Head.Targets {
		outcome := view.Minions[minion].Outcome.Decode()
		if _, isRun := outcome.Value.(*value.Dict); isRun && outcome.Outputter == "highstate" {
			outcome.Value = output.Changes(outcome.Value)
		} else if !outcome.Status.Ended() {
			outcome.Value = outcome.Status.String()
		}
		key := outcome.Status.String() + value.Repr(outcome.Value)
		if byResult[key] == nil {
			byResult[key] = &group{outcome: outcome}
			groups = append(groups, byResult[key])
		}
		byResult[key].minions = append(byResult[key].minions, minion)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return len(b.minions) - len(a.minions) })
	if s.printer.Format != "" {
		list := &value.List{}
		for _, g := range groups {
			list.Append(value.DictOf("minions", value.ListFrom(g.minions), "status", g.outcome.Status.String(), "changes", g.outcome.Value))
		}
		return s.printer.Print(list, "", false)
	}
	for _, g := range groups {
		if err := s.printer.PrintGroup(g.minions, g.outcome); err != nil {
			return err
		}
	}
	return nil
}
