package textedit

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRowsWithAgreesWithRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := &File{Text: rapid.StringMatching("\uFEFF?[ab\r\n]*").Draw(t, "text")}
		part := rapid.StringMatching("[ab]{0,2}").Draw(t, "part")
		want := slices.DeleteFunc(file.Rows(), func(row string) bool { return !strings.Contains(row, part) })
		if got := file.RowsWith(part); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
