package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const digits = "0123456789"

// translator rewrites Python's syntax as regexp2's. Named groups become numbered ones, since the
// two number them differently.
type translator struct {
	rest   string
	out    strings.Builder
	flags  Flags
	groups int
	names  map[string]int

	atom    int   // where in out the last thing that can be repeated starts
	open    []int // where in out each open group starts
	inClass bool
}

func (t *translator) skip(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) until(end string) (text string) {
	text, t.rest, _ = strings.Cut(t.rest, end)
	return text
}

func (t *translator) take(size int) (text string) {
	text, t.rest = t.rest[:size], t.rest[size:]
	return text
}

func (t *translator) run() error {
	for t.rest != "" {
		step := t.step
		if t.inClass {
			step = t.stepInClass
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (t *translator) step() error {
	switch verbose := t.flags&Verbose != 0; {
	case verbose && countLeading(t.rest, " \t\n\r\v\f", 1) > 0:
		t.take(1)
	case verbose && t.skip("#"):
		t.until("\n")
	case t.skip("(?#"):
		t.until(")")
	case t.repeat():
	case len(t.open) > 0 && t.skip(")"):
		t.atom, t.open = t.open[len(t.open)-1], t.open[:len(t.open)-1]
		t.out.WriteByte(')')
	default:
		t.atom = t.out.Len()
		return t.startAtom()
	}
	return nil
}

func (t *translator) startAtom() error {
	switch {
	case t.skip(`\`):
		return t.escape()
	case t.skip("("):
		return t.group()
	case t.skip("["):
		t.inClass = true
		t.out.WriteByte('[')
		if t.skip("^") {
			t.out.WriteByte('^')
		}
		if t.skip("]") {
			t.out.WriteString(`\]`)
		}
	case t.skip("{"):
		t.out.WriteString(`\{`)
	default:
		t.copyRune()
	}
	return nil
}

func (t *translator) copyRune() {
	r, size := utf8.DecodeRuneInString(t.rest)
	if text := t.take(size); r == utf8.RuneError && size == 1 {
		fmt.Fprintf(&t.out, `\uDC%02X`, text[0])
	} else {
		t.out.WriteString(text)
	}
}

func (t *translator) stepInClass() error {
	switch {
	case t.skip(`\`):
		return t.escape()
	case t.skip("["):
		t.out.WriteString(`\[`)
	default:
		t.inClass = t.rest[0] != ']'
		t.copyRune()
	}
	return nil
}

// repeat reads a quantifier, if one comes next.
func (t *translator) repeat() bool {
	size := countLeading(t.rest, "*+?", 1)
	if t.rest[0] == '{' {
		inner := countLeading(t.rest[1:], digits+",", len(t.rest))
		if inner > 0 && strings.HasPrefix(t.rest[1+inner:], "}") && strings.Count(t.rest[:inner+1], ",") <= 1 {
			size = inner + 2
		}
	}
	if size == 0 {
		return false
	}
	t.out.WriteString(strings.Replace(t.take(size), "{,", "{0,", 1))
	if t.skip("?") {
		t.out.WriteByte('?')
	} else if t.skip("+") {
		written := t.out.String()
		t.out.Reset()
		t.out.WriteString(written[:t.atom] + "(?>" + written[t.atom:] + ")")
	}
	return true
}

func (t *translator) group() error {
	if t.skip("?P=") {
		group, err := groupNumber(t.names, t.until(")"))
		fmt.Fprintf(&t.out, `\k<%d>`, group)
		return err
	}
	if t.globalFlags() {
		return nil
	}
	t.open = append(t.open, t.out.Len())
	t.out.WriteByte('(')
	switch {
	case t.skip("?P<"):
		t.groups++
		t.names[t.until(">")] = t.groups
	case t.skip("?("):
		group, err := groupNumber(t.names, t.until(")"))
		fmt.Fprintf(&t.out, "?(%d)", group)
		return err
	case t.skip("?"):
		if countLeading(t.rest, ":=!>imsx-", 1) == 0 && !strings.HasPrefix(t.rest, "<=") && !strings.HasPrefix(t.rest, "<!") {
			return errors.New("unknown extension after '(?'")
		}
		t.out.WriteByte('?')
	default:
		t.groups++
	}
	return nil
}

// globalFlags reads the rest of (?im), which applies to the whole pattern.
func (t *translator) globalFlags() bool {
	letters, ok := strings.CutPrefix(t.rest, "?")
	size := countLeading(letters, "aiLmsux", len(letters))
	if !ok || size == 0 || !strings.HasPrefix(letters[size:], ")") {
		return false
	}
	for _, letter := range letters[:size] {
		t.flags |= flagNamed(string(letter))
	}
	t.take(size + 2)
	return true
}

func (t *translator) escape() error {
	if t.rest == "" {
		return errors.New("it ends in a backslash")
	}
	if code, size := octal(t.rest); size > 0 {
		t.take(size)
		fmt.Fprintf(&t.out, `\u%04X`, code)
		return nil
	}
	switch letter := t.rest[0]; {
	case isLetter(letter):
		t.take(1)
		return t.letterEscape(letter)
	case countLeading(t.rest, digits, 1) > 0 && !t.inClass:
		fmt.Fprintf(&t.out, `\k<%s>`, t.take(countLeading(t.rest, digits, 2)))
	case countLeading(t.rest, digits, 1) > 0:
		t.out.WriteString(`\` + t.take(1))
	case letter < utf8.RuneSelf:
		fmt.Fprintf(&t.out, `\x%02X`, t.take(1)[0])
	default:
		t.copyRune()
	}
	return nil
}

func (t *translator) letterEscape(letter byte) error {
	switch {
	case letter == 'Z':
		t.out.WriteString(`\z`)
	case letter == 'U' && len(t.rest) >= 8:
		t.out.WriteString(`\x{` + t.take(8) + `}`)
	case t.flags&ASCII != 0 && strings.IndexByte("dswDSW", letter) >= 0:
		if t.inClass {
			t.out.WriteString(asciiClass(letter))
		} else {
			t.out.WriteString("[" + asciiClass(letter) + "]")
		}
	case strings.IndexByte("AbBdDsSwWafnrtvxu", letter) >= 0:
		t.out.WriteString(`\` + string(letter))
	default:
		return fmt.Errorf(`bad escape \%c`, letter)
	}
	return nil
}

func asciiClass(letter byte) string {
	const top = `\x{10FFFF}`
	return [...]string{
		`0-9`, `\t-\r `, `0-9A-Z_a-z`,
		`\x00-/:-` + top, `\x00-\x08\x0E-\x1F!-` + top, `\x00-/:-@\[-\^\x60{-` + top,
	}[strings.IndexByte("dswDSW", letter)]
}

// octal reads the digits of \0, \07 or \123; other digits name a group.
func octal(text string) (code rune, size int) {
	size = countLeading(text, digits[:8], 3)
	if size == 0 || (text[0] != '0' && size < 3) {
		return 0, 0
	}
	for _, digit := range text[:size] {
		code = code*8 + digit - '0'
	}
	return code, size
}

func groupNumber(names map[string]int, name string) (int, error) {
	if group, ok := names[name]; ok {
		return group, nil
	}
	group, err := strconv.Atoi(name)
	if err != nil || group < 0 {
		return 0, fmt.Errorf("unknown group name '%s'", name)
	}
	return group, nil
}

func countLeading(text, set string, limit int) int {
	count := 0
	for count < min(len(text), limit) && strings.IndexByte(set, text[count]) >= 0 {
		count++
	}
	return count
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
