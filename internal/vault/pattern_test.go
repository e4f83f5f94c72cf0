package vault

import (
	"slices"
	"strings"
	"testing"

	"natron/internal/value"
)

func TestExpand(t *testing.T) {
	names := value.DictOf("minion", "web1", "pillar", value.DictOf("roles", value.ListOf("a", "b"), "site", value.DictOf("name", "eu/1")))
	for pattern, want := range map[string][]string{
		"plain":                    {"plain"},
		"{pillar[roles]}/{minion}": {"a/web1", "b/web1"},
		"x/{pillar[site][name]}":   {"x/eu/1"},
		"{minion}/{pillar[none]}":  nil,
	} {
		if got, err := Expand(pattern, names); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v", pattern, got, err)
		}
	}
	for _, pattern := range []string{"{minion", "{minon}", strings.Repeat("{pillar[roles]}", 40)} {
		if got, err := Expand(pattern, names); err == nil {
			t.Errorf("%s gave %q", pattern, got)
		}
	}
}

func FuzzAGrainStaysOnePart(f *testing.F) {
	for _, seed := range []string{"web", "../db", "a,root", "{minion}", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, grain string) {
		got, _ := Expand("roles/{grains[role]}", value.DictOf("minion", "web1", "grains", value.DictOf("role", grain)))
		for _, name := range got {
			if name != "roles/"+grain || strings.Count(name, "/") != 1 || strings.Contains(name, ",") {
				t.Fatalf("%q gave %q", grain, name)
			}
		}
	})
}
