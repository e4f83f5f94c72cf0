package filter

import (
	"fmt"
	"math"
	"math/big"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func numberFilters() []*python.Func {
	return []*python.Func{
		def("int(default?, base?)", toInt),
		def("float(default?)", func(c call) Value {
			if number, ok := python.ToFloat(c.Self); ok {
				return number
			}
			return c.ArgOr("default", 0.0)
		}),
		def("abs()", func(c call) Value {
			if math.Signbit(number(c, c.Self)) {
				return python.Sign("-", c.Self)
			}
			return python.Sign("+", c.Self)
		}),
		def("round(precision?, method?)", round),
		def("filesizeformat(binary?)", fileSize),
		def("to_num|str_to_num()", func(c call) Value { return toNumber(c.Self) }),
		def("human_to_bytes(default_unit?, handle_metric?)", humanToBytes),
		def("avg()", func(c call) Value {
			if value.Hashable(c.Self) && !python.IsIterable(c.Self) || is[string](c.Self) {
				return number(c, c.Self)
			}
			items := c.Items(c.Self)
			return python.Divide(sum(0, items), len(items))
		}),
	}
}

func number(c call, v Value) float64 {
	parsed, ok := python.ToFloat(v)
	if !ok {
		panic(c.Mismatch("a number", v))
	}
	return parsed
}

func toInt(c call) Value {
	if text, ok := python.Plain(c.Self).(string); ok {
		if whole, ok := python.ParseInt(text, c.Int("base", 10)); ok {
			return whole
		}
	} else if isInteger(c.Self) {
		return c.Self
	}
	if parsed, ok := python.ToFloat(c.Self); ok {
		if whole, ok := python.Truncate(parsed); ok {
			return whole
		}
	}
	return c.ArgOr("default", 0)
}

func toNumber(v Value) Value {
	if whole, ok := python.ParseInt(value.Str(v), 10); ok {
		return whole
	}
	parsed, ok := python.ToFloat(v)
	if !ok {
		return v
	} else if whole, ok := python.Truncate(parsed); ok && !is[string](v) {
		return whole
	}
	return parsed
}

func round(c call) Value {
	if is[string](c.Self) {
		panic(c.Mismatch("a number", c.Self))
	}
	digits := min(max(c.Int("precision", 0), -308), 308)
	scale := math.Pow10(digits)
	switch c.TextOr("method", "common") {
	case "common":
		return roundToEven(c, digits)
	case "ceil":
		return (0 - math.Floor(-number(c, c.Self)*scale)) / scale // never -0.0
	case "floor":
		return math.Floor(number(c, c.Self)*scale) / scale
	}
	panic(python.Errorf("the method of round() must be common, ceil or floor"))
}

// roundToEven rounds the exact value of a number, and keeps its type.
func roundToEven(c call, digits int) Value {
	exact := new(big.Rat)
	whole, isWhole := python.BigInt(c.Self)
	if isWhole {
		exact.SetInt(whole)
	} else if exact.SetFloat64(number(c, c.Self)) == nil {
		return c.Self
	}
	scale, _ := new(big.Rat).SetString(fmt.Sprint("1e", digits))
	exact.Mul(exact, scale)
	rounded, remainder := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if half := remainder.Lsh(remainder, 1).Cmp(exact.Denom()); half > 0 || (half == 0 && rounded.Bit(0) == 1) {
		rounded.Add(rounded, big.NewInt(1))
	}
	if exact.Quo(exact.SetInt(rounded), scale); isWhole {
		return value.Int(exact.Num())
	}
	result, _ := exact.Float64()
	return math.Copysign(result, number(c, c.Self))
}

func fileSize(c call) Value {
	size, base, units := number(c, c.Self), 1000.0, "kB MB GB TB PB EB ZB YB"
	if c.Flag("binary") {
		base, units = 1024, "KiB MiB GiB TiB PiB EiB ZiB YiB"
	}
	if size == 1 {
		return "1 Byte"
	} else if size < base {
		return fmt.Sprintf("%d Bytes", int(size))
	}
	var unit string
	for _, unit = range strings.Fields(units) {
		if size /= base; size < base {
			break
		}
	}
	return fmt.Sprintf("%.1f %s", size, unit)
}

func humanToBytes(c call) Value {
	text := python.Strip(value.Str(c.Self))
	unit := strings.TrimLeft(text, "0123456789.")
	amount := toNumber(text[:len(text)-len(unit)])
	if unit = python.Strip(unit); unit == "" {
		unit = c.TextOr("default_unit", "B")
	}
	if unit = strings.ToLower(unit); is[string](amount) || python.Must(compile(c, `b|[kmgtpezy](i?b)?`, 0).FullMatch(unit)) == nil {
		return 0
	}
	base := 1024
	if len(unit) == 2 && c.Flag("handle_metric") {
		base = 1000
	}
	size := python.Arithmetic("*")(amount, python.Arithmetic("**")(base, strings.IndexByte("bkmgtpezy", unit[0])))
	if fractional, ok := size.(float64); ok {
		size, _ = python.Truncate(fractional)
	}
	return size
}
