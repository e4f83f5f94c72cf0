package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"natron/internal/config"
	"natron/internal/value"
)

// detailIndent is the column in which a state's details start.
const detailIndent = 14

type highstate struct {
	*page
	settings        *config.Config
	mode            string // full, terse, mixed, changes or filter
	byID, profile   bool
	onlyInteresting bool
	depth           int
}

func newHighstate(page *page, settings *config.Config) highstate {
	mode, byID := strings.CutSuffix(strings.ToLower(settings.Text("state_output")), "_id")
	return highstate{
		page: page, settings: settings, mode: mode, byID: byID,
		profile:         settings.Bool("state_output_profile"),
		onlyInteresting: settings.Bool("state_output_diff") || !settings.Bool("state_verbose"),
	}
}

func (h highstate) hosts(byHost *value.Dict) {
	if orchestration := byHost.Dict("data"); orchestration != nil && byHost.Has("retcode") {
		byHost = orchestration
	}
	for host, run := range byHost.Named() {
		h.host(host, run)
	}
}

// host prints one minion's run, and reports whether anything changed.
func (h highstate) host(name string, run value.Value) bool {
	if errs, ok := value.Items(run); ok {
		h.line(0, lightRed, name, ":")
		h.line(4, lightRed, "Data failed to compile:")
		for _, err := range errs {
			h.line(0, lightRed, "----------\n    ", value.Str(err))
		}
		return false
	}
	states, ok := statesOf(run)
	if !ok {
		h.nested(value.DictOf(name, run), 0, "", false)
		return true
	}
	heading := green
	for _, s := range states {
		if s.result == nil {
			heading = lightYellow
		} else if s.result == false {
			heading = red
			break
		}
	}
	h.line(0, heading, name, ":")
	var sum summary
	compress := h.settings.Bool("state_compress_ids")
	for _, s := range states {
		if compress {
			sum.add(s, value.Truth(s.Get("changes")))
		} else {
			sum.add(s, h.state(s))
		}
	}
	if compress {
		for _, s := range compressed(states) {
			h.state(s)
		}
	}
	h.summary(name, sum)
	return sum.changed > 0
}

// stateResult is one state of a run.
type stateResult struct {
	*value.Dict
	module, id, name, function string
	result                     value.Value
	number                     float64
}

// statesOf returns a run's states in the order in which they ran, or false for other data.
func statesOf(run value.Value) ([]stateResult, bool) {
	byTag, ok := run.(*value.Dict)
	states := make([]stateResult, 0, byTag.Len())
	for tag, item := range byTag.Named() {
		fields, _ := item.(*value.Dict)
		parts := strings.Split(tag, "_|-")
		if len(parts) < 4 || !fields.Has("result") {
			return nil, false
		}
		number, _ := value.Float(fields.Get("__run_num__"))
		states = append(states, stateResult{fields, parts[0], parts[1], parts[2], parts[len(parts)-1], fields.Get("result"), number})
	}
	slices.SortStableFunc(states, func(a, b stateResult) int { return cmp.Compare(a.number, b.number) })
	return states, ok
}

// state prints one state, and reports whether it changed anything.
func (h highstate) state(s stateResult) bool {
	changes, changed := h.changes(s.Get("changes"))
	quiet := value.Truth(s.result) && !changed
	if quiet && h.onlyInteresting && !s.Has("warnings") {
		return false
	}
	tint := green
	switch {
	case s.result == false:
		tint = red
	case s.result == nil:
		tint = lightYellow
	case changed:
		tint = cyan
	}
	if h.byID {
		s.name = s.id
	}
	switch {
	case h.mode == "terse", h.mode == "mixed" && s.result != false, h.mode == "changes" && quiet,
		h.mode == "filter" && h.filtered("state_output_terse", s):
		h.terse(s, tint)
	case h.mode != "filter" || !h.filtered("state_output_exclude", s):
		h.full(s, tint, changes)
	}
	return changed
}

func (h highstate) filtered(setting string, s stateResult) bool {
	return slices.Contains(strings.Split(strings.Join(h.settings.Strings(setting), ","), ","), value.Str(s.result))
}

func (h highstate) changes(v value.Value) (text string, changed bool) {
	if !value.Truth(v) {
		return "", false
	}
	inner := h
	inner.page, inner.depth = h.blank(), h.depth+1
	changes, _ := v.(*value.Dict)
	runs := changes.Dict("ret")
	if runs == nil || changes.Get("out") != "highstate" || h.depth > 8 {
		inner.nested(v, detailIndent, "", false)
		return inner.String(), true
	}
	for host, run := range runs.Named() {
		changed = inner.host(host, run) || changed
	}
	var indented strings.Builder
	for line := range strings.Lines(inner.String()) {
		indented.WriteString(strings.Repeat(" ", detailIndent) + line)
	}
	return indented.String(), changed
}

func (h highstate) full(s stateResult, tint color, changes string) {
	h.line(0, tint, "----------")
	h.line(4, tint, "      ID: ", s.id)
	h.line(4, tint, "Function: ", s.module, ".", s.function)
	if s.name != s.id {
		h.line(4, tint, "    Name: ", s.name)
	}
	h.line(4, tint, "  Result: ", value.Str(s.result))
	h.line(4, tint, " Comment: ", strings.ReplaceAll(strings.TrimSpace(value.Str(s.Get("comment"))), "\n", "\n              "))
	if h.profile && s.Has("start_time") {
		h.line(4, tint, " Started: ", s.Text("start_time"))
		h.line(4, tint, "Duration: ", s.Text("duration"), " ms")
	}
	h.line(0, tint, "     Changes:   ")
	h.WriteString(changes)
	if s.Has("warnings") {
		h.line(3, lightRed, " Warnings: ", wrapDetail(strings.Join(value.Strings(s.Get("warnings")), " ")))
	}
}

func wrapDetail(text string) string {
	const width = 80
	var wrapped strings.Builder
	column := detailIndent
	for word := range strings.FieldsSeq(text) {
		if column > detailIndent && column+1+len(word) > width {
			wrapped.WriteString("\n" + strings.Repeat(" ", detailIndent))
			column = detailIndent
		} else if column > detailIndent {
			wrapped.WriteByte(' ')
			column++
		}
		wrapped.WriteString(word)
		column += len(word)
	}
	return wrapped.String()
}

func (h highstate) terse(s stateResult, tint color) {
	result := "Clean"
	switch {
	case s.result == false:
		result = "Failed"
	case s.result == nil:
		result = "Differs"
	case value.Truth(s.Get("changes")):
		result = "Changed"
	}
	if s.Has("warnings") {
		h.line(0, lightRed, "Warnings:\n", strings.Join(value.Strings(s.Get("warnings")), "\n"))
	}
	timed := h.profile && s.Has("start_time")
	times := ""
	if h.settings.Bool("state_tabular") {
		if timed {
			times = fmt.Sprintf("%s [%7s ms] ", s.Text("start_time"), s.Text("duration"))
		}
		h.line(0, tint, times, fmt.Sprintf("%10s.%-10s %-7s   Name: %s", s.module, s.function, result, s.name))
		return
	}
	if timed {
		times = " - Started: " + s.Text("start_time") + " - Duration: " + s.Text("duration") + " ms"
	}
	h.line(1, tint, " Name: ", s.name, " - Function: ", s.module, ".", s.function, " - Result: ", result, times)
}
