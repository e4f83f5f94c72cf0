package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/value"
	"natron/master"
	"natron/master/jobs"
)

// moment is a time as an operator types it.
type moment struct{ time.Time }

func (m *moment) UnmarshalArg(v value.Value) error {
	text := value.Str(v)
	if ago, err := time.ParseDuration(text); err == nil {
		m.Time = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly,
		"2006, Jan 2 15:04:05", "2006, Jan 2 15:04", "2006, Jan 2"} {
		if at, err := time.Parse(layout, text); err == nil {
			m.Time = at
			return nil
		}
	}
	return fmt.Errorf("'%s' is not a time; write it in UTC as '2025-01-31 14:00', or as an age such as 2h", text)
}

type search struct {
	_         args.Unsupported `arg:"ext_source"`
	Outputter string           `arg:"outputter" doc:"The outputter to show the list with."`
	Metadata  *value.Dict      `arg:"search_metadata|metadata" doc:"Only jobs with one of these items of metadata."`
	Functions []string         `arg:"search_function|function" doc:"Only jobs whose function matches one of these globs."`
	Targets   []string         `arg:"search_target|target" doc:"Only jobs whose target matches one of these globs."`
	From      moment           `arg:"start_time" doc:"Only jobs from this time on."`
	Until     moment           `arg:"end_time" doc:"Only jobs up to this time."`
	Minion    string           `arg:"minion,keyword" doc:"Only jobs that were for a minion that matches this glob."`
	User      string           `arg:"user,keyword" doc:"Only jobs that this user started."`
	_         args.Ignored     `arg:"display_progress"`
}

func anyMatch(patterns, names []string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return glob.Match(pattern, name) })
	})
}

func (s search) matches(head jobs.Head) bool {
	var functions []string
	for _, step := range head.Job.Steps {
		functions = append(functions, step.Function)
	}
	at := time.Unix(0, head.Job.SentAt)
	return anyMatch(s.Functions, functions) && (s.Targets == nil || anyMatch(s.Targets, value.Strings(head.Target()))) &&
		!at.Before(s.From.Time) && (s.Until.IsZero() || !at.After(s.Until.Time)) && (s.User == "" || s.User == head.Job.User) &&
		(s.Minion == "" || anyMatch([]string{s.Minion}, head.Targets)) && s.matchesMetadata(head)
}

func (s search) matchesMetadata(head jobs.Head) bool {
	if s.Metadata.Len() == 0 {
		return true
	}
	metadata, _ := head.Metadata.Dict()
	for key, wanted := range s.Metadata.All() {
		if held, ok := metadata.Lookup(key); ok && value.Equal(held, wanted) {
			return true
		}
	}
	return false
}

// find returns the matching jobs, oldest first. The heads lack their targets, which can be many.
func (s search) find(ctx context.Context, host *master.Host) (found []jobs.Head, err error) {
	err = host.Jobs.Log().Heads(ctx, func(head jobs.Head) error {
		if s.matches(head) {
			head.Targets = nil
			found = append(found, head)
		}
		return nil
	})
	slices.SortFunc(found, func(a, b jobs.Head) int { return strings.Compare(a.Job.JID, b.Job.JID) })
	return found, err
}
