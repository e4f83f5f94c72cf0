// Package diff prints unified diffs as Python's difflib does.
package diff

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
)

const contextLines = 3

// exactLines bounds the lines that difflib's matcher is given at once, as its time is quadratic.
const exactLines = 6000

// edit replaces a[i1:i2] with b[j1:j2].
type edit struct{ i1, i2, j1, j2 int }

// Unified returns the diff of two texts, without file names. It is "" if they are equal.
func Unified(before, after string) string { return Named("", "", before, after) }

// Named is Unified with a name for each side.
func Named(from, to, before, after string) string {
	if before == after {
		return ""
	}
	return format(from, to, Lines(before), Lines(after))
}

// OfLines is Unified for texts that are already cut up. Each line brings its own ending.
func OfLines(a, b []string) string { return format("", "", a, b) }

// Lines cuts text after each newline.
func Lines(text string) []string {
	lines := strings.SplitAfter(text, "\n")
	if lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}

func format(from, to string, a, b []string) string {
	var edits []edit
	if len(a)+len(b) <= exactLines {
		edits = matchExactly(a, b)
	} else {
		edits = matchLarge(a, b)
	}
	if len(edits) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("--- " + from + "\n+++ " + to + "\n")
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].i1-edits[n-1].i2 <= 2*contextLines {
			n++
		}
		writeHunk(&out, a, b, edits[:n])
		edits = edits[n:]
	}
	return out.String()
}

func matchExactly(a, b []string) (edits []edit) {
	for _, op := range difflib.NewMatcher(a, b).GetOpCodes() {
		if op.Tag != 'e' {
			edits = append(edits, edit{op.I1, op.I2, op.J1, op.J2})
		}
	}
	return edits
}

// matchLarge takes linear time: it skips what is equal, and after a difference goes on from the
// nearest lines that are equal again.
func matchLarge(a, b []string) (edits []edit) {
	for i, j := 0, 0; i < len(a) || j < len(b); {
		if i < len(a) && j < len(b) && a[i] == b[j] {
			i, j = i+1, j+1
			continue
		}
		skipA, skipB := nearestMatch(a[i:], b[j:])
		edits = append(edits, edit{i, i + skipA, j, j + skipB})
		i, j = i+skipA, j+skipB
	}
	return edits
}

func nearestMatch(a, b []string) (i, j int) {
	seenA, seenB := map[string]int{}, map[string]int{}
	for n := range max(len(a), len(b)) {
		if n < len(a) && n < len(b) && a[n] == b[n] {
			return n, n
		}
		if n < len(a) {
			if j, ok := seenB[a[n]]; ok {
				return n, j
			}
			seenA[a[n]] = n
		}
		if n < len(b) {
			if i, ok := seenA[b[n]]; ok {
				return i, n
			}
			seenB[b[n]] = n
		}
	}
	return len(a), len(b)
}

func writeHunk(out *strings.Builder, a, b []string, edits []edit) {
	first, last := edits[0], edits[len(edits)-1]
	lead, trail := min(contextLines, first.i1), min(contextLines, len(a)-last.i2)
	out.WriteString("@@ -" + span(first.i1-lead, last.i2+trail) + " +" + span(first.j1-lead, last.j2+trail) + " @@\n")
	next := first.i1 - lead
	for _, e := range edits {
		writeLines(out, ' ', a[next:e.i1])
		writeLines(out, '-', a[e.i1:e.i2])
		writeLines(out, '+', b[e.j1:e.j2])
		next = e.i2
	}
	writeLines(out, ' ', a[next:next+trail])
}

func span(start, stop int) string {
	switch stop - start {
	case 0:
		return strconv.Itoa(start) + ",0"
	case 1:
		return strconv.Itoa(stop)
	}
	return strconv.Itoa(start+1) + "," + strconv.Itoa(stop-start)
}

// writeLines shows a line that is not UTF-8 as Latin-1, as Salt does.
func writeLines(out *strings.Builder, mark byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(mark)
		if utf8.ValidString(line) {
			out.WriteString(line)
			continue
		}
		for _, c := range []byte(line) {
			out.WriteRune(rune(c))
		}
	}
}

// IsText guesses from its start whether content is text.
func IsText(content string) bool {
	head := content[:min(len(content), 512)]
	if strings.Contains(head, "\x00") {
		return false
	}
	for cut := 0; cut < utf8.UTFMax && (cut == 0 || len(head) < len(content)); cut++ {
		if utf8.ValidString(head[:len(head)-cut]) { // the head may end inside a character
			return true
		}
	}
	odd := 0
	for _, c := range []byte(head) {
		if (c < ' ' || c > '~') && strings.IndexByte("\n\r\t\f\b", c) < 0 {
			odd++
		}
	}
	return odd*10 <= len(head)*3
}

// Binary returns what stands in for a diff if either content is binary, or else "".
func Binary(before, after string) string {
	switch wasText, isText := IsText(before), IsText(after); {
	case wasText && isText:
		return ""
	case wasText:
		return "Replace text file with binary file"
	case isText:
		return "Replace binary file with text file"
	}
	return "Replace binary file"
}
