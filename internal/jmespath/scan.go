package jmespath

import (
	"strconv"
	"strings"

	"natron/internal/value"
)

// The kinds of token other than punctuation, whose kind is its text.
const (
	endToken     = "the end"
	nameToken    = "a name"
	quotedToken  = "a quoted name"
	numberToken  = "a number"
	literalToken = "a literal"
)

const digits = "0123456789"

type token struct {
	kind  string
	value value.Value
}

func scan(text string) (tokens []token) {
	for text = strings.TrimSpace(text); text != ""; {
		next, size := scanToken(text)
		tokens, text = append(tokens, next), strings.TrimSpace(text[size:])
	}
	return append(tokens, token{kind: endToken}, token{kind: endToken})
}

func scanToken(text string) (token, int) {
	switch pair := text[:min(2, len(text))]; pair {
	case "[]", "[?", "||", "&&", "==", "!=", "<=", ">=":
		return token{kind: pair}, 2
	}
	switch first := text[0]; {
	case strings.IndexByte(".*[]{}(),:@&|!<>", first) >= 0:
		return token{kind: text[:1]}, 1
	case first == '"' || first == '\'' || first == '`':
		return scanQuoted(text)
	case first == '-' || strings.IndexByte(digits, first) >= 0:
		size := len(text) - len(strings.TrimLeft(text[1:], digits))
		number, err := strconv.ParseInt(text[:size], 10, 32)
		if err != nil {
			panic(faultf("invalid number %s", text[:size]))
		}
		return token{numberToken, int(number)}, size
	}
	size := len(text) - len(strings.TrimLeft(text, digits+"_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
	if size == 0 {
		panic(faultf("unexpected '%.1s'", text))
	}
	return token{nameToken, text[:size]}, size
}

func scanQuoted(text string) (token, int) {
	quote, end := text[:1], 1
	for ; end < len(text) && text[end] != text[0]; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		panic(faultf("%s is never closed", quote))
	}
	inner := strings.ReplaceAll(text[1:end], `\`+quote, quote)
	switch quote {
	case `"`:
		return token{quotedToken, parseJSON(text[:end+1])}, end + 1
	case "'":
		return token{literalToken, inner}, end + 1
	}
	literal, err := value.ParseJSON([]byte(inner))
	if err != nil {
		literal = parseJSON(`"` + strings.TrimLeft(inner, " ") + `"`) // the older spelling of a string
	}
	return token{literalToken, literal}, end + 1
}

func parseJSON(text string) value.Value {
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		panic(fault(err.Error()))
	}
	return parsed
}
