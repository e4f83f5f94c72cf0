// Package schedule runs jobs at set times. They come from the configuration, from the pillar, and
// from the schedule.* functions and states.
package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/value"
)

// entry is one scheduled job.
type entry struct {
	Function   string           `arg:"function,required"`
	Positional []value.Value    `arg:"args|job_args"`
	Keywords   *value.Dict      `arg:"kwargs|job_kwargs"`
	Seconds    float64          `arg:"seconds"`
	Minutes    float64          `arg:"minutes"`
	Hours      float64          `arg:"hours"`
	Days       float64          `arg:"days"`
	Cron       string           `arg:"cron"`
	When       []string         `arg:"when"`
	Once       string           `arg:"once"`
	After      string           `arg:"after"`
	Until      string           `arg:"until"`
	Range      *value.Dict      `arg:"range"`
	SkipDuring *value.Dict      `arg:"skip_during_range"`
	Splay      value.Value      `arg:"splay"`
	MaxRunning int              `arg:"maxrunning" default:"1"`
	Enabled    bool             `arg:"enabled" default:"true"`
	OnStart    *bool            `arg:"run_on_start"`
	ReturnJob  bool             `arg:"return_job" default:"true"`
	Returners  []string         `arg:"returner"`
	_          args.Ignored     `arg:"name|jid_include|metadata|persist|saved"`
	_          args.Unsupported `arg:"once_fmt|return_config|return_kwargs|skip_function|skip_explicit|run_explicit|run_after_skip_range|dry_run"`

	calendar []cron.Schedule
}

var entrySpec = args.SpecOf[entry]()

func parse(definition *value.Dict) (*entry, error) {
	e := &entry{}
	if err := entrySpec().DecodeAll(args.Call{Keywords: definition}, e); err != nil {
		return nil, err
	}
	if e.Cron != "" {
		schedule, err := cron.ParseStandard(sundayAsZero(e.Cron))
		if err != nil {
			return nil, fmt.Errorf("cron: %w", err)
		}
		e.calendar = append(e.calendar, schedule)
	}
	for _, text := range append(e.When, e.Once) {
		if text != "" {
			moment, err := parseMoment(text)
			if err != nil {
				return nil, err
			}
			e.calendar = append(e.calendar, moment)
		}
	}
	if (e.interval() > 0) == (e.calendar != nil) {
		return nil, errors.New("give either an interval (seconds, minutes, hours, days) or times (cron, when, once)")
	}
	_, err := e.allowedAt(time.Now())
	return e, err
}

// sundayAsZero translates the weekday 7, which crontabs allow and the library does not.
func sundayAsZero(expression string) string {
	fields := strings.Fields(expression)
	if len(fields) == 5 {
		fields[4] = strings.NewReplacer("-7", "-6,0", "/7", "/7", "7", "0").Replace(fields[4])
	}
	return strings.Join(fields, " ")
}

func (e *entry) interval() time.Duration {
	return clock.Seconds(e.Seconds + 60*e.Minutes + 3600*e.Hours + 86400*e.Days)
}

// next returns when the job is due after now, with its splay, or the zero time for never.
func (e *entry) next(now time.Time, first bool) time.Time {
	var due time.Time
	switch {
	case first && (e.OnStart == nil && e.calendar == nil || e.OnStart != nil && *e.OnStart):
		due = now
	case e.calendar == nil:
		due = now.Add(e.interval())
	default:
		for _, schedule := range e.calendar {
			if at := schedule.Next(now); !at.IsZero() && (due.IsZero() || at.Before(due)) {
				due = at
			}
		}
		if due.IsZero() {
			return due
		}
	}
	least := 0.0
	most, _ := value.Float(e.Splay)
	if bounds, ok := e.Splay.(*value.Dict); ok {
		least, _ = value.Float(bounds.Get("start"))
		most, _ = value.Float(bounds.Get("end"))
	}
	return due.Add(clock.Seconds(least + rand.Float64()*max(0, most-least)))
}

// allowedAt applies after, until, range and skip_during_range.
func (e *entry) allowedAt(now time.Time) (bool, error) {
	var failure error
	at := func(text string) time.Time {
		moment, err := parseMoment(text)
		failure = errors.Join(failure, err)
		return moment.on(now)
	}
	inside := func(bounds *value.Dict) bool {
		start, end := at(bounds.Text("start")), at(bounds.Text("end"))
		if end.Before(start) { // over midnight
			return !now.Before(start) || !now.After(end)
		}
		return !now.Before(start) && !now.After(end)
	}
	tooEarly, tooLate := e.After != "" && now.Before(at(e.After)), e.Until != "" && now.After(at(e.Until))
	outside := e.Range != nil && inside(e.Range) == value.Truth(e.Range.Get("invert"))
	skipped := e.SkipDuring != nil && inside(e.SkipDuring)
	return !tooEarly && !tooLate && !outside && !skipped, failure
}

// moment is a local time of day, on one date, one weekday or every day.
type moment struct {
	clock   time.Time
	dated   bool
	weekday *time.Weekday
}

func parseMoment(text string) (moment, error) {
	var m moment
	first, rest, _ := strings.Cut(text, " ")
	clock := text
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(first) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(first)) {
			m.weekday, clock = &day, rest
			break
		}
	}
	for _, date := range []string{"", "2006-01-02 ", "2006-01-02T", "01/02/2006 "} {
		for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3:04 PM", "3PM", "3 PM"} {
			var err error
			if m.clock, err = time.ParseInLocation(date+layout, strings.ToUpper(clock), time.Local); err == nil {
				m.dated = date != ""
				return m, nil
			}
		}
	}
	return m, fmt.Errorf("'%s' is not a time; write it in quotes, as '17:00', 'Monday 5:00pm' or '2025-01-31 17:00'", text)
}

// on returns the moment as it falls on a day.
func (m moment) on(day time.Time) time.Time {
	if m.dated {
		return m.clock
	}
	return time.Date(day.Year(), day.Month(), day.Day(), m.clock.Hour(), m.clock.Minute(), m.clock.Second(), 0, time.Local)
}

// Next implements cron.Schedule.
func (m moment) Next(now time.Time) time.Time {
	for days := range 8 {
		if at := m.on(now.AddDate(0, 0, days)); at.After(now) && (m.weekday == nil || m.dated || at.Weekday() == *m.weekday) {
			return at
		}
	}
	return time.Time{}
}
