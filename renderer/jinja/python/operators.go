package python

import (
	"math"
	"math/big"
	"slices"

	"natron/internal/value"
)

// Equal is ==.
func Equal(a, b Value) bool {
	if x, ok := a.(string); ok {
		if y, ok := b.(string); ok {
			return x == y
		}
	}
	RefuseStrict(a)
	RefuseStrict(b)
	return value.Equal(comparableForm(a), comparableForm(b))
}

func comparableForm(v Value) Value {
	switch v := v.(type) {
	case Markup:
		return string(v)
	case *Record:
		return v.items
	case *View:
		if v.Kind == Keys {
			return value.SetOf(v.dict.Keys()...)
		}
	}
	return v
}

// Order compares two values as < does.
func Order(a, b Value) int {
	order, err := value.Compare(comparableForm(a), comparableForm(b))
	if err != nil {
		RefuseUndefined(a)
		RefuseUndefined(b)
		Check(err)
	}
	return order
}

// Comparison returns the function of an operator such as "<=" or "not in".
func Comparison(op string) func(t *Thread, a, b Value) bool {
	switch op {
	case "==":
		return func(_ *Thread, a, b Value) bool { return Equal(a, b) }
	case "!=":
		return func(_ *Thread, a, b Value) bool { return !Equal(a, b) }
	case "<":
		return func(_ *Thread, a, b Value) bool { return Order(a, b) < 0 }
	case "<=":
		return func(_ *Thread, a, b Value) bool { return Order(a, b) <= 0 }
	case ">":
		return func(_ *Thread, a, b Value) bool { return Order(a, b) > 0 }
	case ">=":
		return func(_ *Thread, a, b Value) bool { return Order(a, b) >= 0 }
	}
	wanted := op == "in"
	return func(t *Thread, a, b Value) bool { return t.Contains(b, a) == wanted }
}

// Arithmetic returns the function of an operator such as "+" or "//".
func Arithmetic(op string) func(a, b Value) Value {
	switch op {
	case "+":
		return Add
	case "-":
		return subtract
	case "*":
		return multiply
	case "/":
		return Divide
	case "//":
		return floorDivide
	case "%":
		return Modulo
	}
	return power
}

func unsupported(op string, a, b Value) *Fault {
	RefuseUndefined(a)
	RefuseUndefined(b)
	return Errorf("unsupported operand type(s) for %s: '%s' and '%s'", op, value.TypeName(a), value.TypeName(b))
}

// BigInt returns an int, a large int or a bool as a big.Int, which must not be changed.
func BigInt(v Value) (*big.Int, bool) {
	switch v := v.(type) {
	case int, bool:
		return big.NewInt(int64(Index(v))), true
	case *big.Int:
		return v, true
	}
	return nil, false
}

// smallInts returns two ints that can be added or multiplied without overflow.
func smallInts(a, b Value) (x, y int, ok bool) {
	x, xOK := a.(int)
	y, yOK := b.(int)
	return x, y, xOK && yOK && x == int(int32(x)) && y == int(int32(y))
}

// numeric applies an operator exactly to two integers, or else to two floats.
func numeric(op string, a, b Value, whole func(z, x, y *big.Int) *big.Int, fractional func(x, y float64) float64) Value {
	if x, ok := BigInt(a); ok {
		if y, ok := BigInt(b); ok {
			result := whole(new(big.Int), x, y)
			checkBits(result.BitLen())
			return value.Int(result)
		}
	}
	return fractional(floats(op, a, b))
}

func floats(op string, a, b Value) (x, y float64) {
	x, xOK := value.Float(a)
	y, yOK := value.Float(b)
	if !xOK || !yOK {
		panic(unsupported(op, a, b))
	}
	return x, y
}

func checkBits(bits int) {
	if bits > MaxIntBits {
		panic(Errorf("the integer has more than %d bits", MaxIntBits))
	}
}

// Add is +.
func Add(a, b Value) Value {
	if x, y, ok := smallInts(a, b); ok {
		return x + y
	}
	if sum, ok := addTexts(a, b); ok {
		return sum
	}
	switch x := a.(type) {
	case *value.List:
		if y, ok := b.(*value.List); ok {
			return value.ListOf(concat(x.Items, y.Items)...)
		}
	case value.Tuple:
		if y, ok := b.(value.Tuple); ok {
			return value.Tuple(concat(x, y))
		}
	}
	return numeric("+", a, b, (*big.Int).Add, func(x, y float64) float64 { return x + y })
}

func addTexts(a, b Value) (Value, bool) {
	if x, ok := a.(value.Bytes); ok {
		y, ok := b.(value.Bytes)
		CheckTextSize(len(x)+len(y), 1)
		return x + y, ok
	}
	x, xOK := Plain(a).(string)
	y, yOK := Plain(b).(string)
	if !xOK || !yOK {
		return nil, false
	}
	CheckTextSize(len(x)+len(y), 1)
	_, aSafe := a.(Markup)
	if _, bSafe := b.(Markup); aSafe || bSafe {
		return Escape(a) + Escape(b), true
	}
	return x + y, true
}

func concat(a, b []Value) []Value {
	CheckItems(len(a) + len(b))
	return slices.Concat(a, b)
}

func subtract(a, b Value) Value {
	if x, y, ok := smallInts(a, b); ok {
		return x - y
	}
	_, aIsSet := comparableForm(a).(*value.Set)
	if _, bIsSet := comparableForm(b).(*value.Set); aIsSet || bIsSet {
		return keep(members(a), SetOf(members(b)), false)
	}
	return numeric("-", a, b, (*big.Int).Sub, func(x, y float64) float64 { return x - y })
}

func multiply(a, b Value) Value {
	if x, y, ok := smallInts(a, b); ok {
		return x * y
	}
	if repeated, ok := repeat(a, b); ok {
		return repeated
	}
	if repeated, ok := repeat(b, a); ok {
		return repeated
	}
	return numeric("*", a, b, (*big.Int).Mul, func(x, y float64) float64 { return x * y })
}

func repeat(sequence, times Value) (Value, bool) {
	repeatItems := func(items []Value) []Value {
		count := min(max(Index(times), 0), MaxItems+1)
		CheckItems(count * len(items))
		return slices.Repeat(items, count)
	}
	switch sequence := Plain(sequence).(type) {
	case string:
		return Repeat(sequence, Index(times)), true
	case value.Bytes:
		return value.Bytes(Repeat(string(sequence), Index(times))), true
	case *value.List:
		return value.ListOf(repeatItems(sequence.Items)...), true
	case value.Tuple:
		return value.Tuple(repeatItems(sequence)), true
	}
	return nil, false
}

func checkDivisor(op string, a, b Value) (x, y float64) {
	if x, y = floats(op, a, b); y == 0 {
		panic(Errorf("division by zero"))
	}
	return x, y
}

// Divide is /.
func Divide(a, b Value) Value {
	x, y := checkDivisor("/", a, b)
	return x / y
}

// floorDivMod divides so that the remainder has the sign of the divisor.
func floorDivMod(x, y *big.Int) (quotient, remainder *big.Int) {
	quotient, remainder = new(big.Int).QuoRem(x, y, new(big.Int))
	if remainder.Sign()*y.Sign() < 0 {
		quotient.Sub(quotient, big.NewInt(1))
		remainder.Add(remainder, y)
	}
	return quotient, remainder
}

func floatMod(x, y float64) float64 {
	remainder := math.Mod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		remainder += y
	}
	return math.Copysign(remainder, y)
}

func floorDivide(a, b Value) Value {
	if x, y, ok := smallInts(a, b); ok && x >= 0 && y > 0 {
		return x / y
	}
	checkDivisor("//", a, b)
	whole := func(_, x, y *big.Int) *big.Int {
		quotient, _ := floorDivMod(x, y)
		return quotient
	}
	return numeric("//", a, b, whole, func(x, y float64) float64 { return math.Round((x - floatMod(x, y)) / y) })
}

// Modulo is %, which also formats a string.
func Modulo(a, b Value) Value {
	if x, y, ok := smallInts(a, b); ok && x >= 0 && y > 0 {
		return x % y
	}
	if format, ok := Plain(a).(string); ok {
		return Interpolate(format, b)
	}
	checkDivisor("%", a, b)
	whole := func(_, x, y *big.Int) *big.Int {
		_, remainder := floorDivMod(x, y)
		return remainder
	}
	return numeric("%", a, b, whole, floatMod)
}

func power(a, b Value) Value {
	base, exponent := floats("**", a, b)
	if exponent < 0 {
		checkDivisor("**", b, a)
		return math.Pow(base, exponent)
	}
	whole := func(z, x, y *big.Int) *big.Int {
		checkBits((x.BitLen() - 1) * int(min(exponent, 2*MaxIntBits)))
		return z.Exp(x, y, nil)
	}
	return numeric("**", a, b, whole, math.Pow)
}

// Sign applies a unary "-" or "+".
func Sign(op string, v Value) Value {
	if _, ok := value.Float(v); !ok {
		RefuseUndefined(v)
		panic(Errorf("bad operand type for unary %s: '%s'", op, value.TypeName(v)))
	}
	if op == "-" {
		return multiply(v, -1)
	}
	return multiply(v, 1)
}
