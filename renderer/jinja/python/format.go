package python

import (
	"strconv"
	"strings"

	"natron/internal/args"
	"natron/internal/charset"
	"natron/internal/value"
)

// interpolation is one use of the % operator on a string.
type interpolation struct {
	cursor
	operand Value
	pending []Value
}

// Interpolate is format % operand.
func Interpolate(format string, operand Value) string {
	in := interpolation{cursor: cursor{format}, operand: operand, pending: []Value{operand}}
	if items, ok := comparableForm(operand).(value.Tuple); ok {
		in.pending = items
	}
	var out strings.Builder
	for {
		text, rest, found := strings.Cut(in.rest, "%")
		out.WriteString(text)
		if in.rest = rest; !found {
			break
		}
		out.WriteString(in.conversion())
		CheckTextSize(out.Len(), 1)
	}
	switch operand.(type) {
	case *value.Dict, *value.List:
	default:
		if len(in.pending) > 0 {
			panic(Errorf("not all arguments converted during string formatting"))
		}
	}
	return out.String()
}

func (in *interpolation) next() (operand Value) {
	if len(in.pending) == 0 {
		panic(Errorf("not enough arguments for format string"))
	}
	operand, in.pending = in.pending[0], in.pending[1:]
	return operand
}

func (in *interpolation) count() int {
	if in.oneOf("*") == 0 {
		return in.number()
	}
	count := Index(in.next())
	CheckTextSize(count, 1)
	return count
}

func (in *interpolation) conversion() string {
	if in.oneOf("%") != 0 {
		return "%"
	}
	if in.oneOf("(") != 0 {
		var key string
		key, in.rest, _ = strings.Cut(in.rest, ")")
		mapping, _ := in.operand.(*value.Dict)
		found, ok := mapping.Find(key)
		if !ok {
			panic(Errorf("the format needs a dict with the key '%s'", key))
		}
		in.pending = []Value{found}
	}
	return in.spec().convert(in.next())
}

func (in *interpolation) spec() formatSpec {
	flags := in.rest[:len(in.rest)-len(strings.TrimLeft(in.rest, "-+ #0"))]
	in.rest = in.rest[len(flags):]
	spec := formatSpec{precision: -1, alternate: strings.Contains(flags, "#"), width: in.count()}
	if in.oneOf(".") != 0 {
		spec.precision = in.count()
	}
	in.oneOf("hlL")
	if spec.verb = in.oneOf("srac" + "diuoxX" + "eEfFgG"); spec.verb == 0 {
		panic(Errorf("unsupported or incomplete format at '%%%.1s'", in.rest))
	}
	for _, sign := range []byte(" +") {
		if strings.IndexByte(flags, sign) >= 0 {
			spec.sign = sign
		}
	}
	if strings.Contains(flags, "-") || spec.width < 0 {
		spec.align, spec.width = '<', max(spec.width, -spec.width)
	} else if strings.Contains(flags, "0") && strings.IndexByte("srac", spec.verb) < 0 {
		spec.align, spec.fill = '=', "0"
	}
	return spec
}

func (s formatSpec) convert(v Value) string {
	number, isNumber := value.Float(v)
	switch s.verb {
	case 's', 'r', 'a':
		return s.text(textForm(v, s.verb))
	case 'c':
		if text, ok := v.(string); ok {
			return s.text(text)
		}
		return s.text(string(rune(Index(v))))
	case 'd', 'i', 'u', 'o', 'x', 'X':
		if _, isFloat := v.(float64); isFloat && strings.IndexByte("diu", s.verb) >= 0 {
			v, _ = Truncate(number)
		}
		if whole, ok := BigInt(v); ok {
			return s.integer(whole)
		}
	default:
		if isNumber {
			return s.float(number)
		}
	}
	RefuseUndefined(v)
	panic(Errorf("%%%c format: a number is required, not %s", s.verb, value.TypeName(v)))
}

// textForm is str, repr or ascii, by its first letter.
func textForm(v Value, form byte) string {
	switch form {
	case 's':
		return value.Str(v)
	case 'r':
		return value.Repr(v)
	}
	return Must(charset.Encode(value.Repr(v), "ascii", "backslashreplace"))
}

// formatting is one call of str.format.
type formatting struct {
	*Thread
	args.Call
	automatic int // the next argument that {} takes
	depth     int
}

// Format is str.format.
func (t *Thread) Format(format string, arguments args.Call) string {
	return (&formatting{Thread: t, Call: arguments}).expand(format)
}

func (f *formatting) expand(format string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			return out.String() + format
		}
		out.WriteString(format[:at])
		if format = format[at:]; len(format) > 1 && format[1] == format[0] {
			out.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := fieldEnd(format)
		out.WriteString(f.field(format[1:end]))
		CheckTextSize(out.Len(), 1)
		format = format[end+1:]
	}
}

func fieldEnd(format string) int {
	for i, depth := 0, 0; i < len(format) && format[0] == '{'; i++ {
		switch format[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	panic(Errorf("Single '%c' encountered in format string", format[0]))
}

func (f *formatting) field(field string) string {
	if f.depth++; f.depth > 2 {
		panic(Errorf("the fields of the format string are nested too deeply"))
	}
	defer func() { f.depth-- }()
	end := 0
	for inKey := false; end < len(field) && (inKey || (field[end] != ':' && field[end] != '!')); end++ {
		inKey = field[end] == '[' || (inKey && field[end] != ']')
	}
	v, c := f.resolve(field[:end]), cursor{field[end:]}
	if c.oneOf("!") != 0 {
		v = textForm(v, c.oneOf("sra"))
	}
	c.oneOf(":")
	return FormatValue(v, f.expand(c.rest))
}

// resolve follows a field's name, such as 0.ports[1].
func (f *formatting) resolve(path string) Value {
	name := func() (text string) {
		end := strings.IndexAny(path+".", ".[")
		text, path = path[:end], path[end:]
		return text
	}
	v := f.argument(name())
	for path != "" {
		if rest, ok := strings.CutPrefix(path, "."); ok {
			path = rest
			v = NewAttribute(name()).Of(f.Thread, v)
			continue
		}
		var key string
		key, path, _ = strings.Cut(path[1:], "]")
		v = f.Item(v, IndexOrName(key))
	}
	return v
}

// IndexOrName returns digits as an int, and any other text as it is.
func IndexOrName(text string) Value {
	if index, err := strconv.ParseUint(text, 10, 31); err == nil {
		return int(index)
	}
	return text
}

func (f *formatting) argument(name string) Value {
	index, isIndex := IndexOrName(name).(int)
	if name == "" {
		index, isIndex = f.automatic, true
		f.automatic++
	}
	if isIndex && index < len(f.Positional) {
		return f.Positional[index]
	}
	found, ok := f.Keywords.Find(name)
	if !ok {
		panic(Errorf("format() has no argument for {%s}", name))
	}
	return found
}
