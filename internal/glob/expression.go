package glob

import "natron/internal/pyre"

// MatchExpression reports whether text is, or wholly matches, a pattern that may be a glob or a regular
// expression. Salt's lists of ids, grains and environments take all three.
func MatchExpression(pattern, text string) bool {
	return pattern == text || Match(pattern, text) || pyre.Matches(pattern, text)
}
