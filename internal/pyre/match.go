package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"natron/internal/value"
)

// input is text as the engine reads it.
type input struct {
	text    string
	runes   []rune
	offsets []int // of each rune and of the end; nil if every rune is one byte
}

// decode stands a lone surrogate in for each byte that is not UTF-8, as Python does.
func decode(text string) *input {
	in := &input{text: text, runes: make([]rune, 0, len(text))}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			r = 0xDC00 + rune(text[i])
		}
		in.runes = append(in.runes, r)
	}
	if len(in.runes) < len(text) {
		in.offsets = make([]int, 0, len(in.runes)+1)
		for i := range text {
			in.offsets = append(in.offsets, i)
		}
		in.offsets = append(in.offsets, len(text))
	}
	return in
}

func (in *input) offset(runeIndex int) int {
	if in.offsets == nil {
		return runeIndex
	}
	return in.offsets[runeIndex]
}

// Match is one match. Its positions count bytes.
type Match struct {
	re      *Regexp
	text    string
	spans   [][2]int
	runeEnd int
}

// Start returns where the match starts.
func (m *Match) Start() int { return m.spans[0][0] }

// End returns where the match ends.
func (m *Match) End() int { return m.spans[0][1] }

// Group returns a group's text, or "" if it took no part. Group 0 is the whole match.
func (m *Match) Group(group int) string {
	if group >= len(m.spans) || m.spans[group][0] < 0 {
		return ""
	}
	return m.text[m.spans[group][0]:m.spans[group][1]]
}

// Named is Group for a group that has a name.
func (m *Match) Named(name string) string {
	if group, ok := m.re.names[name]; ok {
		return m.Group(group)
	}
	return ""
}

// Groups returns the text of each capturing group, or nil for one that took no part.
func (m *Match) Groups() value.Tuple {
	groups := make(value.Tuple, len(m.spans)-1)
	for i := range groups {
		if m.spans[i+1][0] >= 0 {
			groups[i] = m.Group(i + 1)
		}
	}
	return groups
}

// Expand fills in a replacement as Sub does.
func (m *Match) Expand(replacement string) (string, error) {
	parts, err := m.re.parseReplacement(replacement)
	return m.expand(parts), err
}

// part is a piece of a replacement: a group, or text if the group is negative.
type part struct {
	group int
	text  string
}

func literal(text string) part { return part{group: -1, text: text} }

func (m *Match) expand(parts []part) string {
	var out strings.Builder
	for _, p := range parts {
		if p.group >= 0 {
			p.text = m.Group(p.group)
		}
		out.WriteString(p.text)
	}
	return out.String()
}

func (re *Regexp) parseReplacement(replacement string) ([]part, error) {
	var parts []part
	for rest := replacement; ; {
		before, after, found := strings.Cut(rest, `\`)
		parts = append(parts, literal(before))
		if !found {
			return parts, nil
		}
		escape, size, err := re.parseEscape(after)
		if err == nil && escape.group > re.groups {
			err = fmt.Errorf("invalid group reference %d", escape.group)
		}
		if err != nil {
			return nil, fmt.Errorf("invalid replacement for %s: %w", value.Repr(re.pattern), err)
		}
		parts, rest = append(parts, escape), after[size:]
	}
}

// parseEscape reads what follows a backslash in a replacement.
func (re *Regexp) parseEscape(text string) (escape part, size int, err error) {
	if text == "" {
		return part{}, 0, errors.New("it ends in a backslash")
	}
	if code, size := octal(text); size > 0 {
		return literal(string(code)), size, nil
	}
	if size := countLeading(text, digits, 2); size > 0 {
		group, err := strconv.Atoi(text[:size])
		return part{group: group}, size, err
	}
	if name, _, closed := strings.Cut(text, ">"); closed && strings.HasPrefix(name, "g<") {
		group, err := groupNumber(re.names, name[2:])
		return part{group: group}, len(name) + 1, err
	}
	if i := strings.IndexByte(`abfnrtv\`, text[0]); i >= 0 {
		return literal("\a\b\f\n\r\t\v\\"[i : i+1]), 1, nil
	}
	if isLetter(text[0]) {
		return part{}, 0, fmt.Errorf(`bad escape \%c`, text[0])
	}
	return literal(`\`), 0, nil
}
