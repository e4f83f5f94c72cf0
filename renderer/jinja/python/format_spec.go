package python

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"natron/internal/value"
)

// formatSpec is how one value is laid out, by % or by format().
type formatSpec struct {
	fill      string
	align     byte // one of < > ^ =, or c for str.center
	sign      byte
	alternate bool
	width     int
	grouping  byte
	precision int // -1 if not given
	verb      byte
}

// cursor reads a format from left to right.
type cursor struct{ rest string }

// oneOf reads the next byte if it is in set, or returns 0.
func (c *cursor) oneOf(set string) (found byte) {
	if c.rest != "" && strings.IndexByte(set, c.rest[0]) >= 0 {
		found, c.rest = c.rest[0], c.rest[1:]
	}
	return found
}

func (c *cursor) number() (number int) {
	for digit := c.oneOf("0123456789"); digit != 0; digit = c.oneOf("0123456789") {
		number = number*10 + int(digit-'0')
		CheckTextSize(number, 1)
	}
	return number
}

func parseFormatSpec(text string) formatSpec {
	spec, c := formatSpec{precision: -1}, cursor{text}
	if _, size := utf8.DecodeRuneInString(text); size < len(text) && strings.IndexByte("<>^=", text[size]) >= 0 {
		spec.fill, c.rest = text[:size], text[size:]
	}
	spec.align, spec.sign, spec.alternate = c.oneOf("<>^="), c.oneOf("+- "), c.oneOf("#") != 0
	if c.oneOf("0") != 0 && spec.fill == "" {
		spec.fill = "0"
	}
	spec.width, spec.grouping = c.number(), c.oneOf(",_")
	if c.oneOf(".") != 0 {
		spec.precision = c.number()
	}
	if spec.verb = c.oneOf("bcdeEfFgGnosxX%"); c.rest != "" {
		panic(Errorf("Invalid format specifier '%s'", text))
	}
	return spec
}

// FormatValue is Python's format(v, spec).
func FormatValue(v Value, specText string) string {
	if specText == "" {
		return value.Str(v)
	}
	spec := parseFormatSpec(specText)
	if text, ok := Plain(v).(string); ok && (spec.verb == 0 || spec.verb == 's') {
		spec.align = cmp.Or(spec.align, '<')
		return spec.text(text)
	}
	if spec.align == 0 && spec.fill == "0" {
		spec.align = '='
	}
	whole, isWhole := BigInt(v)
	number, isNumber := value.Float(v)
	switch {
	case isWhole && spec.verb == 'c':
		return spec.text(string(rune(Index(v))))
	case isWhole && strings.IndexByte("\x00bdnoxX", spec.verb) >= 0:
		return spec.integer(whole)
	case isNumber && strings.IndexByte("\x00eEfFgGn%", spec.verb) >= 0:
		return spec.float(number)
	}
	RefuseUndefined(v)
	panic(Errorf("the format '%s' does not suit a value of type '%s'", specText, value.TypeName(v)))
}

// Pad is str.ljust, rjust or center, for an align of '<', '>' or 'c'.
func Pad(text string, width int, align byte) string {
	return formatSpec{align: align, width: width}.pad("", text)
}

func (s formatSpec) pad(prefix, body string) string {
	gap := s.width - len(prefix) - utf8.RuneCountInString(body)
	if gap <= 0 {
		return prefix + body
	}
	fill, left := cmp.Or(s.fill, " "), gap
	switch s.align {
	case '=':
		return prefix + Repeat(fill, gap) + body
	case '<':
		left = 0
	case '^':
		left = gap / 2
	case 'c':
		left = gap/2 + gap&s.width&1
	}
	return Repeat(fill, left) + prefix + body + Repeat(fill, gap-left)
}

func (s formatSpec) text(text string) string {
	if s.precision >= 0 {
		text = text[:byteOffset(text, s.precision)]
	}
	return s.pad("", text)
}

func (s formatSpec) signOf(negative bool) string {
	if negative {
		return "-"
	} else if s.sign == '+' || s.sign == ' ' {
		return string(s.sign)
	}
	return ""
}

func (s formatSpec) integer(whole *big.Int) string {
	base, groupSize, prefix := 10, 3, s.signOf(whole.Sign() < 0)
	if i := strings.IndexByte("boxX", s.verb); i >= 0 {
		base, groupSize = [...]int{2, 8, 16, 16}[i], 4
		if s.alternate {
			prefix += "0" + string(s.verb)
		}
	}
	digits := strings.TrimPrefix(whole.Text(base), "-")
	if s.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return s.pad(prefix, s.group(Repeat("0", s.precision-len(digits))+digits, groupSize, len(prefix)))
}

// group separates thousands. Zeros that pad a number, beside other characters, are grouped too.
func (s formatSpec) group(digits string, size, others int) string {
	if s.grouping == 0 {
		return digits
	}
	if room := s.width - others; s.fill == "0" && s.align == '=' {
		digits = Repeat("0", room-(room-1)/(size+1)-len(digits)) + digits
	}
	var out []byte
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%size == 0 {
			out = append(out, s.grouping)
		}
		out = append(out, digits[i])
	}
	return string(out)
}

func (s formatSpec) float(number float64) string {
	prefix, body := s.signOf(math.Signbit(number) && !math.IsNaN(number)), s.magnitude(math.Abs(number))
	if strings.IndexByte("EFG", s.verb) >= 0 {
		body = strings.ToUpper(body)
	}
	tail := strings.TrimLeft(body, "0123456789")
	return s.pad(prefix, s.group(body[:len(body)-len(tail)], 3, len(prefix)+len(tail))+tail)
}

func (s formatSpec) magnitude(number float64) string {
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	if math.IsNaN(number) || math.IsInf(number, 0) || (s.verb == 0 && s.precision < 0) {
		return value.FormatFloat(number)
	}
	switch s.verb {
	case '%':
		return strconv.FormatFloat(number*100, 'f', precision, 64) + "%"
	case 'e', 'E', 'f', 'F':
		return strconv.FormatFloat(number, s.verb|0x20, precision, 64)
	}
	return s.general(number, max(precision, 1))
}

// general chooses between fixed and scientific notation.
func (s formatSpec) general(number float64, digits int) string {
	mantissa, exponentText, _ := strings.Cut(strconv.FormatFloat(number, 'e', digits-1, 64), "e")
	exponent, suffix, limit := Must(strconv.Atoi(exponentText)), "e"+exponentText, digits
	if s.verb == 0 {
		limit--
	}
	if exponent >= -4 && exponent < limit {
		mantissa, suffix = strconv.FormatFloat(number, 'f', digits-1-exponent, 64), ""
	}
	if !s.alternate && strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if s.verb == 0 && suffix == "" && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}
