package pyre

import (
	"strings"
	"testing"

	"natron/internal/value"
)

func TestSub(t *testing.T) {
	for _, c := range []struct{ pattern, replacement, text, want string }{
		{`(?P<a>x)(y)(?P=a)`, `\2\g<a>\g<0>`, "xyx", "yxxyx"},
		{`x*`, `-`, "abxd", "-a-b--d-"},
		{`|a`, `-`, "a", "---"},
		{`a{,2}\Z`, `!`, "aaa", "a!!"},
		{`(?im)^A$`, `\n\.`, "a\nb", "\n\\.\nb"},
		{`é(.)`, `\1\1`, "\xffé\xfe.", "\xff\xfe\xfe."},
		{"\xfe", `.`, "\xff\xfe", "\xff."},
		{`[[:a]+\_\<`, ``, "[:a_<b", "b"},
		{`[]a-]+`, ``, "]-ab", "b"},
		{`(?x) a \  b # note`, `c`, "a b", "c"},
		{`(?a)\w+\W`, `.`, "éaé", "é."},
		{`(ab)*+ab|{x}`, `.`, "abab{x}", "abab."},
		{`(a)|b`, `[\1]`, "ab", "[a][]"},
		{`(<)?a(?(1)>)`, `.`, "<a> a", ". ."},
		{`(?<=a)\101\U0001F600`, `.`, "aA😀", "a."},
	} {
		re, err := Compile(c.pattern, 0)
		if err != nil {
			t.Error(err)
			continue
		}
		if got, _, err := re.Sub(c.replacement, c.text, 0); err != nil || got != c.want {
			t.Errorf("%q on %q: got %q, %v; want %q", c.pattern, c.text, got, err, c.want)
		}
	}
}

func TestAnchorsAndSplit(t *testing.T) {
	re, err := Compile(`(a)|(ab)`, 0)
	if err != nil {
		t.Fatal(err)
	}
	if m, _ := re.Match("ba"); m != nil {
		t.Error("Match is not anchored")
	}
	if m, _ := re.FullMatch("ab"); m == nil || value.Repr(m.Groups()) != "(None, 'ab')" {
		t.Error("FullMatch does not try the second branch")
	}
}

func TestInvalidPatterns(t *testing.T) {
	for _, pattern := range []string{`(`, `a)`, `\q`, `*`, `(?<n>a)`, `(?P=x)`, `\`} {
		if _, err := Compile(pattern, 0); err == nil {
			t.Errorf("%q compiled", pattern)
		}
	}
}

func FuzzEscapedTextMatchesItself(f *testing.F) {
	f.Add("a.b (c) [\xff] {1} #\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Compile(text, 0)
		re, err := Compile(Escape(text), Verbose)
		if err != nil {
			t.Fatal(err)
		}
		if m, err := re.FullMatch(strings.Clone(text)); m == nil {
			t.Fatalf("%q does not match itself: %v", text, err)
		}
	})
}
