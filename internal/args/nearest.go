package args

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate that word is most likely a slip for, or "".
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	best, bestDistance := "", 2
	if len(word) >= 10 {
		bestDistance = 3
	}
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= bestDistance {
			continue
		}
		if d := editDistance(word, strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// UnknownError says that a keyword is not an argument, and names the likely one.
func UnknownError(name string, candidates []string) error {
	if likely := Nearest(name, candidates); likely != "" {
		return fmt.Errorf("unknown argument '%s'; did you mean '%s'?", name, likely)
	}
	return fmt.Errorf("unknown argument '%s'", name)
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
