package run

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/value"
	"natron/state"
)

type retryPolicy struct {
	Until    bool    `arg:"until" default:"true"`
	Attempts int     `arg:"attempts" default:"2"`
	Interval float64 `arg:"interval" default:"30"`
	Splay    float64 `arg:"splay"`
}

var retrySpec = args.SpecOf[retryPolicy]()

// parseRetry takes True for the defaults, and a list of dicts for one dict.
func parseRetry(given value.Value) (policy retryPolicy, err error) {
	var settings *value.Dict
	if _, isNumber := value.Float(given); !isNumber {
		err = args.Convert(given, &settings)
	}
	if err == nil {
		_, err = retrySpec().Decode(args.Call{Keywords: settings}, &policy)
	}
	if err != nil {
		return policy, fmt.Errorf("retry: %w", err)
	}
	return policy, nil
}

// retrying makes attempts until retry is content.
func (c *call) retrying(ctx context.Context) state.Result {
	given := c.Low.Get("retry")
	if given == nil || given == false {
		return c.attempt(ctx)
	}
	policy, err := parseRetry(given)
	if err != nil {
		return failure(state.Result{}, err)
	}
	result := c.attempt(ctx)
	if c.dry {
		result.Comment += fmt.Sprintf("  The state would be retried every %v seconds (with a splay of up to %v seconds) a maximum of %d times or until a result of %s is returned",
			policy.Interval, policy.Splay, policy.Attempts, value.Str(policy.Until))
		return result
	}
	var history strings.Builder
	for n := 1; n < policy.Attempts && (result.Status == state.Succeeded) != policy.Until && policy.pause(ctx); n++ {
		fmt.Fprintf(&history, "Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n", n, value.Str(!policy.Until), result.Comment)
		result = c.attempt(ctx)
	}
	result.Comment = history.String() + result.Comment
	return result
}

// pause waits between attempts, and reports whether the job is still alive.
func (p retryPolicy) pause(ctx context.Context) bool {
	return clock.Sleep(ctx, clock.Seconds(p.Interval+rand.Float64()*p.Splay)) == nil
}
