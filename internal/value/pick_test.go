package value

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPickKeepsJustTheWantedEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, want := DictOf(7, "not text"), DictOf(7, "not text")
		wanted := func(key string) bool { return len(key)%2 == 0 }
		for _, key := range rapid.SliceOf(rapid.String()).Draw(t, "keys") {
			if whole.Set(key, anyValue(3).Draw(t, "value")); wanted(key) {
				want.Set(key, whole.Get(key))
			}
		}
		encoded, _ := Encode(whole)
		if got, err := encoded.Pick(wanted); err != nil || Repr(got) != Repr(want) {
			t.Fatalf("picked %s, %v; want %s", Repr(got), err, Repr(want))
		}
		if _, err := encoded[:len(encoded)-1].Pick(wanted); err == nil {
			t.Fatal("data that is cut short was taken")
		}
	})
}

func TestLazyDictReadsAsDictDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := DictOf(7, ListOf("not text"))
		for _, key := range rapid.SliceOf(rapid.String()).Draw(t, "keys") {
			whole.Set(key, anyValue(3).Draw(t, "value"))
		}
		encoded, _ := Encode(whole)
		at := rapid.IntRange(1, len(encoded)-1).Draw(t, "at")
		damaged := slices.Concat(encoded[:at], Encoded{rapid.Byte().Draw(t, "byte")}, encoded[at+1:])
		for _, data := range []Encoded{encoded, encoded[:at], damaged} {
			want, wantErr := data.Dict()
			if got, err := data.LazyDict(); (err == nil) != (wantErr == nil) || err == nil && Repr(got) != Repr(want) {
				t.Fatalf("got %s, %v; want %s, %v", Repr(got), err, Repr(want), wantErr)
			}
		}
	})
}
