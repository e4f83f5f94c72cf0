package filter

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"natron/internal/textwrap"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// onStr defines a filter of any value's text. Markup stays markup.
func onStr(signature string, change func(c call, text string) string) *python.Func {
	return def(signature, func(c call) Value {
		result := change(c, value.Str(c.Self))
		if is[python.Markup](c.Self) {
			return python.Markup(result)
		}
		return result
	})
}

func textFilters() []*python.Func {
	return []*python.Func{
		onStr("string()", func(_ call, text string) string { return text }),
		onStr("lower()", func(_ call, text string) string { return python.Lower(text) }),
		onStr("upper()", func(_ call, text string) string { return python.Upper(text) }),
		onStr("capitalize()", func(_ call, text string) string { return python.Capitalize(text) }),
		onStr("title()", title),
		onStr("trim(chars?)", func(c call, text string) string {
			if c.Arg("chars") == nil {
				return python.Strip(text)
			}
			return strings.Trim(text, c.Text("chars"))
		}),
		onStr("center(width?)", func(c call, text string) string { return python.Pad(text, c.Int("width", 80), 'c') }),
		onStr("indent(width?, first?, blank?)", indent),
		onStr("truncate(length?, killwords?, end?, leeway?)", truncate),
		onStr("wordwrap(width?, break_long_words?, wrapstring?, break_on_hyphens?)", wordwrap),
		onStr("format(*, **)", func(c call, text string) string {
			if c.Keywords.Len() > 0 {
				return python.Interpolate(text, c.Keywords)
			}
			return python.Interpolate(text, value.Tuple(c.Positional))
		}),
		def("replace(old, new, count?)", func(c call) Value {
			return python.Replace(value.Str(c.Self), value.Str(c.Arg("old")), value.Str(c.Arg("new")), c.Int("count", -1))
		}),
		def("wordcount()", func(c call) Value {
			return len(strings.FieldsFunc(value.Str(c.Self), func(r rune) bool { return !inWord(r) }))
		}),
	}
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func title(_ call, text string) string {
	starts := true
	return strings.Map(func(r rune) rune {
		first := starts
		if starts = python.IsSpace(r) || strings.ContainsRune("-({[<", r); first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, text)
}

func indent(c call, text string) string {
	prefix, isText := c.Arg("width").(string)
	if !isText {
		prefix = python.Repeat(" ", c.Int("width", 4))
	}
	lines, first, blank := python.SplitLines(text+"\n", false), c.Flag("first"), c.Flag("blank")
	python.CheckTextSize(len(lines), len(prefix))
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		if (i == 0 && first) || (i > 0 && (blank || line != "")) {
			out.WriteString(prefix)
		}
		out.WriteString(line)
	}
	return out.String()
}

func truncate(c call, text string) string {
	length, end := c.Int("length", 255), c.TextOr("end", "...")
	room := length - utf8.RuneCountInString(end)
	if room < 0 {
		panic(python.Errorf("truncate() needs a length of at least %d", length-room))
	}
	if utf8.RuneCountInString(text) <= length+c.Int("leeway", 5) {
		return text
	}
	kept := value.Str(python.Slice(text, nil, room, nil))
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.Flag("killwords") {
		kept = kept[:space]
	}
	return kept + end
}

func wordwrap(c call, text string) string {
	wrapper := textwrap.Wrapper{
		Width: c.Int("width", 79), BreakLongWords: c.FlagOr("break_long_words", true), BreakOnHyphens: c.FlagOr("break_on_hyphens", true),
	}
	if wrapper.Width < 1 {
		panic(python.Errorf("wordwrap() needs a width above 0"))
	}
	newline := c.TextOr("wrapstring", "\n")
	return python.Join(mapped(python.SplitLines(text, false), func(line string) string {
		return python.Join(wrapper.Wrap(line), newline)
	}), newline)
}
