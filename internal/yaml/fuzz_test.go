package yaml

import (
	"math/rand/v2"
	"strings"
	"testing"

	"natron/internal/value"
)

// agree fails if the quick reader accepts a text that the full parser reads otherwise.
func agree(t *testing.T, text string) (accepted bool) {
	want, err := loadFully([]byte(text))
	got, accepted := loadQuickly(text)
	if accepted && (err != nil || value.Repr(got) != value.Repr(want)) {
		t.Fatalf("%q is read quickly as %s, and fully as %s, %v", text, value.Repr(got), value.Repr(want), err)
	}
	return accepted
}

var ordinary = []string{
	"---\n# note\nid:\n  file.managed:\n    - name: /a b # why\n    - mode: 0644\n\n    - require:\n      - pkg: x\n",
	"a:\n- 1\n- - x\n  - y\n- k: v\n  l:\n-\nb: 'it''s'\n\"c d\": \"\\u00e9\\n\"\n",
	"a: |\n  one\n\n   two\n  # three\n\nb: |-\n    x\nc:\n  - |\n    y\n",
	"a: {\"x\": [1, 2.5, null], y: {}, 'z':[]}\nb: [c d, é]\nurl: http://x/?a=b#c",
}

func TestOrdinaryTextIsReadQuickly(t *testing.T) {
	for _, text := range ordinary {
		if !agree(t, text) {
			t.Errorf("%q was left to the full parser", text)
		}
	}
}

func TestReadersAgree(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n ", "\n  ", "\n  ", "\n    ", " ", "- ", "- ", "-", ": ", ": ", ":", ":\n", "a", "b", "c", "1", "no", "é",
		" #", "#", "'", "'x'", `"`, `"y"`, `\n`, "[", "]", "{", "}", ", ", "|\n", "|-\n", "---", "...", "?", "<<", "*", "~",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60_000 {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		agree(t, text.String())
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range append(ordinary, "a: &x [1, 0x1f, 1:30, !!binary aGk=]\nb: {<<: {c: *x}}\n") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if agree(t, text) {
			checkRoundTrip(t, text)
		}
	})
}

func checkRoundTrip(t *testing.T, text string) {
	want, _ := Load([]byte(text))
	for _, flow := range []Flow{FlowNever, FlowAlways} {
		dumped, err := Dump(want, DumpOptions{Flow: flow, Width: 20})
		got, loadErr := Load([]byte(dumped))
		if err != nil || loadErr != nil || value.Repr(got) != value.Repr(want) {
			t.Fatalf("%s is dumped as %q, which reads as %s: %v, %v", value.Repr(want), dumped, value.Repr(got), err, loadErr)
		}
	}
}
