// Package pyre runs regular expressions with the syntax and results of Python's re module. Text
// need not be UTF-8: other bytes match only "." and negated classes, and are never altered.
package pyre

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"

	"natron/internal/value"
)

// Flags are Python's, with the same numbers.
type Flags int

// The flags of a pattern.
const (
	IgnoreCase Flags = 2
	Locale     Flags = 4
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32
	Verbose    Flags = 64
	ASCII      Flags = 256
)

// Timeout bounds the search for one match.
const Timeout = 10 * time.Second

// ParseFlags reads a number, a name such as "MULTILINE" or "m", or a list of these.
func ParseFlags(v value.Value) (Flags, error) {
	if number, ok := v.(int); ok {
		return Flags(number), nil
	}
	var flags Flags
	if items, ok := value.Items(v); ok || v == nil {
		for _, item := range items {
			flag, err := ParseFlags(item)
			if err != nil {
				return 0, err
			}
			flags |= flag
		}
		return flags, nil
	}
	if flags = flagNamed(value.Str(v)); flags == 0 {
		return 0, fmt.Errorf("invalid regular expression flag %s", value.Repr(v))
	}
	return flags, nil
}

func flagNamed(name string) Flags {
	switch strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase
	case "L", "LOCALE":
		return Locale
	case "M", "MULTILINE":
		return Multiline
	case "S", "DOTALL":
		return DotAll
	case "U", "UNICODE":
		return Unicode
	case "X", "VERBOSE":
		return Verbose
	case "A", "ASCII":
		return ASCII
	}
	return 0
}

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	groups  int
	names   map[string]int

	anywhere, atStart, whole, advancing engine
}

// engine is the pattern with some anchors around it, compiled when first needed.
type engine func() (*regexp2.Regexp, error)

// Compile parses a pattern.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	t := translator{rest: pattern, flags: flags, names: map[string]int{}}
	err := t.run()
	body := t.out.String()
	re := &Regexp{
		pattern: pattern, groups: t.groups, names: t.names,
		anywhere:  newEngine(body, t.flags),
		atStart:   newEngine(`\A(?:`+body+`)`, t.flags),
		whole:     newEngine(`\A(?:`+body+`)\z`, t.flags),
		advancing: newEngine(`\G(?:`+body+`)(?!\G)`, t.flags),
	}
	if err == nil {
		_, err = re.anywhere()
	}
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %s: %w", value.Repr(pattern), err)
	}
	return re, nil
}

func newEngine(expression string, flags Flags) engine {
	return sync.OnceValues(func() (*regexp2.Regexp, error) {
		options := regexp2.None
		if flags&IgnoreCase != 0 {
			options |= regexp2.IgnoreCase
		}
		if flags&Multiline != 0 {
			options |= regexp2.Multiline
		}
		if flags&DotAll != 0 {
			options |= regexp2.Singleline
		}
		compiled, err := regexp2.Compile(expression, options)
		if err == nil {
			compiled.MatchTimeout = Timeout
		}
		return compiled, err
	})
}

// String returns the pattern as it was written.
func (re *Regexp) String() string { return re.pattern }

// Search returns the first match anywhere in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.find(re.anywhere, decode(text), 0) }

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.find(re.atStart, decode(text), 0) }

// FullMatch returns the match of all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.find(re.whole, decode(text), 0) }

// Matches reports whether a pattern matches all of text. One that is invalid or runs out of time matches nothing.
func Matches(pattern, text string) bool {
	compiled, err := Compile(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := compiled.FullMatch(text)
	return match != nil
}

// FindAll returns the first count matches that do not overlap, or all of them if count is 0.
func (re *Regexp) FindAll(text string, count int) ([]*Match, error) {
	var matches []*Match
	in := decode(text)
	for at, wasEmpty := 0, false; count == 0 || len(matches) < count; {
		match, err := re.next(in, at, wasEmpty)
		if match == nil {
			return matches, err
		}
		matches = append(matches, match)
		at, wasEmpty = match.runeEnd, match.Start() == match.End()
	}
	return matches, nil
}

// next follows Python: after an empty match, a longer one may start at the same place.
func (re *Regexp) next(in *input, at int, wasEmpty bool) (*Match, error) {
	if wasEmpty {
		if match, err := re.find(re.advancing, in, at); match != nil || err != nil {
			return match, err
		}
		if at++; at > len(in.runes) {
			return nil, nil
		}
	}
	return re.find(re.anywhere, in, at)
}

func (re *Regexp) find(compile engine, in *input, at int) (*Match, error) {
	compiled, err := compile()
	if err != nil {
		return nil, err
	}
	found, err := compiled.FindRunesMatchStartingAt(in.runes, at)
	if err != nil {
		// The library's error quotes the text, which may be secret.
		return nil, fmt.Errorf("regular expression %s backtracks too much; the limit is %s", value.Repr(re.pattern), Timeout)
	}
	if found == nil {
		return nil, nil
	}
	match := &Match{re: re, text: in.text, runeEnd: found.RuneIndex + found.RuneLength, spans: make([][2]int, re.groups+1)}
	for i := range match.spans {
		match.spans[i] = [2]int{-1, -1}
		if group := found.GroupByNumber(i); group != nil && len(group.Captures) > 0 {
			match.spans[i] = [2]int{in.offset(group.RuneIndex), in.offset(group.RuneIndex + group.RuneLength)}
		}
	}
	return match, nil
}

// Sub replaces the first count matches (0 for all), and says how many it replaced. The replacement
// may hold \1, \g<name> and escapes such as \n.
func (re *Regexp) Sub(replacement, text string, count int) (string, int, error) {
	parts, err := re.parseReplacement(replacement)
	if err != nil {
		return "", 0, err
	}
	return re.SubFunc(func(m *Match) string { return m.expand(parts) }, text, count)
}

// SubFunc is Sub with each replacement worked out by a function.
func (re *Regexp) SubFunc(replace func(*Match) string, text string, count int) (string, int, error) {
	matches, err := re.FindAll(text, count)
	if err != nil || len(matches) == 0 {
		return text, 0, err
	}
	var out strings.Builder
	last := 0
	for _, match := range matches {
		out.WriteString(text[last:match.Start()])
		out.WriteString(replace(match))
		last = match.End()
	}
	out.WriteString(text[last:])
	return out.String(), len(matches), nil
}

// Escape returns a pattern that matches exactly text.
func Escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
