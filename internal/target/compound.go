package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
)

const maxDepth = 100

// words is what is left of a compound expression.
type words []string

func (w *words) take(word string) bool {
	if len(*w) == 0 || (*w)[0] != word {
		return false
	}
	*w = (*w)[1:]
	return true
}

func (p *parser) compound(rest words) (predicate, error) {
	matches, err := p.either(&rest)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("expected 'and' or 'or' before '%s'", rest[0])
	}
	return matches, err
}

func (p *parser) either(rest *words) (predicate, error) {
	var choices []predicate
	for more := true; more; more = rest.take("or") {
		choice, err := p.both(rest)
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return func(m Minion) bool {
		return slices.ContainsFunc(choices, func(choice predicate) bool { return choice(m) })
	}, nil
}

// both reads terms joined by "and". Salt also takes "a not b" for "a and not b".
func (p *parser) both(rest *words) (predicate, error) {
	var terms []predicate
	for more := true; more; more = rest.take("and") || len(*rest) > 0 && (*rest)[0] == "not" {
		term, err := p.term(rest)
		if err != nil {
			return nil, err
		}
		terms = append(terms, term)
	}
	return func(m Minion) bool {
		return !slices.ContainsFunc(terms, func(term predicate) bool { return !term(m) })
	}, nil
}

func (p *parser) term(rest *words) (predicate, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	switch {
	case len(*rest) == 0:
		return nil, errors.New("it ends where a match is expected")
	case rest.take("not"):
		inner, err := p.term(rest)
		return func(m Minion) bool { return !inner(m) }, err
	case rest.take("("):
		inner, err := p.either(rest)
		if err == nil && !rest.take(")") {
			err = errors.New("a '(' has no ')'; parentheses need spaces around them")
		}
		return inner, err
	}
	word := (*rest)[0]
	*rest = (*rest)[1:]
	if word == "and" || word == "or" || word == ")" {
		return nil, fmt.Errorf("'%s' stands where a match is expected", word)
	}
	return p.word(word)
}

func (p *parser) word(word string) (predicate, error) {
	prefix, pattern, delimiter := splitPrefix(word)
	switch prefix {
	case 0:
		return p.parse("glob", word, "")
	case 'R':
		return nil, errors.New("range targets (R@) are not supported")
	}
	kinds := [...]string{"grain", "grain_pcre", "pillar", "pillar_pcre", "list", "nodegroup", "ipcidr", "pcre"}
	return p.parse(kinds[strings.IndexByte(prefixes, prefix)], pattern, delimiter)
}

// The first four may be followed by a delimiter, as in G;@a;b.
const prefixes = "GPIJLNSER"

func splitPrefix(word string) (prefix byte, pattern, delimiter string) {
	switch {
	case len(word) > 2 && word[1] == '@' && strings.Contains(prefixes, word[:1]):
		return word[0], word[2:], ":"
	case len(word) > 3 && word[2] == '@' && strings.Contains(prefixes[:4], word[:1]):
		return word[0], word[3:], word[1:2]
	}
	return 0, word, ""
}

func (p *parser) nodegroup(name string) (predicate, error) {
	definition, ok := p.nodegroups.Find(name)
	if !ok {
		return nil, fmt.Errorf("there is no nodegroup '%s'", name)
	}
	if slices.Contains(p.expanding, name) {
		return nil, fmt.Errorf("nodegroup '%s' includes itself", name)
	}
	p.expanding = append(p.expanding, name)
	defer func() { p.expanding = p.expanding[:len(p.expanding)-1] }()

	parts := value.Strings(definition)
	if text, isText := definition.(string); isText {
		parts = strings.Fields(text)
	}
	switch {
	case slices.ContainsFunc(parts, isCompoundWord):
		return p.compound(parts)
	case strings.ContainsAny(strings.Join(parts, ""), `([{\?}])`):
		return p.parse("pcre", strings.Join(parts, ","), "")
	}
	return p.parse("list", strings.Join(parts, ","), "")
}

func isCompoundWord(word string) bool {
	prefix, _, _ := splitPrefix(word)
	return prefix != 0 || strings.Contains(word, "*") || slices.Contains([]string{"and", "or", "not", "(", ")"}, word)
}
