package yaml

import (
	"fmt"
	"strconv"
	"strings"
)

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

func (e *emitter) needsEscape(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n'
	}
	return e.options.ASCII || r < 0xa0 || r == 0xfeff || r > 0xfffd
}

// styles says in which ways a text may be written.
type styles struct{ flowPlain, blockPlain, single, block, multiline bool }

func (e *emitter) stylesFor(text []rune) styles {
	if len(text) == 0 {
		return styles{blockPlain: true, single: true}
	}
	var special, multiline, breakSpace, spaceBreak bool
	for i, r := range text {
		special = special || e.needsEscape(r)
		multiline = multiline || isBreak(r)
		breakSpace = breakSpace || i > 0 && r == ' ' && isBreak(text[i-1])
		spaceBreak = spaceBreak || i > 0 && isBreak(r) && text[i-1] == ' '
	}
	trailingSpace := text[len(text)-1] == ' '
	plain := !special && !multiline && !trailingSpace && text[0] != ' '
	inFlow, inBlock := hasIndicators(text)
	return styles{
		flowPlain:  plain && !inFlow,
		blockPlain: plain && !inBlock,
		single:     !special && !breakSpace && !spaceBreak,
		block:      !special && !spaceBreak && !trailingSpace,
		multiline:  multiline,
	}
}

// hasIndicators reports whether unquoted text would be read as syntax, in brackets and outside them.
func hasIndicators(text []rune) (inFlow, inBlock bool) {
	if start := string(text[:min(3, len(text))]); start == "---" || start == "..." {
		return true, true
	}
	for i, r := range text {
		beforeSpace := i+1 == len(text) || text[i+1] == ' '
		switch {
		case i == 0 && strings.ContainsRune("#,[]{}&*!|>'\"%@`", r),
			i == 0 && beforeSpace && (r == '?' || r == '-'),
			r == ':' && beforeSpace,
			r == '#' && text[i-1] == ' ':
			return true, true
		case strings.ContainsRune(",?[]{}:", r):
			inFlow = true
		}
	}
	return inFlow, false
}

func (e *emitter) chooseStyle(n *node, text []rune, simpleKey bool) byte {
	allowed, style, confined := e.stylesFor(text), n.style, e.flowLevel > 0 || simpleKey
	plain := allowed.blockPlain
	if e.flowLevel > 0 {
		plain = allowed.flowPlain
	}
	if style == 0 && (!plain || !n.implicit || len(text) == 0 && confined) {
		style = '\''
	}
	if style == '\'' && !allowed.single || (style == '|' || style == '>') && (!allowed.block || confined) {
		style = '"'
	}
	return style
}

func (e *emitter) scalar(n *node, simpleKey bool) {
	text := []rune(n.text)
	style := e.chooseStyle(n, text, simpleKey)
	if n.tag != "" && !n.implicit {
		e.indicator(n.tag, true, false, false)
	} else if n.tag != "" && style != 0 {
		e.indicator("!", true, false, false)
	}
	e.deeper(true, false)
	switch style {
	case 0:
		e.indicator("", true, false, false)
		e.folding(text, 0, !simpleKey)
	case '\'':
		e.indicator("'", true, false, false)
		e.folding(text, '\'', !simpleKey)
		e.indicator("'", false, false, false)
	case '"':
		e.doubleQuoted(text, !simpleKey)
	default:
		e.blockScalar(text, style)
		return
	}
	e.whitespace, e.indention = false, false
}

// mayFold reports whether the space at i is a lone one past the width, which may become a break.
func (e *emitter) mayFold(text []rune, i int) bool {
	return e.column > e.options.Width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// folding writes plain or single-quoted text.
func (e *emitter) folding(text []rune, quote rune, fold bool) {
	afterBreak := false
	for i, r := range text {
		switch {
		case r == ' ' && fold && e.mayFold(text, i) && text[i+1] != ' ':
			e.newLine()
		case isBreak(r):
			if !afterBreak && r == '\n' {
				e.writeBreak('\n')
			}
			e.writeBreak(r)
		default:
			if afterBreak {
				e.newLine()
			}
			if r == quote {
				e.writeRune(r)
			}
			e.writeRune(r)
			e.indention = false
		}
		afterBreak = isBreak(r)
	}
	if afterBreak {
		e.newLine()
	}
}

func (e *emitter) doubleQuoted(text []rune, fold bool) {
	e.indicator(`"`, true, false, false)
	for i, r := range text {
		switch {
		case e.needsEscape(r) || isBreak(r) || r == '"' || r == '\\':
			e.write(escape(r))
		case r == ' ' && fold && e.mayFold(text, i):
			e.indention = false
			e.newLine()
			if text[i+1] == ' ' {
				e.writeRune('\\')
			}
		default:
			e.writeRune(r)
		}
	}
	e.indicator(`"`, false, false, false)
}

func escape(r rune) string {
	if i := strings.IndexRune("\x00\a\b\t\n\v\f\r\x1b\"\\", r); i >= 0 {
		return `\` + `0abtnvfre"\`[i:i+1]
	}
	switch {
	case r == 0x85:
		return `\N`
	case r == 0xa0:
		return `\_`
	case r == 0x2028:
		return `\L`
	case r == 0x2029:
		return `\P`
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (e *emitter) blockScalar(text []rune, style byte) {
	e.indicator(string(style)+e.blockHints(text), true, true, false)
	e.writeBreak('\n')
	afterBreak, indented := true, true
	for i, r := range text {
		switch {
		case isBreak(r):
			if style == '>' && !afterBreak && !indented && r == '\n' && nextLineFolds(text[i:]) {
				e.writeBreak('\n')
			}
			e.writeBreak(r)
		case style == '>' && r == ' ' && !afterBreak && e.column > e.options.Width && text[i+1] != ' ':
			e.newLine()
		default:
			if afterBreak {
				e.newLine()
				indented = r == ' '
			}
			e.writeRune(r)
			e.indention = false
		}
		afterBreak = isBreak(r)
	}
}

func nextLineFolds(text []rune) bool {
	for _, r := range text {
		if !isBreak(r) {
			return r != ' '
		}
	}
	return false
}

// blockHints returns the marks for a block scalar's indentation and trailing breaks.
func (e *emitter) blockHints(text []rune) string {
	hints, last := "", len(text)-1
	if text[0] == ' ' || isBreak(text[0]) {
		hints = strconv.Itoa(e.options.Indent)
	}
	e.openEnded = isBreak(text[last]) && (last == 0 || isBreak(text[last-1]))
	switch {
	case e.openEnded:
		return hints + "+"
	case !isBreak(text[last]):
		return hints + "-"
	}
	return hints
}
