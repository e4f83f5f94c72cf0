package filter

import (
	"html"
	"net/url"
	"slices"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func htmlFilters() []*python.Func {
	return []*python.Func{
		def("escape|e()", func(c call) Value { return python.Escape(c.Self) }),
		def("forceescape()", func(c call) Value { return python.Escape(value.Str(c.Self)) }),
		def("safe()", func(c call) Value { return python.Markup(value.Str(c.Self)) }),
		def("striptags()", func(c call) Value {
			text := substitute(c, `(?s)<!--.*?-->|<.*?>`, "", value.Str(c.Self))
			return html.UnescapeString(strings.Join(strings.Fields(text), " "))
		}),
		def("urlencode()", urlencode),
		def("xmlattr(autospace?)", xmlattr),
		def("urlize(trim_url_limit?, nofollow?, target?, rel?, extra_schemes?)", urlize),
	}
}

func safeIfEscaping(t *python.Thread, text string) Value {
	if t.Autoescape {
		return python.Markup(text)
	}
	return text
}

func urlencode(c call) Value {
	quote := func(v Value) string {
		if data, ok := v.(value.Bytes); ok {
			v = string(data)
		}
		return url.QueryEscape(value.Str(v))
	}
	pairs := c.Self
	if d, ok := pairs.(*value.Dict); ok {
		pairs = value.Tuple(python.Pairs(d))
	} else if is[string](python.Plain(pairs)) || !python.IsIterable(pairs) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(quote(pairs))
	}
	return python.Join(mapped(c.Items(pairs), func(pair Value) string {
		return strings.Join(mapped(c.Unpack(pair, 2), quote), "=")
	}), "&")
}

func xmlattr(c call) Value {
	var text string
	for name, v := range c.AsDict(c.Self).All() {
		if v != nil && !python.IsUndefined(v) {
			text += string(" " + python.Escape(name) + `="` + python.Escape(v) + `"`)
		}
	}
	if !c.FlagOr("autospace", true) {
		text = strings.TrimPrefix(text, " ")
	}
	return safeIfEscaping(c.Thread, text)
}

const (
	webAddress = `(?i)((https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})|([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)` +
		`|https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]+\]))(:\d{1,5})?([/?#]\S*)?`
	mailAddress = `\S+@\w[\w.-]*\.\w+`
	// punctuatedWord is a word with the punctuation before and after it.
	punctuatedWord = `((?:[(<]|&lt;)*)(\S+?)((?:[)>.,]|&gt;)*)(?!\S)`
)

func urlize(c call) Value {
	text, _, err := compile(c, punctuatedWord, 0).SubFunc(func(m *match) string {
		word, tail := m.Group(2), m.Group(3)
		for strings.Count(word, "(") > strings.Count(word, ")") && strings.Contains(tail, ")") {
			end := strings.IndexByte(tail, ')') + 1
			word, tail = word+tail[:end], tail[end:]
		}
		return m.Group(1) + link(c, word) + tail
	}, string(python.Escape(c.Self)), 0)
	return safeIfEscaping(c.Thread, python.Must(text, err))
}

func link(c call, word string) string {
	matches := func(pattern, text string) bool { return python.Must(compile(c, pattern, 0).FullMatch(text)) != nil }
	hasScheme := func(scheme string) bool { return word != scheme && strings.HasPrefix(word, scheme) }
	switch address, isMailto := strings.CutPrefix(word, "mailto:"); {
	case matches(webAddress, word):
		target, shown := word, word
		if !hasScheme("http://") && !hasScheme("https://") {
			target = "https://" + word
		}
		if limit := c.Int("trim_url_limit", len(word)); python.Len(word) > limit {
			shown = value.Str(python.Slice(word, nil, limit, nil)) + "..."
		}
		return `<a href="` + target + `"` + linkAttributes(c) + ">" + shown + "</a>"
	case matches(mailAddress, address) && (isMailto || !strings.Contains(word, ":")):
		return `<a href="mailto:` + address + `">` + address + "</a>"
	case slices.ContainsFunc(value.Strings(c.Arg("extra_schemes")), hasScheme):
		return `<a href="` + word + `"` + linkAttributes(c) + ">" + word + "</a>"
	}
	return word
}

func linkAttributes(c call) string {
	relations := append(strings.Fields(c.TextOr("rel", "")), "noopener")
	if c.Flag("nofollow") {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	attributes := ` rel="` + python.Escape(strings.Join(slices.Compact(relations), " ")) + `"`
	if c.Flag("target") {
		attributes += ` target="` + python.Escape(c.Arg("target")) + `"`
	}
	return string(attributes)
}
