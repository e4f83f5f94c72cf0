// Package textwrap breaks lines where Python's textwrap module does.
package textwrap

import (
	"slices"
	"strings"
	"unicode"
)

// Wrapper holds the options. Width must be above 0.
type Wrapper struct {
	Width          int
	BreakLongWords bool
	BreakOnHyphens bool
}

// Wrap returns the lines of one paragraph.
func (w Wrapper) Wrap(text string) (lines []string) {
	chunks := w.split([]rune(text))
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		if line, chunks = w.fill(chunks); len(line) > 0 && isBlank(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

func (w Wrapper) fill(chunks [][]rune) (line, rest [][]rune) {
	room := w.Width
	for len(chunks) > 0 && len(chunks[0]) <= room {
		room -= len(chunks[0])
		line, chunks = append(line, chunks[0]), chunks[1:]
	}
	switch {
	case len(chunks) == 0 || len(chunks[0]) <= w.Width:
	case w.BreakLongWords:
		head := string(chunks[0][:room])
		if hyphen := strings.LastIndexByte(head, '-'); w.BreakOnHyphens && strings.Trim(head[:hyphen+1], "-") != "" {
			room = len([]rune(head[:hyphen+1]))
		}
		line, chunks[0] = append(line, chunks[0][:room]), chunks[0][room:]
	case len(line) == 0:
		return chunks[:1], chunks[1:]
	}
	return line, chunks
}

func isSpace(r rune) bool { return r == ' ' || (r >= '\t' && r <= '\r') }

func isBlank(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(r rune) bool { return !unicode.IsSpace(r) })
}

// split cuts text into runs of space and the pieces of words that a line may end with.
func (w Wrapper) split(text []rune) (chunks [][]rune) {
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isSpace(text[i]) != isSpace(text[i-1]) || (w.BreakOnHyphens && breaksAtHyphen(text, i)) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// breaksAtHyphen reports whether a hyphenated word, or a dash between words, allows a break at i.
func breaksAtHyphen(text []rune, i int) bool {
	at := func(offset int) rune {
		if i+offset < 0 || i+offset >= len(text) {
			return ' '
		}
		return text[i+offset]
	}
	letter := func(offset int) bool { return unicode.IsLetter(at(offset)) || at(offset) == '_' }
	word := func(offset int) bool { return letter(offset) || unicode.IsDigit(at(offset)) }
	endsWord := func(offset int) bool { return word(offset) || strings.ContainsRune(`!"'&.,?`, at(offset)) }
	dashes := func(from, step int) (count int) {
		for at(from+count*step) == '-' {
			count++
		}
		return count
	}
	switch {
	case at(-1) != '-':
		return dashes(0, 1) > 1 && endsWord(-1) && word(dashes(0, 1))
	case at(-2) == '-':
		return word(0) && endsWord(-1-dashes(-1, -1))
	}
	return letter(-2) && (letter(-3) || (at(-3) == '-' && letter(-4))) && letter(0) && (letter(1) || (at(1) == '-' && letter(2)))
}
