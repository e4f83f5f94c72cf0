package filter

import (
	"natron/internal/job"
	"natron/internal/memo"
	"natron/internal/pyre"
	"natron/renderer/jinja/python"
)

type match = pyre.Match

type patternKey struct {
	pattern string
	flags   pyre.Flags
}

func tryCompile(c call, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	// A compiled pattern is far larger than its text.
	const weightPerByte = 100
	cache := job.Slot[memo.Cache[patternKey, *pyre.Regexp]](c.Env.Process)
	return cache.Get(patternKey{pattern, flags}, weightPerByte*len(pattern), func() (*pyre.Regexp, error) { return pyre.Compile(pattern, flags) })
}

func compile(c call, pattern string, flags pyre.Flags) *pyre.Regexp {
	return python.Must(tryCompile(c, pattern, flags))
}

// pattern compiles the arguments "rgx", "ignorecase" and "multiline".
func pattern(c call) *pyre.Regexp {
	var flags pyre.Flags
	if c.Flag("ignorecase") {
		flags |= pyre.IgnoreCase
	}
	if c.Flag("multiline") {
		flags |= pyre.Multiline
	}
	return compile(c, c.Text("rgx"), flags)
}

func substitute(c call, pattern, replacement, text string) string {
	result, _, err := compile(c, pattern, 0).Sub(replacement, text, 0)
	return python.Must(result, err)
}

func groups(m *match, err error) Value {
	if python.Check(err); m == nil {
		return nil
	}
	return m.Groups()
}

func regexFilters() []*python.Func {
	return []*python.Func{
		def("regex_search(rgx, ignorecase?, multiline?)", func(c call) Value { return groups(pattern(c).Search(c.SelfText())) }),
		def("regex_match(rgx, ignorecase?, multiline?)", func(c call) Value { return groups(pattern(c).Match(c.SelfText())) }),
		def("regex_replace(rgx, val, ignorecase?, multiline?)", regexReplace),
		def("regex_escape()", func(c call) Value { return pyre.Escape(c.SelfText()) }),
	}
}

func regexReplace(c call) Value {
	replacement, size := c.Text("val"), 0
	result, _, err := pattern(c).SubFunc(func(m *match) string {
		expanded := python.Must(m.Expand(replacement))
		size += len(expanded)
		python.CheckTextSize(size, 1)
		return expanded
	}, c.SelfText(), 0)
	return python.Must(result, err)
}
