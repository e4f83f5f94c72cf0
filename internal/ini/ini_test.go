package ini

import (
	"testing"

	"pgregory.net/rapid"

	"natron/internal/value"
)

func FuzzWritingKeepsASetOption(f *testing.F) {
	f.Add("\uFEFFtop=1\r\n[s]\r\n#k=old\r\na = b\r\n  more\r\n")
	f.Add("[s]\nk=1\n[t]\n[s]\nk=2\nflag\n")
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse(text, "=")
		file.Update(value.DictOf("added", value.DictOf("k", "new")))
		if got := Parse(file.String(), "=").Section("added").Get("k"); got != "new" {
			t.Errorf("%q reads back as %v", file.String(), got)
		}
	})
}

func TestManyOptionsAtOnceGiveWhatOneAtATimeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "[s]\n" + rapid.StringMatching(`(#?[a-z] = 0\n)*`).Draw(t, "text")
		together := Parse(text, "=")
		for i, key := range rapid.SliceOfN(rapid.StringMatching("[a-z]"), 30, 60).Draw(t, "keys") {
			apart := Parse(text, "=")
			for _, file := range []*File{together, apart} {
				file.Update(value.DictOf("s", value.DictOf(key, i)))
			}
			text = apart.String()
		}
		if together.String() != text {
			t.Fatalf("got %q, want %q", together, text)
		}
	})
}
