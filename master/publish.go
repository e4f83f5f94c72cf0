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
	"natron/internal/value"
	"natron/master/jobs"
	"natron/transport"
)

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
