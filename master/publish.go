package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/target"
	"natron/internal/value"
	"natron/master/jobs"
	"natron/master/keys"
	"natron/state/pillar"
	"natron/transport"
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
	candidates := slices.Compact(slices.Sorted(slices.Values(matcher.Listed)))
	if matcher.Listed == nil {
		candidates = t.Keys.IDs(keys.Accepted)
	}
	for _, id := range candidates {
		minion := target.Minion{ID: id}
		if !t.Keys.HasAccepted(id) {
			unknown = append(unknown, id)
			continue
		}
		if matcher.UsesGrains {
			minion.Grains = t.Fleet.Grains(id)
		}
		if matcher.UsesPillar {
			// Guessing would let "not I@role:db" hit a database.
			if minion.Pillar, err = t.PillarOf(ctx, id); err != nil {
				return nil, nil, fmt.Errorf("the target depends on the pillar of %s, which does not compile: %w", id, err)
			}
		}
		if matcher.Matches(minion) {
			matched = append(matched, id)
		}
	}
	return matched, unknown, nil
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

// Order is a job as an operator, a reaction or a peer asks for it.
type Order struct {
	Target    Target
	Steps     []transport.Step
	Returners []string
	Metadata  value.Encoded

	Timeout       time.Duration // the master's timeout setting by default
	DeliverWithin time.Duration
	Subset        int
	Batch         string // a number or a percentage
	BatchAbove    int    // batch only from this many minions on
	BatchWait     time.Duration
	Failhard      bool
}

// NewOrder returns the order to run some functions on a target.
func NewOrder(to Target, steps ...job.Step) (Order, error) {
	encoded, err := transport.JobOf(job.Request{Steps: steps})
	return Order{Target: to, Steps: encoded.Steps}, err
}

// ErrNoMinions reports a target that selects nobody.
var ErrNoMinions = errors.New("No minions matched the target. No command was sent, no jid was assigned.")

// Publish sends a job to the minions that its target selects. The caller has checked that the user may.
func (t *Term) Publish(ctx context.Context, user string, order Order) (jobs.Head, error) {
	matched, unknown, err := t.Match(ctx, order.Target)
	if err != nil {
		return jobs.Head{}, err
	}
	return t.PublishTo(ctx, user, order, matched, unknown)
}

// PublishTo is Publish for a caller that has matched the target, to check each minion.
func (t *Term) PublishTo(ctx context.Context, user string, order Order, matched, unknown []string) (jobs.Head, error) {
	request, err := transport.Job{Steps: order.Steps, Target: order.Target.Expression, TargetKind: cmp.Or(order.Target.Kind, "glob"),
		User: user, Returners: order.Returners}.Request()
	if err != nil || len(request.Steps) == 0 {
		return jobs.Head{}, errors.Join(errors.New("the job has no function"), err)
	}
	if order.Subset > 0 {
		matched, unknown = t.Fleet.Ping(ctx, matched, t.Config.Seconds("timeout")), nil
		rand.Shuffle(len(matched), func(i, j int) { matched[i], matched[j] = matched[j], matched[i] })
		matched = slices.Sorted(slices.Values(matched[:min(order.Subset, len(matched))]))
	}
	if len(matched) == 0 {
		return jobs.Head{}, ErrNoMinions
	}
	delivery := jobs.Delivery{Timeout: cmp.Or(max(order.Timeout, 0), t.Config.Seconds("timeout")), Within: order.DeliverWithin,
		BatchWait: order.BatchWait, Failhard: order.Failhard}
	if len(matched) >= order.BatchAbove {
		if delivery.BatchSize, err = batchSize(order.Batch, len(matched)); err != nil {
			return jobs.Head{}, err
		}
	}
	return t.Jobs.Publish(ctx, jobs.Publication{Request: request, Targets: matched, Unknown: unknown, Delivery: delivery, Metadata: order.Metadata})
}

func batchSize(batch string, minions int) (int, error) {
	if batch == "" {
		return 0, nil
	}
	text, isShare := strings.CutSuffix(batch, "%")
	size, err := strconv.ParseFloat(text, 64)
	if err != nil || !(size > 0) || !isShare && size != float64(int(size)) {
		return 0, fmt.Errorf("'%s' is not a batch size; give a number or a percentage, such as 10 or 25%%", batch)
	}
	if isShare {
		size = min(size, 100) * float64(minions) / 100
	}
	return max(1, int(size)), nil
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
