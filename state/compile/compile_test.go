package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

// declared is one random state. Its number is its place in the tree.
type declared struct {
	id, name string
	order    value.Value
	needs    []int
}

func drawStates(t *rapid.T) []declared {
	states := make([]declared, rapid.IntRange(1, 12).Draw(t, "size"))
	for i := range states {
		states[i] = declared{id: fmt.Sprint("id", i), name: fmt.Sprint("name", i),
			order: rapid.SampledFrom([]value.Value{nil, nil, "first", "last", 1, 7, 20000, -1}).Draw(t, "order")}
		if i > 0 {
			states[i].needs = rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 0, min(i, 3), rapid.ID).Draw(t, "needs")
		}
	}
	return states
}

// write returns the states as data. Each requisite is spelt in a random one of the ways that mean the same.
func write(t *rapid.T, states []declared) *value.Dict {
	arguments, extensions := make([]*value.Dict, len(states)), &value.Dict{}
	for i, s := range states {
		arguments[i] = value.DictOf("name", s.name, "require", &value.List{}, "require_in", &value.List{})
		if s.order != nil {
			arguments[i].Set("order", s.order)
		}
		extended := &value.List{}
		for _, need := range s.needs {
			list, target := arguments[i].Get("require").(*value.List), states[need]
			switch rapid.IntRange(0, 2).Draw(t, "place") {
			case 1:
				list, target = arguments[need].Get("require_in").(*value.List), s
			case 2:
				list = extended
			}
			list.Append(rapid.SampledFrom([]value.Value{target.id, value.DictOf("test", target.id), value.DictOf("test", target.name)}).Draw(t, "spelling"))
		}
		extensions.Set(s.id, value.DictOf("test", value.ListOf(value.DictOf("require", extended))))
	}
	data := value.DictOf("extend", extensions)
	for i, s := range states {
		items := &value.List{}
		for key, v := range arguments[i].All() {
			items.Append(value.DictOf(key, v))
		}
		data.Set(s.id, value.DictOf("test.nop", items))
	}
	return data
}

func graphOf(t *rapid.T, data *value.Dict, excluded ...value.Value) *Graph {
	c := New(&job.Env{Config: config.New(config.Defaults(config.Minion))})
	c.LoadData(data)
	c.Exclude(excluded)
	graph, err := c.Graph()
	if err != nil {
		t.Fatalf("%s: %v", value.Repr(data), err)
	}
	return graph
}

func TestEverySpellingOfARequisiteGivesTheSameEdge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		states := drawStates(t)
		got, want := map[string]bool{}, map[string]bool{}
		for _, s := range states {
			for _, need := range s.needs {
				want[s.id+" "+states[need].id] = true
			}
		}
		for _, chunk := range graphOf(t, write(t, states)).Chunks {
			for _, requisite := range chunk.Requisites {
				for _, other := range requisite.Chunks {
					got[chunk.ID+" "+other.ID] = requisite.Kind == Require
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("the edges are %v, not %v", got, want)
		}
	})
}

func TestOrderFollowsTheArgumentAndThenTheFile(t *testing.T) {
	rank := func(s declared) int {
		return slices.Index([]value.Value{"first", 1, 7, nil, 20000, -1, "last"}, s.order)
	}
	rapid.Check(t, func(t *rapid.T) {
		states := drawStates(t)
		chunks := graphOf(t, write(t, states)).Chunks
		want := slices.SortedStableFunc(slices.Values(states), func(a, b declared) int {
			if a.order == b.order && a.order != nil {
				return strings.Compare(a.name+"nop", b.name+"nop") // Salt joins the name and the function
			}
			return rank(a) - rank(b)
		})
		if !slices.EqualFunc(chunks, want, func(chunk *Chunk, s declared) bool { return chunk.ID == s.id }) {
			t.Fatalf("%v compiled to %s", states, value.Repr(value.ListFrom(Lows(chunks))))
		}
	})
}

func TestExcludeRemovesOnlyItsStateAndTheDataStaysAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		states := drawStates(t)
		data, gone := write(t, states), rapid.SampledFrom(states).Draw(t, "excluded").id
		before := value.Repr(data)
		chunks := graphOf(t, data, value.DictOf("id", gone)).Chunks
		if len(chunks) != len(states)-1 || slices.ContainsFunc(chunks, func(chunk *Chunk) bool { return chunk.ID == gone }) {
			t.Fatalf("without %s: %s", gone, value.Repr(value.ListFrom(Lows(chunks))))
		} else if after := value.Repr(data); after != before {
			t.Fatalf("compiling changed %s to %s", before, after)
		}
	})
}
