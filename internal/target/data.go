package target

import (
	"strings"
	"sync"

	"natron/internal/glob"
	"natron/internal/pyre"
	"natron/internal/value"
)

func regexMatcher(pattern string) (func(string) bool, error) {
	compiled, err := pyre.Compile(pattern, 0)
	return func(text string) bool {
		match, _ := compiled.Match(text) // a pattern that runs out of time selects nothing
		return match != nil
	}, err
}

// data parses a match on grains or pillar, such as "site:rack:r1*".
func (p *parser) data(kind, expression, delimiter string) (predicate, error) {
	lookup := dataLookup{compare: glob.Match}
	switch {
	case kind == "pillar_exact" || p.exactPillar && strings.HasPrefix(kind, "pillar"):
		lookup.compare = func(pattern, text string) bool { return pattern == text }
	case strings.HasSuffix(kind, "_pcre"):
		// Any delimiter may turn out to end the key, so only the widest pattern can be checked now.
		_, widest, _ := strings.Cut(expression, delimiter)
		if _, err := regexMatcher(widest); err != nil {
			return nil, err
		}
		lookup.compare = regexComparer()
	}
	key, _, _ := strings.Cut(expression, delimiter)
	p.matcher.keys = append(p.matcher.keys, key)
	if strings.HasPrefix(kind, "grain") {
		p.matcher.UsesGrains = true
		return func(m Minion) bool { return lookup.matches(m.Grains, expression, delimiter) }, nil
	}
	p.matcher.UsesPillar = true
	return func(m Minion) bool { return lookup.matches(m.Pillar, expression, delimiter) }, nil
}

// regexComparer compiles each pattern once, however many minions are tried.
func regexComparer() func(pattern, text string) bool {
	var compiled sync.Map
	return func(pattern, text string) bool {
		known, _ := compiled.Load(pattern)
		matches, ok := known.(func(string) bool)
		if !ok {
			var err error
			if matches, err = regexMatcher("(?i)" + pattern); err != nil {
				matches = func(string) bool { return false }
			}
			compiled.Store(pattern, matches)
		}
		return matches(text)
	}
}

type dataLookup struct {
	compare func(pattern, text string) bool
}

// matches tries each delimiter, from the right, as the end of the key and the start of the pattern.
func (l dataLookup) matches(data *value.Dict, expression, delimiter string) bool {
	for end := len(expression); ; {
		if end = strings.LastIndex(expression[:end], delimiter); end < 0 {
			return false
		}
		key, pattern := expression[:end], expression[end+len(delimiter):]
		if key == "*" {
			if l.inDict(data, "*:"+pattern) {
				return true
			}
		} else if found, ok := value.Traverse(data, key, delimiter); ok && l.inValue(found, pattern) {
			return true
		}
	}
}

func (l dataLookup) inValue(found value.Value, pattern string) bool {
	if d, ok := found.(*value.Dict); ok {
		return d.Len() > 0 && l.inDict(d, pattern)
	}
	items, ok := value.Items(found)
	if !ok {
		return l.scalar(found, pattern)
	}
	for _, item := range items {
		if d, ok := item.(*value.Dict); ok && l.inDict(d, pattern) || l.scalar(item, pattern) {
			return true
		}
	}
	return false
}

func (l dataLookup) inDict(d *value.Dict, pattern string) bool {
	pattern, anyKey := strings.CutPrefix(pattern, "*:")
	if pattern == "*" || d.Has(pattern) || l.matches(d, pattern, ":") {
		return true
	}
	if anyKey {
		for _, inner := range d.All() {
			if l.inValue(inner, pattern) {
				return true
			}
		}
	}
	return false
}

// scalar ignores case. A pattern with a backslash is left as it is, since \D does not mean \d.
func (l dataLookup) scalar(v value.Value, pattern string) bool {
	if !strings.Contains(pattern, `\`) {
		pattern = strings.ToLower(pattern)
	}
	return l.compare(pattern, strings.ToLower(value.Str(v)))
}
