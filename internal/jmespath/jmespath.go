// Package jmespath evaluates JMESPath expressions (jmespath.org) over values, and keeps the order
// of keys.
package jmespath

import (
	"fmt"

	"natron/internal/value"
)

// maxLength bounds an expression, and with that how deep it nests.
const maxLength = 16 << 10

// query is a compiled expression.
type query func(value.Value) value.Value

// fault is the panic that abandons a search.
type fault string

func faultf(format string, operands ...any) fault { return fault(fmt.Sprintf(format, operands...)) }

// Search returns what an expression selects from data.
func Search(expression string, data value.Value) (result value.Value, err error) {
	if len(expression) > maxLength {
		return nil, fmt.Errorf("the JMESPath expression is longer than %d bytes", maxLength)
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = fmt.Errorf("JMESPath %s: %s", value.Repr(expression), cause)
		default:
			panic(cause)
		}
	}()
	p := parser{tokens: scan(expression)}
	compiled := p.expression(0)
	p.expect(endToken)
	return compiled(data), nil
}

func identity(v value.Value) value.Value { return v }

func constant(result value.Value) query { return func(value.Value) value.Value { return result } }

func pipe(first, second query) query {
	return func(v value.Value) value.Value { return second(first(v)) }
}

func isNumber(v value.Value) bool { return typeOf(v) == "number" }

func typeOf(v value.Value) string {
	switch name := value.TypeName(v); name {
	case "NoneType":
		return "null"
	case "bool":
		return "boolean"
	case "int", "float":
		return "number"
	case "list", "tuple":
		return "array"
	case "dict":
		return "object"
	}
	return "string"
}

// truth differs from Python's in that 0 is true.
func truth(v value.Value) bool { return isNumber(v) || value.Truth(v) }

func field(name string) query {
	return func(v value.Value) value.Value {
		d, _ := v.(*value.Dict)
		return d.Get(name)
	}
}

// onArray returns a query that gives null for anything but an array.
func onArray(run func([]value.Value) value.Value) query {
	return func(v value.Value) value.Value {
		if items, ok := value.Items(v); ok {
			return run(items)
		}
		return nil
	}
}

func index(at int) query {
	return onArray(func(items []value.Value) value.Value {
		if at < -len(items) || at >= len(items) {
			return nil
		}
		return items[(at+len(items))%len(items)]
	})
}

func slice(start, stop *int, step int) query {
	return onArray(func(items []value.Value) value.Value {
		lowest, highest := 0, len(items)
		from, to := lowest, highest
		if step < 0 {
			lowest, highest = -1, len(items)-1
			from, to = highest, lowest
		}
		resolve := func(bound *int, fallback int) int {
			if bound == nil {
				return fallback
			} else if *bound < 0 {
				return max(*bound+len(items), lowest)
			}
			return min(*bound, highest)
		}
		picked := &value.List{}
		for i, end := resolve(start, from), resolve(stop, to); (step > 0 && i < end) || (step < 0 && i > end); i += step {
			picked.Append(items[i])
		}
		return picked
	})
}

// project applies a query to the items that pass a condition, and drops the nulls.
func project(condition, each query) query {
	return onArray(func(items []value.Value) value.Value {
		results := &value.List{}
		for _, item := range items {
			if !truth(condition(item)) {
				continue
			}
			if result := each(item); result != nil {
				results.Append(result)
			}
		}
		return results
	})
}

func flatten(items []value.Value) value.Value {
	flat := &value.List{}
	for _, item := range items {
		inner, ok := value.Items(item)
		if !ok {
			inner = []value.Value{item}
		}
		if flat.Append(inner...); len(flat.Items) > maxItems {
			panic(faultf("the result has more than %d items", maxItems))
		}
	}
	return flat
}

const maxItems = 5_000_000

func objectValues(v value.Value) value.Value {
	d, ok := v.(*value.Dict)
	if !ok {
		return nil
	}
	values := &value.List{}
	for _, item := range d.All() {
		values.Append(item)
	}
	return values
}

func equal(a, b value.Value) bool { return typeOf(a) == typeOf(b) && value.Equal(a, b) }

func compare(op string, a, b value.Value) value.Value {
	if op == "==" || op == "!=" {
		return equal(a, b) == (op == "==")
	}
	if kind := typeOf(a); kind != typeOf(b) || (kind != "number" && kind != "string") {
		return nil
	}
	order, _ := value.Compare(a, b)
	return (order < 0 && op[0] == '<') || (order > 0 && op[0] == '>') || (order == 0 && len(op) == 2)
}
