package diff

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUnified(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"", "a\n", "@@ -0,0 +1 @@\n+a\n"},
		{"a\nb\n", "a\nb", "@@ -1,2 +1,2 @@\n a\n-b\n+b"},
		{"caf\xe9\n", "", "@@ -1 +0,0 @@\n-café\n"},
		{"x\n1\n2\n3\n4\n5\n6\n7\ny\n", "1\n2\n3\n4\n5\n6\n7\n", "@@ -1,4 +1,3 @@\n-x\n 1\n 2\n 3\n@@ -6,4 +5,3 @@\n 5\n 6\n 7\n-y\n"},
	} {
		if got := Unified(c.before, c.after); got != "--- \n+++ \n"+c.want {
			t.Errorf("Unified(%q, %q) = %q", c.before, c.after, got)
		}
	}
}

func TestEditsTurnOneTextIntoTheOther(t *testing.T) {
	lines := rapid.SliceOf(rapid.SampledFrom(strings.Fields("a b c d e")))
	rapid.Check(t, func(t *rapid.T) {
		a, b := lines.Draw(t, "a"), lines.Draw(t, "b")
		for _, edits := range [][]edit{matchExactly(a, b), matchLarge(a, b)} {
			got := slices.Clone(a)
			for _, e := range slices.Backward(edits) {
				got = slices.Replace(got, e.i1, e.i2, b[e.j1:e.j2]...)
			}
			if !slices.Equal(got, b) {
				t.Fatalf("the edits %v give %v", edits, got)
			}
		}
	})
}
