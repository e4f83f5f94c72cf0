package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str is Python's str(v).
func Str(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case Object:
		return v.Str()
	}
	return Repr(v)
}

// Repr is Python's repr(v).
func Repr(v Value) string {
	var p printer
	p.print(v)
	return p.String()
}

type printer struct {
	strings.Builder
	open []Value // the containers being printed, to cut cycles short
}

func (p *printer) print(v Value) {
	switch v := v.(type) {
	case nil:
		p.WriteString("None")
	case bool:
		if v {
			p.WriteString("True")
		} else {
			p.WriteString("False")
		}
	case int:
		p.WriteString(strconv.Itoa(v))
	case *big.Int:
		p.WriteString(v.String())
	case float64:
		p.WriteString(FormatFloat(v))
	case string:
		p.quote(v, false)
	case Bytes:
		p.WriteByte('b')
		p.quote(string(v), true)
	case *List:
		p.container(v, "[", "]", func() { p.items(v.Items) })
	case Tuple:
		closing := ")"
		if len(v) == 1 {
			closing = ",)"
		}
		p.container(&v, "(", closing, func() { p.items(v) })
	case *Set:
		if v.Len() == 0 {
			p.WriteString("set()")
			return
		}
		p.container(v, "{", "}", func() { p.items(v.Items()) })
	case *Dict:
		p.container(v, "{", "}", func() { p.entries(v) })
	case Object:
		p.WriteString(v.Repr())
	default:
		fmt.Fprintf(p, "<%T>", v)
	}
}

func (p *printer) container(identity Value, opening, closing string, body func()) {
	p.WriteString(opening)
	if len(p.open) > MaxDepth || p.Len() > MaxEncodedSize || slices.Contains(p.open, identity) {
		p.WriteString("...")
	} else {
		p.open = append(p.open, identity)
		body()
		p.open = p.open[:len(p.open)-1]
	}
	p.WriteString(closing)
}

func (p *printer) items(items []Value) {
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(item)
	}
}

func (p *printer) entries(d *Dict) {
	separator := ""
	for key, v := range d.All() {
		p.WriteString(separator)
		p.print(key)
		p.WriteString(": ")
		p.print(v)
		separator = ", "
	}
}

func (p *printer) quote(text string, asBytes bool) {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	p.WriteRune(mark)
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		raw := text[0] >= utf8.RuneSelf && (asBytes || size == 1)
		if raw {
			r, size = rune(text[0]), 1
		}
		text = text[size:]
		switch {
		case r == mark || r == '\\':
			p.WriteByte('\\')
			p.WriteRune(r)
		case r == '\n':
			p.WriteString(`\n`)
		case r == '\r':
			p.WriteString(`\r`)
		case r == '\t':
			p.WriteString(`\t`)
		case !raw && unicode.IsPrint(r):
			p.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(p, `\x%02x`, r)
		case r < 0x10000:
			fmt.Fprintf(p, `\u%04x`, r)
		default:
			fmt.Fprintf(p, `\U%08x`, r)
		}
	}
	p.WriteRune(mark)
}

// FormatFloat is Python's repr of a float.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
