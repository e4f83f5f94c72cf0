package filter

import (
	"math/big"
	"unicode"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func predicate(name string, holds func(Value) bool) *python.Func {
	return def(name+"()", func(c call) Value { return holds(c.Self) })
}

func comparisonTest(names, op string) *python.Func {
	holds := python.Comparison(op)
	return def(names+"(other)", func(c call) Value { return holds(c.Thread, c.Self, c.Arg("other")) })
}

func hasRemainder(v, divisor Value, remainder int) bool {
	return python.Equal(python.Modulo(v, divisor), remainder)
}

func isInteger(v Value) bool { return is[int](v) || is[*big.Int](v) }

func allTests() []*python.Func {
	return []*python.Func{
		predicate("defined", func(v Value) bool { return !python.IsUndefined(v) }),
		predicate("undefined", python.IsUndefined),
		predicate("none", func(v Value) bool { return v == nil }),
		predicate("true", func(v Value) bool { return v == true }),
		predicate("false", func(v Value) bool { return v == false }),
		predicate("boolean", is[bool]),
		predicate("integer", isInteger),
		predicate("float", is[float64]),
		predicate("number", func(v Value) bool { return isInteger(v) || is[float64](v) || is[bool](v) }),
		predicate("string", func(v Value) bool { return is[string](v) || is[python.Markup](v) }),
		predicate("escaped", is[python.Markup]),
		predicate("mapping", is[*value.Dict]),
		predicate("list", is[*value.List]),
		predicate("sequence", python.IsSequence),
		predicate("iterable", python.IsIterable),
		predicate("callable", func(v Value) bool { return is[python.Callable](v) || is[*python.Undefined](v) }),
		predicate("odd", func(v Value) bool { return hasRemainder(v, 2, 1) }),
		predicate("even", func(v Value) bool { return hasRemainder(v, 2, 0) }),
		predicate("lower", func(v Value) bool { return python.IsAllCase(value.Str(v), unicode.IsLower) }),
		predicate("upper", func(v Value) bool { return python.IsAllCase(value.Str(v), unicode.IsUpper) }),
		predicate("filter", func(v Value) bool { return Named(value.Str(v)) != nil }),
		predicate("test", func(v Value) bool { return TestNamed(value.Str(v)) != nil }),
		comparisonTest("equalto|eq|==", "=="), comparisonTest("ne|!=", "!="), comparisonTest("in", "in"),
		comparisonTest("lt|lessthan|<", "<"), comparisonTest("le|<=", "<="),
		comparisonTest("gt|greaterthan|>", ">"), comparisonTest("ge|>=", ">="),
		def("divisibleby(num)", func(c call) Value { return hasRemainder(c.Self, c.Arg("num"), 0) }),
		def("sameas(other)", func(c call) Value {
			if is[value.Tuple](c.Self) {
				return value.Equal(c.Self, c.Arg("other"))
			}
			return c.Self == c.Arg("other")
		}),
		def("match(rgx, ignorecase?, multiline?)", func(c call) Value { return python.Must(pattern(c).Match(c.SelfText())) != nil }),
	}
}
