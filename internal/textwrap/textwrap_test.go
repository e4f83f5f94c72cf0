package textwrap

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestLinesFitAndLoseOnlySpaces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[abé -]{0,60}`).Draw(t, "text")
		w := Wrapper{Width: rapid.IntRange(1, 12).Draw(t, "width"), BreakLongWords: true, BreakOnHyphens: rapid.Bool().Draw(t, "hyphens")}
		lines := w.Wrap(text)
		tooLong := slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > w.Width })
		if tooLong || strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("it gave %q", lines)
		}
	})
}
