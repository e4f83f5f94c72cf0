// Package target decides which minions an expression selects. Commands and top files share it.
package target

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/value"
)

// Minion is what an expression can look at.
type Minion struct {
	ID     string
	Grains *value.Dict
	Pillar *value.Dict
}

// Matcher is a parsed expression. It is safe for concurrent use.
type Matcher struct {
	// UsesGrains and UsesPillar say which of a Minion's data Matches reads.
	UsesGrains, UsesPillar bool
	// Listed holds the ids of an expression that is a plain list.
	Listed []string

	matches predicate
	keys    []string // of the grains and pillar, at the top; "*" for any
}

type predicate func(Minion) bool

// Matches reports whether the expression selects the minion.
func (m *Matcher) Matches(minion Minion) bool { return m.matches(minion) }

// Reads reports whether Matches may look at a top-level key of the grains or the pillar.
func (m *Matcher) Reads(key string) bool {
	return slices.ContainsFunc(m.keys, func(read string) bool { return read == key || read == "*" })
}

// MaxLength bounds an expression, with its nodegroups expanded.
const MaxLength = 4 << 20

// Parse reads an expression of one of Salt's kinds: glob, list, pcre, grain, grain_pcre, pillar,
// pillar_pcre, pillar_exact, ipcidr, nodegroup, compound or compound_pillar_exact.
func Parse(kind, expression string, nodegroups *value.Dict) (*Matcher, error) {
	return ParseDelimited(kind, expression, ":", nodegroups)
}

// ParseDelimited is Parse with another delimiter between the keys of grains and pillar.
func ParseDelimited(kind, expression, delimiter string, nodegroups *value.Dict) (*Matcher, error) {
	p := parser{matcher: &Matcher{}, nodegroups: nodegroups}
	matches, err := p.parse(cmp.Or(kind, "glob"), expression, cmp.Or(delimiter, ":"))
	if err != nil {
		return nil, fmt.Errorf("invalid target %.200s: %w", value.Repr(expression), err)
	}
	if kind == "list" {
		p.matcher.Listed = splitList(expression)
	}
	p.matcher.matches = matches
	return p.matcher, nil
}

type parser struct {
	matcher     *Matcher
	nodegroups  *value.Dict
	expanding   []string // the nodegroups being read
	length      int
	depth       int
	exactPillar bool
}

func (p *parser) parse(kind, expression, delimiter string) (predicate, error) {
	if p.length += len(expression); p.length > MaxLength {
		return nil, fmt.Errorf("it is longer than %d MiB", MaxLength>>20)
	}
	switch kind {
	case "glob":
		return func(m Minion) bool { return glob.Match(expression, m.ID) }, nil
	case "list":
		ids := value.SetOf(value.ListFrom(splitList(expression)).Items...)
		return func(m Minion) bool { return ids.Has(m.ID) }, nil
	case "pcre":
		matches, err := regexMatcher(expression)
		return func(m Minion) bool { return matches(m.ID) }, err
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		return p.data(kind, expression, delimiter)
	case "ipcidr":
		p.matcher.UsesGrains, p.matcher.keys = true, append(p.matcher.keys, "ipv4", "ipv6")
		return subnet(expression)
	case "nodegroup":
		return p.nodegroup(expression)
	case "compound", "compound_pillar_exact":
		p.exactPillar = kind != "compound"
		return p.compound(strings.Fields(expression))
	}
	return nil, fmt.Errorf("'%s' is not a kind of target", kind)
}

func splitList(expression string) []string {
	var ids []string
	for id := range strings.SplitSeq(expression, ",") {
		if id = strings.TrimSpace(id); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func subnet(expression string) (predicate, error) {
	network, err := netip.ParsePrefix(expression)
	if err != nil {
		address, err := netip.ParseAddr(expression)
		if err != nil {
			return nil, fmt.Errorf("'%s' is not an IP address or a subnet", expression)
		}
		network = netip.PrefixFrom(address, address.BitLen())
	}
	grain := "ipv6"
	if network.Addr().Is4() {
		grain = "ipv4"
	}
	return func(m Minion) bool {
		for _, text := range value.Strings(m.Grains.Get(grain)) {
			if address, err := netip.ParseAddr(text); err == nil && network.Contains(address) {
				return true
			}
		}
		return false
	}, nil
}

// ExactPillar returns the kind that is like kind, but matches pillar only exactly.
func ExactPillar(kind string) string {
	switch kind {
	case "pillar", "pillar_pcre":
		return "pillar_exact"
	case "compound":
		return "compound_pillar_exact"
	}
	return kind
}

// Expression returns the text of a target that a template gives as text or as a list.
func Expression(kind string, given value.Value) string {
	if kind == "list" {
		return strings.Join(value.Strings(given), ",")
	}
	return strings.Join(value.Strings(given), " ")
}
