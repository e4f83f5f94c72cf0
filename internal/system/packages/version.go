package packages

import (
	"cmp"
	"slices"
	"strings"

	"natron/internal/glob"
)

// Compare orders two versions as the package manager does.
func (m *Manager) Compare(a, b string) int { return m.backend.compare(a, b) }

// Matching says how a wanted version is read.
type Matching struct {
	IgnoreEpoch  *bool // nil: if the wanted version has no epoch
	AllowUpdates bool  // a lone version is also met by a newer one
}

// Satisfies reports whether one of the versions meets all the comparisons of a constraint.
func (m *Manager) Satisfies(versions []string, constraint string, how Matching) bool {
	conditions := strings.Split(constraint, ",")
	how.AllowUpdates = how.AllowUpdates && len(conditions) == 1
	return slices.ContainsFunc(versions, func(version string) bool {
		return constraint == "" || !slices.ContainsFunc(conditions, func(condition string) bool {
			return !m.meets(version, strings.TrimSpace(condition), how)
		})
	})
}

func (m *Manager) meets(version, condition string, how Matching) bool {
	wanted := strings.TrimLeft(condition, "<>=! ")
	operator := cmp.Or(strings.TrimSpace(strings.TrimSuffix(condition, wanted)), "=")
	if how.IgnoreEpoch == nil && !strings.Contains(wanted, ":") || how.IgnoreEpoch != nil && *how.IgnoreEpoch {
		version, wanted = WithoutEpoch(version), WithoutEpoch(wanted)
	}
	order := m.Compare(version, wanted)
	if glob.Match(wanted, version) {
		order = 0
	}
	switch {
	case operator == "!=":
		return order != 0
	case order == 0:
		return strings.Contains(operator, "=")
	case order < 0:
		return strings.Contains(operator, "<")
	}
	return strings.Contains(operator, ">") || how.AllowUpdates && operator[0] == '='
}

// WithoutEpoch returns a version without its leading "N:".
func WithoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

func splitVersion(version string) (epoch, upstream, revision string) {
	upstream = WithoutEpoch(version)
	epoch = strings.TrimSuffix(strings.TrimSuffix(version, upstream), ":")
	if dash := strings.LastIndexByte(upstream, '-'); dash >= 0 {
		return epoch, upstream[:dash], upstream[dash+1:]
	}
	return epoch, upstream, ""
}

func (apt) compare(a, b string) int {
	epochA, upstreamA, revisionA := splitVersion(a)
	epochB, upstreamB, revisionB := splitVersion(b)
	return cmp.Or(compareNumbers(epochA, epochB), compareDebian(upstreamA, upstreamB), compareDebian(revisionA, revisionB))
}

// compareDebian follows deb-version(7): runs of text and of digits are compared in turn.
func compareDebian(a, b string) int {
	for a != "" || b != "" {
		for a != "" && !isDigit(a[0]) || b != "" && !isDigit(b[0]) {
			if order := cmp.Compare(debianWeight(a), debianWeight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		numberA, numberB := leading(a, isDigit), leading(b, isDigit)
		if order := compareNumbers(numberA, numberB); order != 0 {
			return order
		}
		a, b = a[len(numberA):], b[len(numberB):]
	}
	return 0
}

func debianWeight(text string) int {
	switch {
	case text == "" || isDigit(text[0]):
		return 0
	case text[0] == '~':
		return -1
	case isLetter(text[0]):
		return int(text[0])
	}
	return int(text[0]) + 256
}

// compare leaves out the releases unless both versions have one, so that 1.2 is met by 1.2-3.el9.
func (dnf) compare(a, b string) int {
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	if releaseA == "" || releaseB == "" {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareNumbers(epochA, epochB), compareRPM(upstreamA, upstreamB), compareRPM(releaseA, releaseB))
}

// compareRPM follows rpm-version(7).
func compareRPM(a, b string) int {
	isSeparator := func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' }
	for {
		a, b = a[len(leading(a, isSeparator)):], b[len(leading(b, isSeparator)):]
		rankA, segmentA := rpmSegment(a)
		rankB, segmentB := rpmSegment(b)
		if rankA != rankB || a == "" {
			return cmp.Compare(rankA, rankB)
		}
		order := strings.Compare(segmentA, segmentB)
		if isDigit(a[0]) {
			order = compareNumbers(segmentA, segmentB)
		}
		if order != 0 {
			return order
		}
		a, b = a[len(segmentA):], b[len(segmentB):]
	}
}

func rpmSegment(text string) (rank int, segment string) {
	switch {
	case text == "":
		return 1, ""
	case text[0] == '~':
		return 0, "~"
	case text[0] == '^':
		return 2, "^"
	case isLetter(text[0]):
		return 3, leading(text, isLetter)
	}
	return 4, leading(text, isDigit)
}

func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func leading(text string, belongs func(byte) bool) string {
	end := 0
	for end < len(text) && belongs(text[end]) {
		end++
	}
	return text[:end]
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
