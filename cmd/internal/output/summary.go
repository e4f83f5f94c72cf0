package output

import (
	"fmt"
	"strconv"
	"strings"

	"natron/internal/value"
)

type summary struct {
	succeeded, failed, pending, changed, warned int
	serial, parallel                            float64 // milliseconds
}

func (sum *summary) add(s stateResult, changed bool) {
	switch {
	case s.result == nil:
		sum.pending++
	case value.Truth(s.result):
		sum.succeeded++
	default:
		sum.failed++
	}
	if changed {
		sum.changed++
	}
	if s.Has("warnings") {
		sum.warned++
	}
	if duration, _ := value.Float(s.Get("duration")); s.Has("__parallel__") {
		sum.parallel = max(sum.parallel, duration)
	} else {
		sum.serial += duration
	}
}

func (h highstate) summary(host string, sum summary) {
	total := sum.succeeded + sum.failed + sum.pending
	width := len("Succeeded: ")
	if total > 0 {
		width += len(strconv.Itoa(max(sum.succeeded, sum.failed, sum.pending, sum.warned)))
	}
	count := func(label string, n value.Value) string {
		return fmt.Sprintf("%s: %*s", label, max(0, width-len(label)-2), value.Str(n))
	}
	rule := strings.Repeat("-", width)
	h.line(0, cyan, "\nSummary for ", host, "\n", rule)
	h.paint(green, count("Succeeded", sum.succeeded+sum.pending))
	h.changeCounts(sum)
	failures := cyan
	if sum.failed > 0 {
		failures = red
	}
	h.line(0, failures, count("Failed", sum.failed))
	if h.settings.Bool("state_output_pct") && total > 0 {
		percent := func(n int) float64 { return float64((n*20000+total)/(2*total)) / 100 }
		h.line(0, green, count("Success %", percent(total-sum.failed)))
		h.line(0, failures, count("Failure %", percent(sum.failed)))
	}
	if sum.warned > 0 {
		h.line(0, lightRed, count("Warnings", sum.warned))
	}
	h.line(0, cyan, rule, fmt.Sprintf("\nTotal states run: %*d", width-7, total))
	if h.profile {
		elapsed, unit := sum.serial+sum.parallel, "ms"
		if elapsed > 999 {
			elapsed, unit = elapsed/1000, "s"
		}
		h.line(0, cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, elapsed, unit))
	}
}

func (h highstate) changeCounts(sum summary) {
	separator := " ("
	if sum.pending > 0 {
		h.WriteString(separator)
		h.paint(lightYellow, "unchanged=", strconv.Itoa(sum.pending))
		separator = ", "
	}
	if sum.changed > 0 {
		h.WriteString(separator)
		h.paint(green, "changed=", strconv.Itoa(sum.changed))
	}
	if sum.pending > 0 || sum.changed > 0 {
		h.WriteByte(')')
	}
	h.WriteByte('\n')
}
