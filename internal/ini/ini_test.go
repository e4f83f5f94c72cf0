package ini

import (
	"testing"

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
