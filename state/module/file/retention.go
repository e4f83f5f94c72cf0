package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type retentionArgs struct {
	Name   string      `arg:"name,required" doc:"The folder."`
	Retain *value.Dict `arg:"retain,required" doc:"How many, or all, to keep of most_recent and first_of_hour, _day, _week, _month and _year."`
	Format string      `arg:"strptime_format" doc:"How a name gives its time, with %Y %m %d %H %M %S; by default the time is the file's."`
	Zone   string      `arg:"timezone" doc:"The time zone, such as UTC, in which files' times are counted; the minion's by default."`
}

type backupFile struct {
	name string
	time time.Time
}

func retentionSchedule(ctx context.Context, env state.Env, a retentionArgs) (state.Plan, error) {
	folder, err := absolute(ctx, env, a.Name)
	if err != nil || !files.IsDir(folder) {
		return state.Plan{}, errors.New("Name provided to file.retention must be a directory")
	}
	backups, ignored, err := a.list(folder)
	keep := map[string]bool{}
	for rule, count := range a.Retain.Named() {
		err = errors.Join(err, retain(keep, backups, rule, count))
	}
	if err = cmp.Or(err, files.CheckCleanable(folder)); err != nil {
		return state.Plan{}, err
	}
	var retained, deleted, doomed []string
	for _, backup := range backups {
		if keep[backup.name] {
			retained = append(retained, backup.name)
		} else {
			deleted, doomed = append(deleted, backup.name), append(doomed, filepath.Join(folder, backup.name))
		}
	}
	dry, done := fmt.Sprintf("%d backups would have been removed from %s.\n", len(deleted), folder), fmt.Sprintf("%d backups were removed from %s.\n", len(deleted), folder)
	if len(deleted) == 0 {
		return state.Settled(dry, done), nil
	}
	changes := value.DictOf("retained", descending(retained), "deleted", descending(deleted), "ignored", descending(ignored))
	return state.Change(state.Would(changes, "%s", dry), state.Done(changes, "%s", done), func(context.Context) error { return removeEach(doomed, &value.Dict{}) }), nil
}

func descending(names []string) *value.List {
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(b, a) })
	return value.ListFrom(names)
}

// list returns the backups newest first, and the names that give no time.
func (a *retentionArgs) list(folder string) (backups []backupFile, ignored []string, err error) {
	if a.Zone == "" || a.Zone == "None" { // as Salt's manual spells it
		a.Zone = "Local"
	}
	zone, zoneErr := time.LoadLocation(a.Zone)
	pattern, err := a.pattern()
	if err = cmp.Or(err, zoneErr); err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(folder)
	ignored = []string{".", ".."}
	for _, entry := range entries {
		info, found := files.Lstat(filepath.Join(folder, entry.Name()))
		stamp := time.Unix(info.Mtim.Unix()).In(zone)
		if a.Format != "" {
			stamp, found = timeInName(pattern, entry.Name())
		}
		if found {
			backups = append(backups, backupFile{entry.Name(), stamp})
		} else {
			ignored = append(ignored, entry.Name())
		}
	}
	slices.SortFunc(backups, func(a, b backupFile) int { return b.time.Compare(a.time) })
	return backups, ignored, err
}

func (a *retentionArgs) pattern() (*regexp.Regexp, error) {
	expression := strings.NewReplacer("%Y", `(?P<Y>\d{4})`, "%m", `(?P<m>\d\d?)`, "%d", `(?P<d>\d\d?)`, "%H", `(?P<H>\d\d?)`,
		"%M", `(?P<M>\d\d?)`, "%S", `(?P<S>\d\d?)`, "%%", `\x25`).Replace(regexp.QuoteMeta(a.Format))
	if strings.Contains(expression, "%") {
		return nil, errors.New("Of strptime's fields, Natron supports only %Y %m %d %H %M and %S")
	}
	return regexp.Compile("^" + expression + "$")
}

func timeInName(pattern *regexp.Regexp, name string) (time.Time, bool) {
	match := pattern.FindStringSubmatch(name)
	field := func(letter string, fallback int) int {
		if i := pattern.SubexpIndex(letter); i >= 0 && match != nil {
			fallback, _ = strconv.Atoi(match[i])
		}
		return fallback
	}
	stamp := time.Date(field("Y", 1900), time.Month(field("m", 1)), field("d", 1), field("H", 0), field("M", 0), field("S", 0), 0, time.UTC)
	return stamp, match != nil && stamp.Day() == field("d", 1) && int(stamp.Month()) == field("m", 1)
}

// retain marks the oldest backup of each of a rule's newest periods.
func retain(keep map[string]bool, newestFirst []backupFile, rule string, count value.Value) error {
	limit := len(newestFirst)
	if err := args.Convert(count, &limit); err != nil && count != "all" {
		return fmt.Errorf("retain: %s: %w", rule, err)
	} else if count == "all" {
		limit = len(newestFirst)
	}
	layout, known := map[string]string{"most_recent": time.RFC3339Nano, "first_of_hour": "2006010215", "first_of_day": "20060102", "first_of_week": "", "first_of_month": "200601", "first_of_year": "2006"}[rule]
	if !known {
		return fmt.Errorf("retain: '%s' is not a rule", rule)
	}
	period := func(t time.Time) string { return t.Format(layout) }
	if rule == "first_of_week" {
		limit++ // as in Salt, for the week that a new year splits
		period = func(t time.Time) string { _, week := t.ISOWeek(); return fmt.Sprint(t.Year(), week) }
	}
	for i := 0; i < len(newestFirst) && limit > 0; i++ {
		if i+1 == len(newestFirst) || period(newestFirst[i+1].time) != period(newestFirst[i].time) {
			keep[newestFirst[i].name] = true
			limit--
		}
	}
	return nil
}
