package python

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"natron/internal/value"
)

// onText defines a method of str and bytes. The text that a method of bytes returns is bytes too.
func onText(signature string, method func(c Call, text string) Value) *Func {
	return Def(signature, func(c Call) Value {
		result := method(c, c.SelfText())
		if _, ok := c.Self.(value.Bytes); ok {
			return Encoded(result)
		}
		return result
	})
}

// Encoded returns v with every string in it as bytes.
func Encoded(v Value) Value {
	switch v := v.(type) {
	case string:
		return value.Bytes(v)
	case *value.List, value.Tuple:
		encoded := &value.List{}
		for _, item := range members(v) {
			encoded.Append(Encoded(item))
		}
		return encoded
	case *value.Dict:
		encoded := value.NewDict(v.Len())
		for key, item := range v.All() {
			encoded.Put(Key(Encoded(key)), Encoded(item))
		}
		return encoded
	}
	return v
}

func textMethods() []*Func {
	mapping := func(name string, change func(string) string) *Func {
		return onText(name+"()", func(_ Call, text string) Value { return change(text) })
	}
	return []*Func{
		mapping("lower", Lower), mapping("upper", Upper), mapping("capitalize", Capitalize),
		mapping("title", title), mapping("swapcase", swapCase),
		mapping("casefold", func(text string) string { return Lower(Upper(text)) }),
		stripper("strip", strings.TrimFunc), stripper("lstrip", strings.TrimLeftFunc), stripper("rstrip", strings.TrimRightFunc),
		padder("ljust", '<'), padder("rjust", '>'), padder("center", 'c'),
		finder("find", strings.Index, false), finder("rfind", strings.LastIndex, false),
		finder("index", strings.Index, true), finder("rindex", strings.LastIndex, true),
		affix("startswith", strings.HasPrefix), affix("endswith", strings.HasSuffix),
		onText("removeprefix(prefix)", func(c Call, text string) Value { return strings.TrimPrefix(text, c.Text("prefix")) }),
		onText("removesuffix(suffix)", func(c Call, text string) Value { return strings.TrimSuffix(text, c.Text("suffix")) }),
		onText("split(sep?, maxsplit?)", func(c Call, text string) Value { return split(c, text, false) }),
		onText("rsplit(sep?, maxsplit?)", func(c Call, text string) Value { return split(c, text, true) }),
		onText("splitlines(keepends?)", func(c Call, text string) Value { return value.ListFrom(SplitLines(text, c.Flag("keepends"))) }),
		onText("partition(sep)", partition), onText("rpartition(sep)", rightPartition),
		onText("join(items)", joinTexts),
		onText("replace(old, new, count?)", func(c Call, text string) Value {
			return Replace(text, c.Text("old"), c.Text("new"), c.Int("count", -1))
		}),
		onText("count(sub, start?, end?)", func(c Call, text string) Value {
			part, _ := window(c, text)
			return strings.Count(part, c.Text("sub"))
		}),
		onText("zfill(width)", func(c Call, text string) Value {
			digits := strings.TrimLeft(text[:min(1, len(text))], "+-") + text[min(1, len(text)):]
			return formatSpec{fill: "0", align: '=', width: c.Int("width", 0)}.pad(text[:len(text)-len(digits)], digits)
		}),
		onText("expandtabs(tabsize?)", expandTabs),
		onText("format(*, **)", func(c Call, text string) Value { return c.Format(text, c.Call) }),
		onText("format_map(mapping)", func(c Call, text string) Value {
			c.Positional, c.Keywords = nil, c.AsDict(c.Arg("mapping"))
			return c.Format(text, c.Call)
		}),
		onText("translate(table)", translate), Def("maketrans(from, to?, delete?)", makeTranslation),
		Def("encode(encoding?, errors?)", func(c Call) Value { return Encode(c, c.SelfText()) }),
		Def("decode(encoding?, errors?)", decode),
		Def("hex()", func(c Call) Value { return hex.EncodeToString([]byte(c.SelfText())) }),
	}
}

// IsSpace is Python's notion of white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || (r >= 0x1c && r <= 0x1f) }

// Strip is str.strip().
func Strip(text string) string { return strings.TrimFunc(text, IsSpace) }

// Lower is str.lower().
func Lower(text string) string { return strings.ToLower(text) }

// Upper is str.upper().
func Upper(text string) string { return strings.ToUpper(strings.ReplaceAll(text, "ß", "SS")) }

// Capitalize is str.capitalize().
func Capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToTitle(text[:size]) + Lower(text[size:])
}

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

func title(text string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		continues := inWord
		if inWord = isCased(r); continues {
			return unicode.ToLower(r)
		}
		return unicode.ToTitle(r)
	}, text)
}

func swapCase(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, text)
}

func stripper(name string, trim func(string, func(rune) bool) string) *Func {
	return onText(name+"(chars?)", func(c Call, text string) Value {
		if c.Arg("chars") == nil {
			return trim(text, IsSpace)
		}
		chars := c.Text("chars")
		return trim(text, func(r rune) bool { return strings.ContainsRune(chars, r) })
	})
}

func padder(name string, align byte) *Func {
	return onText(name+"(width, fillchar?)", func(c Call, text string) Value {
		return formatSpec{fill: c.TextOr("fillchar", " "), align: align, width: c.Int("width", 0)}.pad("", text)
	})
}

// window returns the part of text between the arguments start and end, and where it starts.
func window(c Call, text string) (string, int) {
	if len(c.Positional) < 2 {
		return text, 0
	}
	size := utf8.RuneCountInString(text)
	from, to := bounds(size, c.Arg("start"), c.Arg("end"), 1)
	return substring(text, size, from, max(from, to)), from
}

func finder(name string, index func(text, part string) int, required bool) *Func {
	return onText(name+"(sub, start?, end?)", func(c Call, text string) Value {
		text, from := window(c, text)
		if at := index(text, c.Text("sub")); at >= 0 {
			return from + utf8.RuneCountInString(text[:at])
		} else if required {
			panic(Errorf("substring not found"))
		}
		return -1
	})
}

func affix(name string, has func(text, part string) bool) *Func {
	return onText(name+"(affix, start?, end?)", func(c Call, text string) Value {
		text, _ = window(c, text)
		if choices, ok := c.Arg("affix").(value.Tuple); ok {
			return slices.ContainsFunc(choices, func(choice Value) bool { return has(text, c.AsText(choice)) })
		}
		return has(text, c.Text("affix"))
	})
}

func separator(c Call) string {
	text := c.Text("sep")
	if text == "" {
		panic(Errorf("empty separator"))
	}
	return text
}

func split(c Call, text string, fromRight bool) Value {
	index, indexSpace, trim, size := strings.Index, strings.IndexFunc, strings.TrimLeftFunc, 0
	if fromRight {
		index, indexSpace, trim = strings.LastIndex, strings.LastIndexFunc, strings.TrimRightFunc
	}
	sep, pieces := "", &value.List{}
	if c.Arg("sep") != nil {
		sep = separator(c)
	}
	for limit := c.Int("maxsplit", -1); ; limit-- {
		var at int
		if sep != "" {
			at, size = index(text, sep), len(sep)
		} else if text = trim(text, IsSpace); text == "" {
			break
		} else if at = indexSpace(text, IsSpace); at >= 0 {
			_, size = utf8.DecodeRuneInString(text[at:])
		}
		if at < 0 || limit == 0 {
			pieces.Append(text)
			break
		}
		piece, rest := text[:at], text[at+size:]
		if fromRight {
			piece, rest = rest, piece
		}
		Extend(pieces, piece)
		text = rest
	}
	if fromRight {
		slices.Reverse(pieces.Items)
	}
	return pieces
}

// SplitLines is str.splitlines().
func SplitLines(text string, keepEnds bool) (lines []string) {
	endsLine := func(r rune) bool {
		return (r >= '\n' && r <= '\r') || (r >= 0x1c && r <= 0x1e) || r == 0x85 || r == 0x2028 || r == 0x2029
	}
	for text != "" {
		CheckItems(len(lines))
		at := strings.IndexFunc(text, endsLine)
		if at < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "\r\n") {
			size = 2
		}
		next := at + size
		if keepEnds {
			at = next
		}
		lines, text = append(lines, text[:at]), text[next:]
	}
	return lines
}

func partition(c Call, text string) Value {
	if before, after, found := strings.Cut(text, separator(c)); found {
		return value.Tuple{before, separator(c), after}
	}
	return value.Tuple{text, "", ""}
}

func rightPartition(c Call, text string) Value {
	sep := separator(c)
	if at := strings.LastIndex(text, sep); at >= 0 {
		return value.Tuple{text[:at], sep, text[at+len(sep):]}
	}
	return value.Tuple{"", "", text}
}

func joinTexts(c Call, separator string) Value {
	items := c.Items(c.Arg("items"))
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = c.AsText(item)
	}
	return Join(texts, separator)
}

func expandTabs(c Call, text string) Value {
	var out strings.Builder
	tab, column := c.Int("tabsize", 8), 0
	for _, r := range text {
		switch {
		case r == '\t' && tab > 0:
			out.WriteString(Repeat(" ", tab-column%tab))
			CheckTextSize(out.Len(), 1)
			column = 0
		case r == '\n' || r == '\r':
			out.WriteRune(r)
			column = 0
		case r != '\t':
			out.WriteRune(r)
			column++
		}
	}
	return out.String()
}

func makeTranslation(c Call) Value {
	table := &value.Dict{}
	if given, ok := c.Arg("from").(*value.Dict); ok {
		for key, replacement := range given.All() {
			if text, ok := key.(string); ok {
				r, _ := utf8.DecodeRuneInString(text)
				key = int(r)
			}
			table.Put(key, replacement)
		}
		return table
	}
	from, to := []rune(c.Text("from")), []rune(c.Text("to"))
	if len(from) != len(to) {
		panic(Errorf("the first two maketrans arguments must have equal length"))
	}
	for i := range from {
		table.Put(int(from[i]), int(to[i]))
	}
	for _, r := range c.TextOr("delete", "") {
		table.Put(int(r), nil)
	}
	return table
}

func translate(c Call, text string) Value {
	var out strings.Builder
	table := c.AsDict(c.Arg("table"))
	for _, r := range text {
		replacement, found := table.Lookup(int(r))
		if code, isCode := replacement.(int); isCode {
			out.WriteRune(rune(code))
		} else if !found {
			out.WriteRune(r)
		} else if replacement != nil {
			out.WriteString(c.AsText(replacement))
			CheckTextSize(out.Len(), 1)
		}
	}
	return out.String()
}

// IsAllCase reports whether text has cased characters, and all of them pass the test.
func IsAllCase(text string, test func(rune) bool) bool {
	return strings.ContainsFunc(text, test) && !strings.ContainsFunc(text, func(r rune) bool { return isCased(r) && !test(r) })
}

func textPredicates() []*Func {
	holds := func(name string, test func(string) bool) *Func {
		return onText(name+"()", func(_ Call, text string) Value { return test(text) })
	}
	every := func(name string, ifEmpty bool, test func(rune) bool) *Func {
		return holds(name, func(text string) bool { return (ifEmpty || text != "") && strings.TrimLeftFunc(text, test) == "" })
	}
	isAlnum := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	return []*Func{
		every("isalpha", false, unicode.IsLetter), every("isalnum", false, isAlnum), every("isspace", false, IsSpace),
		every("isdigit|isdecimal", false, unicode.IsDigit), every("isnumeric", false, unicode.IsNumber),
		every("isprintable", true, unicode.IsPrint), every("isascii", true, func(r rune) bool { return r < utf8.RuneSelf }),
		holds("islower", func(text string) bool { return IsAllCase(text, unicode.IsLower) }),
		holds("isupper", func(text string) bool { return IsAllCase(text, unicode.IsUpper) }),
		holds("istitle", func(text string) bool { return strings.ContainsFunc(text, isCased) && title(text) == text }),
		holds("isidentifier", func(text string) bool {
			first, _ := utf8.DecodeRuneInString(text)
			return text != "" && !unicode.IsNumber(first) && strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || isAlnum(r) }) == ""
		}),
	}
}
