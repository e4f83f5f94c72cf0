package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"natron/internal/target"
	"natron/internal/value"
	"natron/master/keys"
	"natron/state/pillar"
)

// Target is an expression that selects minions.
type Target struct {
	Expression string
	Kind       string // glob by default
	Delimiter  string
}

// TargetOf reads Salt's tgt and tgt_type, where a list of ids may be a real list.
func TargetOf(expression value.Value, kind string) Target {
	separator := ","
	if _, isList := value.Items(expression); isList && strings.HasPrefix(kind, "compound") {
		separator = " "
	} else if isList && cmp.Or(kind, "glob") == "glob" {
		kind = "list"
	}
	return Target{Expression: strings.Join(value.Strings(expression), separator), Kind: kind}
}

// Match returns the sorted accepted minions that a target selects, and the listed ids that are not accepted.
func (t *Term) Match(ctx context.Context, to Target) (matched, unknown []string, err error) {
	matcher, err := target.ParseDelimited(to.Kind, to.Expression, to.Delimiter, t.Config.Dict("nodegroups"))
	if err != nil {
		return nil, nil, err
	}
	var accepted []string
	if matcher.Listed == nil {
		accepted = t.Keys.IDs(keys.Accepted)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(matcher.Listed))) {
		if t.Keys.HasAccepted(id) {
			accepted = append(accepted, id)
		} else {
			unknown = append(unknown, id)
		}
	}
	var pillars []value.Encoded
	if matcher.UsesPillar {
		if pillars, err = t.pillarsOf(ctx, accepted); err != nil {
			return nil, nil, err
		}
	}
	for i, id := range accepted {
		minion := target.Minion{ID: id}
		if matcher.UsesGrains {
			minion.Grains = t.Fleet.SomeGrains(id, matcher.Reads)
		}
		if matcher.UsesPillar {
			minion.Pillar, _ = pillars[i].Pick(matcher.Reads) // the master encoded it
		}
		if matcher.Matches(minion) {
			matched = append(matched, id)
		}
	}
	return matched, unknown, nil
}

// pillarsOf fails if one pillar does, as a guess would let "not I@role:db" hit a database.
func (t *Term) pillarsOf(ctx context.Context, ids []string) ([]value.Encoded, error) {
	pillars := make([]value.Encoded, len(ids))
	compiling, ctx := errgroup.WithContext(ctx)
	compiling.SetLimit(cap(t.rendering))
	for i, id := range ids {
		if pillars[i] = t.Fleet.Pillar(id); pillars[i] == nil && ctx.Err() == nil {
			compiling.Go(func() (err error) {
				if pillars[i], err = t.targetPillar(ctx, id); err != nil {
					err = fmt.Errorf("the target depends on the pillar of %s, which does not compile: %w", id, err)
				}
				return err
			})
		}
	}
	interrupted := context.Cause(ctx)
	return pillars, cmp.Or(compiling.Wait(), interrupted)
}

// MatchForMinion is Match for a target that a minion chose. Pillar matches only exactly, or the minion
// could guess others' secrets letter by letter, and an error quotes no pillar.
func (t *Term) MatchForMinion(ctx context.Context, to Target) ([]string, error) {
	to.Kind = target.ExactPillar(to.Kind)
	const longest = 64 << 10
	if len(to.Expression) > longest {
		return nil, fmt.Errorf("the target is longer than %d KiB", longest>>10)
	}
	matched, _, err := t.Match(ctx, to)
	if fault, ok := errors.AsType[*pillar.Error](err); ok {
		return nil, errors.New("the target depends on a pillar that does not compile: " + fault.Public())
	}
	return matched, err
}

// Selector returns the function by which permission rules find the minions of their targets. A
// target that fails selects nobody.
func (t *Term) Selector(ctx context.Context) func(compound string) []string {
	return func(compound string) []string {
		matched, _, err := t.Match(ctx, Target{Expression: compound, Kind: "compound"})
		if err != nil {
			t.Log.Warn("a permission rule is passed over", "error", err)
		}
		return matched
	}
}
