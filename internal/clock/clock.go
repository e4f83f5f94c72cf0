// Package clock turns the seconds that users give into durations, and waits.
package clock

import (
	"context"
	"time"
)

// Seconds returns a number of seconds as a duration.
func Seconds(number float64) time.Duration { return time.Duration(number * float64(time.Second)) }

// Sleep waits for a time. If ctx ends first, it returns the cause.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
