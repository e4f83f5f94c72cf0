package syntax

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"natron/internal/value"
)

const (
	decimalDigits = "0123456789"
	// maxNumberSize is Python's own limit on the digits of an integer.
	maxNumberSize = 4300
)

// scanCode scans the inside of a tag. Its end counts only outside brackets.
func (s *scanner) scanCode(start, end tokenKind, skipEnd func() bool) {
	s.emit(start, "")
	firstLine := s.line
	var closers []byte
	for {
		if line := s.line; len(closers) == 0 && skipEnd() {
			s.tokens = append(s.tokens, token{kind: end, line: line})
			return
		}
		switch r, _ := utf8.DecodeRuneInString(s.rest()); {
		case s.at == len(s.source):
			Fail(firstLine, "the tag is never closed")
		case unicode.IsSpace(r):
			s.skipSpace()
		case r >= '0' && r <= '9':
			s.scanNumber()
		case r == '_' || unicode.IsLetter(r):
			s.take(nameToken, len(s.rest())-len(strings.TrimLeftFunc(s.rest(), inName)))
		case r == '"' || r == '\'':
			s.scanString()
		default:
			closers = s.scanOperator(r, closers)
		}
	}
}

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || (r >= utf8.RuneSelf && unicode.IsMark(r))
}

func (s *scanner) take(kind tokenKind, size int) {
	s.emit(kind, s.rest()[:size])
	s.at += size
}

func (s *scanner) scanOperator(r rune, closers []byte) []byte {
	switch s.rest()[:min(2, len(s.rest()))] {
	case "//", "**", "==", "!=", ">=", "<=":
		s.take(operatorToken, 2)
		return closers
	}
	switch last := len(closers) - 1; r {
	case '(', '[', '{':
		closers = append(closers, ")]}"[strings.IndexRune("([{", r)])
	case ')', ']', '}':
		if last < 0 {
			Fail(s.line, "unexpected '%c'", r)
		} else if rune(closers[last]) != r {
			Fail(s.line, "unexpected '%c', expected '%c'", r, closers[last])
		}
		closers = closers[:last]
	case '+', '-', '/', '*', '%', '~', '<', '>', '=', '.', ':', '|', ',', ';':
	default:
		Fail(s.line, "unexpected character %s", value.Repr(string(r)))
	}
	s.take(operatorToken, 1)
	return closers
}

// digitsEnd returns the end of the digits, with single underscores between them, that start at from.
func digitsEnd(text string, from int, digits string) int {
	isDigit := func(i int) bool { return i < len(text) && strings.IndexByte(digits, text[i]) >= 0 }
	end := from
	for isDigit(end) || (end > from && isDigit(end+1) && text[end] == '_') {
		end++
	}
	return end
}

// floatEnd extends whole digits by a fraction and an exponent, if they follow.
func floatEnd(text string, end int) int {
	if strings.HasPrefix(text[end:], ".") {
		if fraction := digitsEnd(text, end+1, decimalDigits); fraction > end+1 {
			end = fraction
		}
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		start := len(text) - len(withoutSign(text[end+1:]))
		if exponent := digitsEnd(text, start, decimalDigits); exponent > start {
			end = exponent
		}
	}
	return end
}

func (s *scanner) scanNumber() {
	rest := s.rest()
	size := digitsEnd(rest, 0, decimalDigits)
	var number value.Value
	// After a dot the digits are an index, as in rows.0.1.
	if end := floatEnd(rest, size); end > size && s.source[s.at-1] != '.' {
		size = end
		number, _ = strconv.ParseFloat(strings.ReplaceAll(rest[:size], "_", ""), 64) // overflow gives inf
	} else {
		if len(rest) > 2 && rest[0] == '0' && strings.IndexByte("xob", rest[1]|0x20) >= 0 {
			size = digitsEnd(rest, 2, decimalDigits+"abcdefABCDEF")
		}
		number = s.integer(rest[:size])
	}
	s.take(numberToken, size)
	s.tokens[len(s.tokens)-1].number = number
}

func (s *scanner) integer(text string) value.Value {
	if significant := strings.TrimLeft(text, "0_"); text[0] == '0' && digitsEnd(significant, 0, decimalDigits) > 0 {
		Fail(s.line, "a number may not start with 0; quote '%s' or write it without the 0", text)
	}
	if len(text) > maxNumberSize {
		Fail(s.line, "the number has more than %d digits", maxNumberSize)
	}
	whole, ok := new(big.Int).SetString(text, 0)
	if !ok {
		Fail(s.line, "invalid number '%s'", text)
	}
	return value.Int(whole)
}

func (s *scanner) scanString() {
	rest := s.rest()
	end := 1
	for ; end < len(rest) && rest[end] != rest[0]; end++ {
		if rest[end] == '\\' {
			end++
		}
	}
	if end >= len(rest) {
		Fail(s.line, "the string is never closed")
	}
	s.emit(stringToken, s.unescape(strings.ReplaceAll(rest[1:end], "\n", s.Newline)))
	s.moveTo(s.at + end + 1)
}

// unescape reads Python's escapes. An unknown one, such as a pattern's \d, keeps its backslash.
func (s *scanner) unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		meaning, size := s.escape(after)
		out.WriteString(meaning)
		text = after[size:]
	}
}

func (s *scanner) escape(text string) (meaning string, size int) {
	if i := strings.IndexByte(`abfnrtv\'"`, text[0]); i >= 0 {
		return "\a\b\f\n\r\t\v\\'\""[i : i+1], 1
	}
	start, base := 1, 16
	switch text[0] {
	case '\n':
		return "", 1
	case 'x':
		size = 3
	case 'u':
		size = 5
	case 'U':
		size = 9
	case 'N':
		Fail(s.line, `\N{...} is not supported; write the character or its \u code`)
	case '0', '1', '2', '3', '4', '5', '6', '7':
		start, base, size = 0, 8, min(3, len(text)-len(strings.TrimLeft(text, "01234567")))
	default:
		return `\`, 0
	}
	code, err := strconv.ParseUint(text[start:min(size, len(text))], base, 32)
	if err != nil || size > len(text) || code > unicode.MaxRune {
		Fail(s.line, `invalid \%c escape in a string`, text[0])
	}
	return string(rune(code)), size
}
