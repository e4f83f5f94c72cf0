package python

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"natron/internal/value"
)

// ParseInt is Python's int(text, base).
func ParseInt(text string, base int) (Value, bool) {
	if small, err := strconv.Atoi(text); err == nil && base == 10 {
		return small, true
	}
	text = strings.ToLower(Strip(text))
	digits := strings.TrimLeft(text, "+-")
	sign := text[:len(text)-len(digits)]
	if len(digits) > 2 && digits[0] == '0' {
		if i := strings.IndexByte("box", digits[1]); i >= 0 && (base == 0 || base == [...]int{2, 8, 16}[i]) {
			digits, base = strings.TrimPrefix(digits[2:], "_"), [...]int{2, 8, 16}[i]
		}
	}
	if base == 0 {
		base = 10
	}
	digits, ok := withoutUnderscores(digits)
	if !ok || base < 2 || base > 36 || len(digits) > MaxIntBits/4 || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	whole, ok := new(big.Int).SetString(sign+digits, base)
	if !ok {
		return nil, false
	}
	return value.Int(whole), true
}

func withoutUnderscores(digits string) (string, bool) {
	misplaced := strings.HasPrefix(digits, "_") || strings.HasSuffix(digits, "_") || strings.Contains(digits, "__")
	return strings.ReplaceAll(digits, "_", ""), !misplaced
}

// ToFloat is Python's float(v).
func ToFloat(v Value) (float64, bool) {
	text, ok := Plain(v).(string)
	if !ok {
		RefuseUndefined(v)
		return value.Float(v)
	}
	text, ok = withoutUnderscores(Strip(text))
	number, err := strconv.ParseFloat(text, 64)
	return number, ok && !strings.ContainsAny(text, "xX") && (err == nil || errors.Is(err, strconv.ErrRange))
}

// Truncate is Python's int of a float.
func Truncate(number float64) (Value, bool) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, false
	}
	whole, _ := big.NewFloat(number).Int(nil)
	return value.Int(whole), true
}

func numberMethods() []*Func {
	return []*Func{
		Def("bit_length()", func(c Call) Value { return bits.Len(uint(max(Index(c.Self), -Index(c.Self)))) }),
		Def("is_integer()", func(c Call) Value {
			number, _ := value.Float(c.Self)
			return number == math.Trunc(number)
		}),
	}
}
