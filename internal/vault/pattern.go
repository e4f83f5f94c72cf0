package vault

import (
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
)

// maxExpansions bounds what lists in grains, which a minion chooses, can make of a pattern.
const maxExpansions = 1000

// Expand fills in the fields of a path or a policy, such as {minion} and {pillar[roles]}. A list gives
// a result for each item, and a key that is missing gives none.
func Expand(pattern string, names *value.Dict) ([]string, error) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}, nil
	}
	field, after, closed := strings.Cut(rest, "}")
	keys := strings.Split(strings.ReplaceAll(field, "]", ""), "[")
	if !closed || !names.Has(keys[0]) {
		return nil, fmt.Errorf("the Vault pattern has the unknown field {%s}", field)
	}
	tails, err := Expand(after, names)
	var expanded []string
	for _, item := range itemsAt(names, keys) {
		if keys[0] != "pillar" && strings.ContainsAny(item, "/,") {
			return nil, fmt.Errorf("{%s} is %.80q, which would name another path or policy", field, item)
		}
		for _, tail := range tails {
			expanded = append(expanded, before+item+tail)
		}
		if len(expanded) > maxExpansions {
			return nil, fmt.Errorf("{%s} gives more than %d names", field, maxExpansions)
		}
	}
	return expanded, err
}

func itemsAt(at value.Value, keys []string) []string {
	for _, key := range keys {
		at, _ = value.Step(at, key)
	}
	if d, ok := at.(*value.Dict); ok {
		at = value.ListOf(d.Keys()...)
	}
	return slices.DeleteFunc(value.Strings(at), func(item string) bool { return item == "" })
}
