// Package glob matches names as Python's fnmatch does: * and ? also match a slash, there is no
// escape character, and a bracket that is never closed stands for itself.
package glob

import (
	"strings"
	"unicode/utf8"
)

// IsPattern reports whether text can match anything but itself.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

// Match reports whether pattern matches the whole of name. It takes at most the product of their lengths.
func Match(pattern, name string) bool {
	var afterStar, retryFrom string
	starred := false
	for name != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, afterStar, retryFrom, starred = rest, rest, name, true
			continue
		}
		r, size := utf8.DecodeRuneInString(name)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, name = rest, name[size:]
			continue
		}
		if !starred {
			return false
		}
		_, size = utf8.DecodeRuneInString(retryFrom)
		retryFrom = retryFrom[size:]
		pattern, name = afterStar, retryFrom
	}
	return strings.Trim(pattern, "*") == ""
}

// matchOne matches r against the first element of pattern, and returns the other elements.
func matchOne(pattern string, r rune) (string, bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	if first == '[' {
		class, negated := strings.CutPrefix(pattern[1:], "!")
		if end := strings.IndexByte(class[min(1, len(class)):], ']'); end >= 0 {
			return class[end+2:], inClass([]rune(class[:end+1]), r) != negated
		}
	}
	return pattern[size:], size > 0 && (first == '?' || first == r)
}

func inClass(class []rune, r rune) bool {
	for i := 0; i < len(class); i++ {
		low, high := class[i], class[i]
		if i+2 < len(class) && class[i+1] == '-' {
			high = class[i+2]
			i += 2
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
