package jmespath

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"natron/internal/value"
)

type operands = []value.Value

// function is a built-in. Its signature lists the types of its arguments, with | between choices;
// a final "..." repeats the last one.
type function struct {
	signature string
	run       func(operands) value.Value
}

func call(name string, arguments []query) query {
	f := named(name)
	if f.run == nil {
		panic(faultf("unknown function %s()", name))
	}
	signature, variadic := strings.CutSuffix(f.signature, "...")
	types := strings.Fields(signature)
	if len(arguments) < len(types) || (len(arguments) > len(types) && !variadic) {
		panic(faultf("%s() takes %d arguments, not %d", name, len(types), len(arguments)))
	}
	return func(v value.Value) value.Value {
		given := evaluateAll(arguments, v)
		for i, operand := range given {
			_, isExpression := operand.(query)
			want := types[min(i, len(types)-1)]
			if isExpression != (want == "expression") || (!isExpression && want != "any" && !strings.Contains(want, typeOf(operand))) {
				panic(faultf("%s() needs %s, not %s", name, want, typeOf(operand)))
			}
		}
		return f.run(given)
	}
}

func itemsOf(v value.Value) operands {
	items, _ := value.Items(v)
	return items
}

func float(v value.Value) float64 {
	if !isNumber(v) {
		panic(faultf("expected a number, not %s", typeOf(v)))
	}
	number, _ := value.Float(v)
	return number
}

func named(name string) function {
	switch name {
	case "abs", "ceil", "floor":
		return function{"number", func(a operands) value.Value { return rounded(name, a[0]) }}
	case "sum":
		return function{"array", func(a operands) value.Value { return sum(itemsOf(a[0])) }}
	case "avg":
		return function{"array", average}
	case "contains":
		return function{"array|string any", contains}
	case "starts_with":
		return function{"string string", func(a operands) value.Value { return strings.HasPrefix(value.Str(a[0]), value.Str(a[1])) }}
	case "ends_with":
		return function{"string string", func(a operands) value.Value { return strings.HasSuffix(value.Str(a[0]), value.Str(a[1])) }}
	case "join":
		return function{"string array", func(a operands) value.Value { return strings.Join(value.Strings(a[1]), value.Str(a[0])) }}
	case "keys":
		return function{"object", func(a operands) value.Value { return value.ListOf(merge(a).Keys()...) }}
	case "values":
		return function{"object", func(a operands) value.Value { return objectValues(a[0]) }}
	case "merge":
		return function{"object...", func(a operands) value.Value { return merge(a) }}
	case "length":
		return function{"array|string|object", length}
	case "map":
		return function{"expression array", mapItems}
	case "min", "max", "sort":
		return function{"array", func(a operands) value.Value { return ordered(name, a[0], query(identity)) }}
	case "min_by", "max_by", "sort_by":
		return function{"array expression", func(a operands) value.Value { return ordered(strings.TrimSuffix(name, "_by"), a[0], a[1]) }}
	case "not_null":
		return function{"any...", func(a operands) value.Value {
			return index(0)(project(constant(true), identity)(value.Tuple(a)))
		}}
	case "reverse":
		return function{"array|string", reverse}
	case "type":
		return function{"any", func(a operands) value.Value { return typeOf(a[0]) }}
	case "to_array", "to_string", "to_number":
		return function{"any", func(a operands) value.Value { return convert(a[0], strings.TrimPrefix(name, "to_")) }}
	}
	return function{}
}

func rounded(name string, v value.Value) value.Value {
	whole, isWhole := v.(int)
	switch {
	case name == "abs" && isWhole:
		return max(whole, -whole)
	case name == "abs":
		return math.Abs(float(v))
	case isWhole:
		return v
	case name == "ceil":
		return int(math.Ceil(float(v)))
	}
	return int(math.Floor(float(v)))
}

func sum(items operands) value.Value {
	whole, total, allWhole := 0, 0.0, true
	for _, item := range items {
		number, isWhole := item.(int)
		whole, total, allWhole = whole+number, total+float(item), allWhole && isWhole
	}
	if allWhole {
		return whole
	}
	return total
}

func average(a operands) value.Value {
	if items := itemsOf(a[0]); len(items) > 0 {
		return float(sum(items)) / float64(len(items))
	}
	return nil
}

func contains(a operands) value.Value {
	if text, ok := a[0].(string); ok {
		return strings.Contains(text, value.Str(a[1]))
	}
	return slices.ContainsFunc(itemsOf(a[0]), func(item value.Value) bool { return equal(item, a[1]) })
}

func merge(objects operands) *value.Dict {
	merged := &value.Dict{}
	for _, object := range objects {
		d, _ := object.(*value.Dict)
		merged.Update(d)
	}
	return merged
}

func length(a operands) value.Value {
	switch v := a[0].(type) {
	case string:
		return utf8.RuneCountInString(v)
	case *value.Dict:
		return v.Len()
	}
	return len(itemsOf(a[0]))
}

func mapItems(a operands) value.Value {
	each, _ := a[0].(query)
	results := &value.List{}
	for _, item := range itemsOf(a[1]) {
		results.Append(each(item))
	}
	return results
}

func ordered(name string, array, by value.Value) value.Value {
	key, _ := by.(query)
	order := func(a, b value.Value) int {
		result, err := value.Compare(key(a), key(b))
		if err != nil {
			panic(faultf("%s needs all numbers or all strings", name))
		}
		return result
	}
	switch items := itemsOf(array); {
	case name == "sort":
		return value.ListOf(slices.SortedStableFunc(slices.Values(items), order)...)
	case len(items) == 0:
		return nil
	case name == "min":
		return slices.MinFunc(items, order)
	default:
		return slices.MaxFunc(items, order)
	}
}

func reverse(a operands) value.Value {
	if text, ok := a[0].(string); ok {
		letters := []rune(text)
		slices.Reverse(letters)
		return string(letters)
	}
	return slice(nil, nil, -1)(a[0])
}

func convert(v value.Value, kind string) value.Value {
	switch {
	case typeOf(v) == kind:
		return v
	case kind == "array":
		return value.ListOf(v)
	case kind == "string":
		text, err := value.JSON(v, value.JSONOptions{ItemSep: ",", KeySep: ":", ASCII: true})
		if err != nil {
			panic(fault(err.Error()))
		}
		return text
	}
	if number, err := value.ParseJSON([]byte(value.Str(v))); err == nil && isNumber(number) {
		return number
	}
	return nil
}
