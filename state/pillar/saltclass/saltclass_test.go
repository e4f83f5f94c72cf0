package saltclass

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"natron/internal/value"
)

func pillarOf(files ...*value.Dict) (*value.Dict, error) {
	node := &Node{}
	for _, pillars := range files {
		node.Files = append(node.Files, &File{Pillars: pillars})
	}
	return node.Pillar()
}

func anyValue() *rapid.Generator[value.Value] {
	return rapid.SampledFrom([]value.Value{8080, 1.5, true, nil, "text", "", value.ListOf(1, "a"), value.DictOf("a", 1)})
}

// A chain of references ends in the value that the last file gives, wherever its links are set.
func TestReferencesKeepTheFinalValueAndItsType(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		final, length := anyValue().Draw(t, "final"), rapid.IntRange(1, 6).Draw(t, "length")
		files := []*value.Dict{value.DictOf("k0", "overridden"), value.DictOf("inline", fmt.Sprintf("<${k%d}>", length))}
		for i := range length {
			files = append(files, value.DictOf(fmt.Sprint("k", i+1), fmt.Sprintf("${k%d}", i)))
		}
		pillar, err := pillarOf(append(rapid.Permutation(files).Draw(t, "files"), value.DictOf("k0", final))...)
		if err != nil || value.Repr(pillar.Get(fmt.Sprint("k", length))) != value.Repr(final) || pillar.Get("inline") != "<"+value.Str(final)+">" {
			t.Fatalf("%s, %v", value.Repr(pillar), err)
		}
	})
}

func TestAReferenceIsResolvedOrAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 5
		next := rapid.SliceOfN(rapid.IntRange(-2, size), size, size).Draw(t, "targets") // below 0 is a plain value, and size is no key
		data, sound := &value.Dict{}, true
		for i, target := range next {
			if data.Set(fmt.Sprint("k", i), "plain"); target >= 0 {
				data.Set(fmt.Sprint("k", i), fmt.Sprintf("x${k%d}", target))
			}
			for steps := 0; steps < size && target >= 0 && target < size; steps++ {
				target = next[target]
			}
			sound = sound && target < 0
		}
		if pillar, err := pillarOf(data); (err == nil) != sound || strings.Contains(value.Repr(pillar), "${") {
			t.Fatalf("%s gave %s, %v", value.Repr(data), value.Repr(pillar), err)
		}
	})
}

func TestListsJoinFromTheLastReplacementAndFilesStayAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var files []*value.Dict
		want := &value.List{}
		for range rapid.IntRange(1, 5).Draw(t, "files") {
			items := rapid.SliceOfN(anyValue(), 0, 3).Draw(t, "items")
			if want.Append(items...); rapid.Bool().Draw(t, "replaces") {
				want, items = value.ListOf(slices.Clone(items)...), append([]value.Value{replaceMark}, items...)
			}
			files = append(files, value.DictOf("app", value.DictOf("list", value.ListOf(items...))))
		}
		before := value.Repr(value.ListFrom(files))
		pillar, err := pillarOf(files...)
		if err != nil || !value.Equal(pillar.Dict("app").Get("list"), want) || value.Repr(value.ListFrom(files)) != before {
			t.Fatalf("%s gave %s, %v", before, value.Repr(pillar), err)
		}
	})
}
