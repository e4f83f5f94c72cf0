package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"natron/internal/value"
)

// Options are the settings of jinja_env. The zero value gives Jinja's defaults.
type Options struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string // prefixes; "" for none
	Newline                    string
	TrimBlocks, LstripBlocks   bool
	KeepTrailingNewline        bool
}

func (o Options) withDefaults() Options {
	o.BlockStart, o.BlockEnd = cmp.Or(o.BlockStart, "{%"), cmp.Or(o.BlockEnd, "%}")
	o.VariableStart, o.VariableEnd = cmp.Or(o.VariableStart, "{{"), cmp.Or(o.VariableEnd, "}}")
	o.CommentStart, o.CommentEnd = cmp.Or(o.CommentStart, "{#"), cmp.Or(o.CommentEnd, "#}")
	o.Newline = cmp.Or(o.Newline, "\n")
	return o
}

// Error is a fault in a template's syntax.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Fail abandons parsing or compiling with an *Error, which Recover turns into a result.
func Fail(line int, format string, operands ...any) {
	panic(&Error{Line: line, Message: fmt.Sprintf(format, operands...)})
}

// Recover stores the error of a Fail. It must be deferred.
func Recover(into *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*into = fault
	default:
		panic(fault)
	}
}

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	textToken
	variableStart
	variableEnd
	blockStart
	blockEnd
	nameToken
	operatorToken
	stringToken
	numberToken
)

type token struct {
	kind   tokenKind
	line   int
	text   string
	number value.Value
}

func (t token) String() string {
	switch t.kind {
	case endOfFile:
		return "the end of the template"
	case variableEnd:
		return "the end of the print statement"
	case blockEnd:
		return "the end of the tag"
	case stringToken:
		return "a string"
	default:
		return "'" + t.text + "'"
	}
}

// opener is a delimiter that ends plain text.
type opener struct {
	text string
	kind openerKind
	next int // its next occurrence, remembered so that scanning stays linear
}

type openerKind uint8

const (
	opensBlock openerKind = iota
	opensVariable
	opensComment
	opensLineStatement
	opensLineComment
)

type scanner struct {
	Options
	source  string
	at      int
	line    int
	openers []opener
	tokens  []token
}

func scan(source string, options Options) []token {
	source = strings.ReplaceAll(strings.ReplaceAll(source, "\r\n", "\n"), "\r", "\n")
	if !options.KeepTrailingNewline {
		source = strings.TrimSuffix(source, "\n")
	}
	s := scanner{Options: options.withDefaults(), source: source, line: 1}
	for kind, text := range []string{s.BlockStart, s.VariableStart, s.CommentStart, s.LineStatement, s.LineComment} {
		if text != "" {
			s.openers = append(s.openers, opener{text: text, kind: openerKind(kind), next: -1})
		}
	}
	slices.SortStableFunc(s.openers, func(a, b opener) int { return len(b.text) - len(a.text) })
	s.tokens = make([]token, 0, min(4096, 1+8*strings.Count(source, s.BlockStart[:1])))
	for s.at < len(source) {
		s.scanTextAndTag()
	}
	s.emit(endOfFile, "")
	return s.tokens
}

func (s *scanner) rest() string { return s.source[s.at:] }

func (s *scanner) emit(kind tokenKind, text string) {
	s.tokens = append(s.tokens, token{kind: kind, line: s.line, text: text})
}

func (s *scanner) moveTo(at int) {
	s.line += strings.Count(s.source[s.at:at], "\n")
	s.at = at
}

func (s *scanner) skip(prefix string) bool {
	found := strings.HasPrefix(s.rest(), prefix)
	if found {
		s.moveTo(s.at + len(prefix))
	}
	return found
}

func trimLeft(text string) string { return strings.TrimLeftFunc(text, unicode.IsSpace) }

func (s *scanner) skipSpace() { s.moveTo(len(s.source) - len(trimLeft(s.rest()))) }

func (s *scanner) startsLine(at int) bool { return at == 0 || s.source[at-1] == '\n' }

// find returns where an opener's tag starts, which for a line prefix includes the blanks before it.
func (s *scanner) find(o *opener) int {
	for from := s.at; ; from = o.next + 1 {
		if o.next < from {
			o.next = len(s.source)
			if i := strings.Index(s.source[from:], o.text); i >= 0 {
				o.next = from + i
			}
		}
		if o.kind < opensLineStatement || o.next == len(s.source) {
			return o.next
		}
		start := s.at + len(strings.TrimRight(s.source[s.at:o.next], " \t\v"))
		if o.kind == opensLineComment || s.startsLine(start) {
			return start
		}
	}
}

func (s *scanner) scanTextAndTag() {
	var first *opener
	start := len(s.source)
	for i := range s.openers {
		if at := s.find(&s.openers[i]); at < start {
			first, start = &s.openers[i], at
		}
	}
	if first == nil {
		s.emitText(s.rest())
		s.moveTo(len(s.source))
		return
	}
	s.scanText(start, first.next+len(first.text), first.kind != opensVariable)
	switch first.kind {
	case opensBlock:
		s.scanBlock()
	case opensVariable:
		s.scanCode(variableStart, variableEnd, func() bool { return s.skipStripping(s.VariableEnd) || s.skip(s.VariableEnd) })
	case opensComment:
		s.scanComment()
	case opensLineStatement:
		s.scanCode(blockStart, blockEnd, s.skipLineEnd)
	case opensLineComment:
		comment, _, _ := strings.Cut(s.rest(), "\n")
		s.at += len(comment)
	}
}

// scanText emits the text up to a tag, and moves past the tag's opener and its sign.
func (s *scanner) scanText(tagStart, openerEnd int, mayLstrip bool) {
	text := s.source[s.at:tagStart]
	switch after := s.source[openerEnd:]; {
	case strings.HasPrefix(after, "-"):
		text = strings.TrimRightFunc(text, unicode.IsSpace)
		openerEnd++
	case strings.HasPrefix(after, "+"):
		openerEnd++
	case mayLstrip && s.LstripBlocks:
		if last := strings.LastIndexByte(text, '\n') + 1; s.startsLine(s.at+last) && trimLeft(text[last:]) == "" {
			text = text[:last]
		}
	}
	s.emitText(text)
	s.moveTo(openerEnd)
}

func (s *scanner) emitText(text string) {
	if text != "" {
		s.emit(textToken, strings.ReplaceAll(text, "\n", s.Newline))
	}
}

// skipStripping moves past a minus, a delimiter and the space after them.
func (s *scanner) skipStripping(end string) bool {
	if !s.skipSigned("-", end) {
		return false
	}
	s.skipSpace()
	return true
}

func (s *scanner) skipSigned(sign, end string) bool {
	rest, ok := strings.CutPrefix(s.rest(), sign)
	if ok = ok && strings.HasPrefix(rest, end); ok {
		s.moveTo(s.at + len(sign) + len(end))
	}
	return ok
}

// skipEnd moves past the end of a block tag or comment, if that comes next.
func (s *scanner) skipEnd(end string) bool {
	if s.skipSigned("+", end) || s.skipStripping(end) {
		return true
	}
	found := s.skip(end)
	if found && s.TrimBlocks {
		s.skip("\n")
	}
	return found
}

// skipLineEnd ends a line statement, and takes the blank lines after it too.
func (s *scanner) skipLineEnd() bool {
	end := len(s.source) - len(trimLeft(s.rest()))
	if end < len(s.source) {
		newline := strings.LastIndexByte(s.source[s.at:end], '\n')
		if newline < 0 {
			return false
		}
		end = s.at + newline + 1
	}
	s.moveTo(end)
	return true
}

func (s *scanner) scanComment() {
	size := strings.Index(s.rest(), s.CommentEnd)
	if size < 0 {
		Fail(s.line, "the comment is never closed with '%s'", s.CommentEnd)
	}
	if size > 0 && strings.IndexByte("+-", s.rest()[size-1]) >= 0 {
		size--
	}
	s.moveTo(s.at + size)
	s.skipEnd(s.CommentEnd)
}

func (s *scanner) scanBlock() {
	if !s.skipBareTag("raw") {
		s.scanCode(blockStart, blockEnd, func() bool { return s.skipEnd(s.BlockEnd) })
		return
	}
	if !s.skipStripping(s.BlockEnd) && !s.skipSigned("+", s.BlockEnd) {
		s.skip(s.BlockEnd)
	}
	for from := s.at; ; {
		size := strings.Index(s.source[from:], s.BlockStart)
		if size < 0 {
			Fail(s.line, "'raw' is never closed with 'endraw'")
		}
		tag, inside := from+size, from+size+len(s.BlockStart)
		if _, ok := s.afterBareTag(withoutSign(s.source[inside:]), "endraw"); ok {
			s.scanText(tag, inside, true)
			s.skipBareTag("endraw")
			s.skipEnd(s.BlockEnd)
			return
		}
		from = tag + 1
	}
}

func withoutSign(text string) string {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

// afterBareTag reports whether text is a tag's one word, and returns it from the tag's end on.
func (s *scanner) afterBareTag(text, word string) (string, bool) {
	rest, ok := strings.CutPrefix(trimLeft(text), word)
	rest = trimLeft(rest)
	return rest, ok && strings.HasPrefix(withoutSign(rest), s.BlockEnd)
}

func (s *scanner) skipBareTag(word string) bool {
	rest, ok := s.afterBareTag(s.rest(), word)
	if ok {
		s.moveTo(len(s.source) - len(rest))
	}
	return ok
}
