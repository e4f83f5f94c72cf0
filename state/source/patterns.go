package source

import (
	"strings"

	"natron/internal/glob"
	"natron/internal/pyre"
	"natron/internal/value"
)

// Patterns are globs, or regular expressions after E@.
type Patterns []func(path string) bool

// UnmarshalArg implements args.Unmarshaler.
func (p *Patterns) UnmarshalArg(v value.Value) error {
	for _, pattern := range value.Strings(v) {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			if pattern != "" {
				*p = append(*p, func(path string) bool { return glob.Match(pattern, path) })
			}
			continue
		}
		re, err := pyre.Compile(expression, 0)
		if err != nil {
			return err
		}
		*p = append(*p, func(path string) bool {
			match, err := re.Search(path)
			return match != nil || err != nil // in doubt, a file is kept
		})
	}
	return nil
}

// Match reports whether any of the patterns matches.
func (p Patterns) Match(path string) bool {
	for _, matches := range p {
		if matches(path) {
			return true
		}
	}
	return false
}

// Filter holds the arguments that pick some of a served folder's paths.
type Filter struct {
	IncludePat Patterns `arg:"include_pat" doc:"Globs, or regular expressions after E@, of the only paths to take."`
	ExcludePat Patterns `arg:"exclude_pat" doc:"Globs, or regular expressions after E@, of paths to leave alone."`
}

// Takes reports whether a path is picked.
func (f Filter) Takes(path string) bool {
	return (len(f.IncludePat) == 0 || f.IncludePat.Match(path)) && !f.ExcludePat.Match(path)
}
