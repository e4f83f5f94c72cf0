package value

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func anyValue(depth int) *rapid.Generator[Value] {
	return rapid.Custom(func(t *rapid.T) Value {
		items := func() []Value { return rapid.SliceOfN(anyValue(depth-1), 0, 4).Draw(t, "items") }
		switch rapid.IntRange(0, 5+2*min(depth, 1)).Draw(t, "kind") {
		case 0:
			return nil
		case 1:
			return rapid.Bool().Draw(t, "bool")
		case 2:
			return rapid.Int().Draw(t, "int")
		case 3:
			return rapid.Float64Range(-1e30, 1e30).Draw(t, "float")
		case 4:
			return rapid.String().Draw(t, "text")
		case 5:
			return Int(new(big.Int).Lsh(big.NewInt(rapid.Int64().Draw(t, "big")), 40))
		case 6:
			return ListOf(items()...)
		}
		d := &Dict{}
		for _, item := range items() {
			d.Set(rapid.String().Draw(t, "key"), item)
		}
		return d
	})
}

func TestValuesSurviveTheWireAndJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyValue(3).Draw(t, "value")
		encoded, err := Encode(Tuple{v, Bytes("\xff"), SetOf(1)})
		decoded, fault := encoded.Decode()
		if want := Repr(Tuple{v, Bytes("\xff"), SetOf(1)}); errors.Join(err, fault) != nil || Repr(decoded) != want {
			t.Fatalf("the wire gave %s, %v, %v", Repr(decoded), err, fault)
		}
		text, err := JSON(v, JSONOptions{ASCII: rapid.Bool().Draw(t, "ascii")})
		parsed, fault := ParseJSON([]byte(text))
		if errors.Join(err, fault) != nil || Repr(parsed) != Repr(v) || !Equal(Clone(v), v) {
			t.Fatalf("JSON gave %s, %v, %v", Repr(parsed), err, fault)
		}
	})
}

func TestDictKeepsOrderThroughChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, order := &Dict{}, []Value{}
		for _, n := range rapid.SliceOfN(rapid.IntRange(-40, 40), 0, 300).Draw(t, "steps") {
			var key Value = max(n, -n)
			if n%2 == 0 {
				key = Str(key)
			}
			if n < 0 {
				d.Delete(key)
				order = slices.DeleteFunc(order, func(k Value) bool { return k == key })
			} else if d.Put(key, n); !slices.Contains(order, key) {
				order = append(order, key)
			}
			if _, found := d.Copy().Lookup(key); found != (n >= 0) || !slices.Equal(d.Keys(), order) || d.Len() != len(order) {
				t.Fatalf("after %d the keys are %v, not %v", n, d.Keys(), order)
			}
		}
	})
}

func TestPrintsAsPython(t *testing.T) {
	cycle := ListOf(1)
	cycle.Append(cycle)
	for want, got := range map[string]string{
		"{1: 'c'}":                           Repr(DictOf(1, "a", 1.0, "b", true, "c")),
		`["it's", 'é\n\x00', b'\xc3', (1,)]`: Repr(ListOf("it's", "é\n\x00", Bytes("\xc3"), Tuple{1})),
		"[1e+16, 0.0001, 1e-05, 2.0, inf]":   Repr(ListOf(1e16, 1e-4, 1e-5, 2.0, math.Inf(1))),
		"[1, [...]]":                         Repr(Clone(cycle)),
		"{'a': ['" + strings.Repeat("x", 40) + "',\n       '" + strings.Repeat("y", 40) + "'],\n 'b': 1}": Pretty(
			DictOf("b", 1, "a", ListOf(strings.Repeat("x", 40), strings.Repeat("y", 40)))),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := Encode(cycle); !errors.Is(err, ErrTooDeep) {
		t.Errorf("encoding a cycle gave %v", err)
	}
}

func TestLazyValuesWaitUntilRead(t *testing.T) {
	d, reads := DictOf("a", 1), 0
	d.SetLazy("slow", func() Value { reads++; return ListOf() })
	copied := d.Clone()
	if copied.Without("slow").Len() != 1 || d.Settled().Len() != 1 || reads != 0 {
		t.Fatalf("it was read %d times too early", reads)
	}
	if copied.Get("slow") == d.Get("slow") || reads != 1 {
		t.Errorf("the copies share a list, or it was read %d times", reads)
	}
}

// The encoding is stored, so these bytes must read the same for ever.
func TestStoredEncoding(t *testing.T) {
	got, err := Encoded("\x0b\x01\x06\x01k\x08\x09\x00\x01\x02\x03\x03\x04\x02ff\x05\x3f\xf8\x00\x00\x00\x00\x00\x00\x07\x01b\x09\x00\x0a\x00").Decode()
	if want := "{'k': [None, False, True, -2, 255, 1.5, b'b', (), set()]}"; err != nil || Repr(got) != want {
		t.Errorf("got %s, %v", Repr(got), err)
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := Encode(DictOf("a", ListOf(1, 2.5, nil), Tuple{1}, SetOf("x")))
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := Encoded(data).Decode(); err == nil {
			if _, err := Encode(v); err != nil {
				t.Errorf("%s was decoded, and cannot be encoded: %v", Repr(v), err)
			}
		}
	})
}

func TestLongTextsSurviveEncoding(t *testing.T) {
	want := ListOf("short", strings.Repeat("0123456", 400_000), strings.Repeat("x", 1<<20), strings.Repeat("abc", 1<<20))
	encoded, _ := Encode(want)
	if got, err := encoded.Decode(); err != nil || !Equal(got, want) {
		t.Errorf("they differ: %v", err)
	}
}
