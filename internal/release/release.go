// Package release compares the version numbers of Python, Ruby and Node packages.
package release

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// parts cuts a version into runs of digits and runs of letters, without its build label.
func parts(version string) (found []string) {
	version, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(version), "v"), "+")
	for version != "" {
		kind := unicode.IsLetter
		if version[0] >= '0' && version[0] <= '9' {
			kind = unicode.IsDigit
		}
		rest := strings.TrimLeftFunc(version, kind)
		if rest == version {
			version = version[1:]
			continue
		}
		found, version = append(found, version[:len(version)-len(rest)]), rest
	}
	return found
}

// split returns the leading numbers of a version, and what follows them.
func split(version string) (numbers, suffix []string) {
	all := parts(version)
	if i := slices.IndexFunc(all, func(part string) bool { return part[0] > '9' }); i >= 0 {
		return all[:i], all[i:]
	}
	return all, nil
}

// stage orders what follows the numbers: development, pre-release, nothing, post-release.
func stage(suffix []string) int {
	switch {
	case len(suffix) == 0:
		return 2
	case suffix[0] == "dev":
		return 0
	case suffix[0] == "post":
		return 3
	}
	return 1
}

func comparePart(a, b string) int {
	if a[0] > '9' || b[0] > '9' {
		return cmp.Compare(a, b)
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func padded(numbers []string, length int) []string {
	return slices.Concat(numbers, slices.Repeat([]string{"0"}, max(0, length-len(numbers))))[:length]
}

// Compare orders two versions. 1.0 equals 1.0.0, and follows 1.0rc1.
func Compare(a, b string) int {
	numbersA, suffixA := split(a)
	numbersB, suffixB := split(b)
	length := max(len(numbersA), len(numbersB))
	return cmp.Or(slices.CompareFunc(padded(numbersA, length), padded(numbersB, length), comparePart),
		cmp.Compare(stage(suffixA), stage(suffixB)), slices.CompareFunc(suffixA, suffixB, comparePart))
}

// sharesPrefix reports whether a version starts with some numbers.
func sharesPrefix(version string, prefix []string) bool {
	numbers, _ := split(version)
	return slices.CompareFunc(padded(numbers, len(prefix)), prefix, comparePart) == 0
}

// Satisfies reports whether a version meets requirements with commas between them, such as
// ">= 1.2, != 1.3.*" or "~> 2.1". A bare version asks for exactly that, and "" for any.
func Satisfies(version, requirements string) bool {
	for requirement := range strings.SplitSeq(requirements, ",") {
		requirement = strings.TrimSpace(requirement)
		wanted := strings.TrimLeft(requirement, "<>=!~^")
		if requirement != "" && !meets(version, requirement[:len(requirement)-len(wanted)], strings.TrimSpace(wanted)) {
			return false
		}
	}
	return true
}

func meets(version, operator, wanted string) bool {
	order := Compare(version, wanted)
	numbers, _ := split(wanted)
	wild := strings.HasSuffix(wanted, "*") || strings.HasSuffix(wanted, ".x")
	if len(numbers) == 0 {
		return wanted == "*"
	}
	switch operator {
	case "", "=", "==", "===", "!=":
		return (order == 0 || wild && sharesPrefix(version, numbers)) != (operator == "!=")
	case "<", "<=", ">", ">=":
		return order == 0 && len(operator) == 2 || order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>'
	case "~=", "~>":
		return order >= 0 && sharesPrefix(version, numbers[:max(1, len(numbers)-1)])
	case "~":
		return order >= 0 && sharesPrefix(version, numbers[:min(2, len(numbers))])
	case "^":
		fixed := slices.IndexFunc(numbers, func(number string) bool { return number != "0" })
		return order >= 0 && sharesPrefix(version, numbers[:cmp.Or(fixed+1, len(numbers))])
	}
	return false
}
