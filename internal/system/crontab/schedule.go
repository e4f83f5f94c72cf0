package crontab

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Schedule holds the arguments that say when a job runs.
type Schedule struct {
	Minute   string `arg:"minute" default:"*" doc:"The minutes, random, or a range to draw from such as '0:29'."`
	Hour     string `arg:"hour" default:"*" doc:"The hours."`
	DayMonth string `arg:"daymonth" default:"*" doc:"The days of the month."`
	Month    string `arg:"month" default:"*" doc:"The months."`
	DayWeek  string `arg:"dayweek" default:"*" doc:"The days of the week."`
}

// Fields returns the schedule in the crontab's order.
func (s Schedule) Fields() []string {
	return []string{s.Minute, s.Hour, s.DayMonth, s.Month, s.DayWeek}
}

// settle draws the random fields of a schedule, keeping those of the old one that could have been drawn.
func settle(wanted, old []string) ([]string, error) {
	settled := make([]string, len(wanted))
	for i, field := range wanted {
		if settled[i] = strings.ToLower(strings.TrimSpace(field)); len(strings.Fields(field)) != 1 {
			return nil, fmt.Errorf("'%s' is not a field of a cron schedule", field)
		}
		low, high := [...]int{0, 0, 1, 1, 0}[i], [...]int{59, 23, 28, 12, 6}[i]
		if settled[i] != "random" {
			if _, err := fmt.Sscanf(field, "%d:%d", &low, &high); err != nil {
				continue
			}
		}
		low, high = max(min(low, high, 59), 0), min(max(low, high, 0), 59)
		settled[i] = strconv.Itoa(low + rand.IntN(high-low+1))
		if len(old) == len(wanted) {
			if drawn, err := strconv.Atoi(old[i]); err == nil && (field == "random" || low <= drawn && drawn <= high) {
				settled[i] = old[i]
			}
		}
	}
	return settled, nil
}
