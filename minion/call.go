package minion

import (
	"context"

	"natron/internal/job"
)

// Call runs one job outside the daemon, as salt-call does. It sets options.Link itself.
func Call(ctx context.Context, options Options, request job.Request) (job.Outcome, error) {
	var err error
	if options.Link, err = newLocalLink(options); err != nil {
		return job.Outcome{}, err
	}
	runner, err := NewRunner(ctx, options)
	if err != nil {
		return job.Outcome{}, err
	}
	return runner.Run(ctx, request), nil
}
