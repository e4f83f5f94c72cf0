// Package strftime formats times as Python does with the GNU C library, in the C locale.
package strftime

import (
	"fmt"
	"strings"
	"time"
)

// Format returns a time in a format such as "%Y-%m-%d".
func Format(t time.Time, format string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(format, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		verb := strings.TrimLeft(rest, "-_0^")
		size := len(rest) - len(verb) + min(1, len(verb))
		text, ok := convert(t, verb[:min(1, len(verb))], rest[:len(rest)-len(verb)])
		if !ok {
			text = "%" + rest[:size]
		}
		out.WriteString(text)
		format = rest[size:]
	}
}

func convert(t time.Time, verb, flags string) (string, bool) {
	if number, width, ok := numeric(t, verb); ok {
		if strings.Contains(flags, "-") {
			width = 0
		}
		if strings.Contains(flags, "_") || (strings.Contains("ekl", verb) && !strings.Contains(flags, "0")) {
			return fmt.Sprintf("%*d", width, number), true
		}
		return fmt.Sprintf("%0*d", width, number), true
	}
	layout, ok := map[string]string{
		"a": "Mon", "A": "Monday", "b": "Jan", "h": "Jan", "B": "January", "p": "PM", "P": "pm", "z": "-0700", "Z": "MST",
		"c": time.ANSIC, "D": "01/02/06", "x": "01/02/06", "F": time.DateOnly, "T": time.TimeOnly, "X": time.TimeOnly,
		"R": "15:04", "r": "03:04:05 PM", "n": "\n", "t": "\t", "%": "%",
	}[verb]
	if strings.Contains(flags, "^") {
		return strings.ToUpper(t.Format(layout)), ok
	}
	return t.Format(layout), ok
}

func numeric(t time.Time, verb string) (number, width int, ok bool) {
	isoYear, isoWeek := t.ISOWeek()
	weekday, hour := int(t.Weekday()), (t.Hour()+11)%12+1
	field, ok := map[string][2]int{
		"Y": {t.Year(), 0}, "y": {t.Year() % 100, 2}, "C": {t.Year() / 100, 2}, "G": {isoYear, 0}, "g": {isoYear % 100, 2},
		"m": {int(t.Month()), 2}, "d": {t.Day(), 2}, "e": {t.Day(), 2}, "j": {t.YearDay(), 3},
		"H": {t.Hour(), 2}, "k": {t.Hour(), 2}, "I": {hour, 2}, "l": {hour, 2},
		"M": {t.Minute(), 2}, "S": {t.Second(), 2}, "f": {t.Nanosecond() / 1000, 6}, "s": {int(t.Unix()), 0},
		"w": {weekday, 0}, "u": {(weekday+6)%7 + 1, 0}, "V": {isoWeek, 2},
		"U": {(t.YearDay() + 6 - weekday) / 7, 2}, "W": {(t.YearDay() + 6 - (weekday+6)%7) / 7, 2},
	}[verb]
	return field[0], field[1], ok
}
