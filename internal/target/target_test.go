package target

import (
	"strings"
	"testing"

	"natron/internal/value"
)

func web1() Minion {
	return Minion{ID: "web1", Pillar: value.DictOf("token", "secret"), Grains: value.DictOf("os", "Debian", "ipv4", value.ListOf("10.1.2.3"),
		"roles", value.ListOf("http", value.DictOf("cache", "hot")), "ports", value.DictOf("tcp:80", "http"), "mac", "aa:bb")}
}

func groups() *value.Dict {
	return value.DictOf("web", "web* and G@os:Debian", "both", value.ListOf("N@web", "or", "db1"), "pair", value.ListOf("web1", "db1"), "loop", "N@loop")
}

func TestCompound(t *testing.T) {
	for expression, want := range map[string]bool{
		"web*": true, "G@os:deb*": true, "G@os:Ubuntu": false, "G@roles:cache:hot": true, "G@mac:aa:bb": true, "G|@ports|tcp:80|http": true,
		"G@ports:*": true, `P@os:DEB\w+`: true, "I@token:s*": true, "S@10.1.0.0/16": true, "S@10.1.2.4": false, "E@web": true, "E@eb": false,
		"L@db1,web1": true, "N@both": true, "N@pair": true, "not web1": false, "web* not db*": true, "db1 and db1 or web1": true,
		"db1 and ( db1 or web1 )": false,
	} {
		if matcher, err := Parse("compound", expression, groups()); err != nil || matcher.Matches(web1()) != want {
			t.Errorf("%q: want %v; %v", expression, want, err)
		}
	}
	if matcher, _ := Parse(ExactPillar("compound"), "I@token:s* or J@token:s.*", nil); matcher.Matches(web1()) {
		t.Error("an exact match let a pillar be guessed")
	}
}

func TestFaultsAreErrors(t *testing.T) {
	for _, expression := range []string{"", "a and", "( a", "a )", "a b", "or a", "N@none", "N@loop", "E@(", "S@nowhere", "R@%x", strings.Repeat("not ", 200) + "a"} {
		if _, err := Parse("compound", expression, groups()); err == nil {
			t.Errorf("%.20q was accepted", expression)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("( web* or G@roles:*:hot ) and not N@both")
	f.Fuzz(func(t *testing.T, expression string) {
		matcher, err := Parse("compound", expression, groups())
		opposite, fault := Parse("compound", "not ( "+expression+" )", groups())
		if err == nil && fault == nil && matcher.Matches(web1()) == opposite.Matches(web1()) {
			t.Errorf("%q agrees with its opposite", expression)
		}
	})
}
