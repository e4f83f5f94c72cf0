package filter

import (
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"natron/internal/glob"
	"natron/internal/strftime"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func saltTextFilters() []*python.Func {
	return []*python.Func{
		def("quote()", func(c call) Value {
			if !value.Truth(c.Self) {
				return "''"
			}
			return process.Quote(c.SelfText())
		}),
		def("to_bytes(encoding?, errors?)", func(c call) Value { return python.Encode(c, c.SelfText()) }),
		def("contains_whitespace()", func(c call) Value { return strings.ContainsFunc(c.SelfText(), python.IsSpace) }),
		def("is_hex()", func(c call) Value {
			text, _ := c.Self.(string)
			_, ok := python.ParseInt(text, 16)
			return ok
		}),
		def("to_snake_case()", snakeCase),
		def("to_camelcase(uppercamel?)", func(c call) Value {
			words := strings.Split(c.SelfText(), "_")
			for i := range words {
				if i > 0 || c.Flag("uppercamel") {
					words[i] = python.Capitalize(words[i])
				}
			}
			return strings.Join(words, "")
		}),
		def("path_join(*, **)", func(c call) Value {
			return path.Join(append([]string{path.Clean(c.SelfText())}, mapped(c.Rest(), c.AsText)...)...)
		}),
		def("strftime|date_format(format?)", formatDate),
		def("check_whitelist_blacklist(whitelist?, blacklist?)", func(c call) Value {
			return (!c.Flag("whitelist") || listed(c, "whitelist")) && (!c.Flag("blacklist") || !listed(c, "blacklist"))
		}),
		def("mysql_to_dict(key)", mysqlToDict),
	}
}

func snakeCase(c call) Value {
	letters := []rune(c.SelfText())
	var out strings.Builder
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && (unicode.IsLower(letters[i-1]) || (i+1 < len(letters) && unicode.IsLower(letters[i+1]))) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(letter))
	}
	return out.String()
}

// listed reports whether the operand matches any glob or regular expression of an argument.
func listed(c call, name string) bool {
	return slices.ContainsFunc(value.Strings(c.Arg(name)), func(pattern string) bool {
		re, err := tryCompile(c, pattern, 0)
		return glob.Match(pattern, c.SelfText()) || (err == nil && python.Must(re.FullMatch(c.SelfText())) != nil)
	})
}

func formatDate(c call) Value {
	// Salt's times have no zone, so these two print nothing.
	format := strings.NewReplacer("%%", "%%", "%z", "", "%Z", "").Replace(c.TextOr("format", "%Y-%m-%d"))
	return strftime.Format(toTime(c.Self), format)
}

func toTime(v Value) time.Time {
	if v == nil || v == "now" {
		return time.Now()
	}
	if seconds, ok := python.ToFloat(v); ok {
		return time.UnixMicro(int64(math.Round(seconds * 1e6)))
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", time.RFC3339, "2006/01/02"} {
		if parsed, err := time.ParseInLocation(layout, value.Str(v), time.Local); err == nil {
			return parsed
		}
	}
	panic(python.Errorf("Unable to parse %s as a date; give seconds since 1970 or an ISO date", value.Repr(v)))
}

func mysqlToDict(c call) Value {
	rows := &value.Dict{}
	var headers []string
	for _, line := range mapped(c.Items(c.Self), c.AsText) {
		cells := mapped(strings.Split(line, "|"), python.Strip)
		if len(cells) < 3 || line[0] == '+' {
			continue
		}
		if cells = cells[1 : len(cells)-1]; headers == nil {
			headers = cells
			continue
		}
		row := &value.Dict{}
		for i := range min(len(headers), len(cells)) {
			row.Set(headers[i], toNumber(cells[i]))
		}
		rows.Put(python.Key(c.Item(row, c.Arg("key"))), row)
	}
	return rows
}
