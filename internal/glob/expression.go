package glob

import "natron/internal/pyre"

// MatchExpression reports whether text is, or wholly matches, a pattern that may be a glob or a regular
// expression. Salt's lists of ids, grains and environments take all three.
func MatchExpression(pattern, text string) bool {
	if pattern == text || Match(pattern, text) {
		return true
	}
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := compiled.FullMatch(text) // a pattern that runs out of time matches nothing
	return match != nil
}
