package glob

import (
	"path"
	"testing"

	"pgregory.net/rapid"
)

func TestMatchesAsFnmatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a*", "a/b", true}, {"[!a-c]?", "dé", true}, {"[!a-c]", "b", false}, {"[]]", "]", true}, {"a[", "a[", true},
		{`\*`, `\x`, true}, {"[a-]", "-", true}, {"", "a", false}, {"*a*b", "aaab", true}, {"[!]", "[!]", true},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("%q against %q gave %v", c.pattern, c.name, got)
		}
	}
}

func TestAgreesWithTheLibraryWhereBothApply(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`([ab*?]|\[a-b\]){0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[abc]{0,6}`).Draw(t, "name")
		if want, _ := path.Match(pattern, name); Match(pattern, name) != want {
			t.Fatalf("want %v", want)
		}
	})
}
