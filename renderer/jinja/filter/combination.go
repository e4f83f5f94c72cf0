package filter

import (
	"slices"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func combinationFilters() []*python.Func {
	return []*python.Func{
		def("zip(*)", func(c call) Value { return zip(c, slices.Min) }),
		def("zip_longest(*, **)", func(c call) Value { return zip(c, slices.Max) }),
		def("compress(selectors)", func(c call) Value {
			var kept []Value
			selectors := c.Items(c.Arg("selectors"))
			for i, item := range c.Items(c.Self) {
				if i < len(selectors) && value.Truth(selectors[i]) {
					kept = append(kept, item)
				}
			}
			return c.GenerateItems(kept)
		}),
		def("product(*, **)", func(c call) Value {
			pools, repeat := operands(c), max(0, c.Int("repeat", 1))
			checkTupleSize(repeat)
			return tuples(c, slices.Repeat(pools, repeat), func([]int, int) bool { return true })
		}),
		arrangement("permutations(r?)", func(chosen []int, next int) bool { return !slices.Contains(chosen, next) }),
		arrangement("combinations(r)", func(chosen []int, next int) bool { return len(chosen) == 0 || next > chosen[len(chosen)-1] }),
		arrangement("combinations_with_replacement(r)", func(chosen []int, next int) bool { return len(chosen) == 0 || next >= chosen[len(chosen)-1] }),
	}
}

func operands(c call) [][]Value { return mapped(append([]Value{c.Self}, c.Rest()...), c.Items) }

func zip(c call, choose func([]int) int) Value {
	lists := operands(c)
	rows := make([]Value, choose(mapped(lists, func(list []Value) int { return len(list) })))
	for i := range rows {
		rows[i] = value.Tuple(mapped(lists, func(list []Value) Value {
			if i < len(list) {
				return list[i]
			}
			return c.Arg("fillvalue")
		}))
	}
	return c.GenerateItems(rows)
}

func checkTupleSize(size int) {
	if size < 0 || size > value.MaxDepth {
		panic(python.Errorf("the size of each tuple must be from 0 to %d", value.MaxDepth))
	}
}

func arrangement(signature string, allows func(chosen []int, next int) bool) *python.Func {
	return def(signature, func(c call) Value {
		items := c.Items(c.Self)
		size := c.Int("r", len(items))
		checkTupleSize(size)
		return tuples(c, slices.Repeat([][]Value{items}, size), allows)
	})
}

// tuples returns each way to take one item from each pool, among the positions that are allowed.
func tuples(c call, pools [][]Value, allows func(chosen []int, next int) bool) Value {
	var results []Value
	var extend func(chosen []int, tuple value.Tuple)
	extend = func(chosen []int, tuple value.Tuple) {
		if len(chosen) == len(pools) {
			results = append(results, slices.Clone(tuple))
			python.CheckItems(len(results) * len(pools))
			return
		}
		for i, item := range pools[len(chosen)] {
			if c.Step(1); allows(chosen, i) {
				extend(append(chosen, i), append(tuple, item))
			}
		}
	}
	extend(nil, value.Tuple{})
	return c.GenerateItems(results)
}
