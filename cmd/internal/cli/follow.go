package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"natron/cmd/internal/output"
	"natron/master"
	"natron/master/jobs"
	"natron/transport"
)

// publish sends a job and, unless async, shows its results until it has ended everywhere.
func (s *session) publish(ctx context.Context, order master.Order, async bool, options *showOptions) error {
	shown := newShow(s.printer, options)
	err := s.client().Publish(ctx, master.PublishCommand{Order: order, Follow: !async}, shown.update)
	switch {
	case shown.view == nil && errors.Is(err, transport.ErrMasterLost):
		return fmt.Errorf("%w before it confirmed the job, which may yet run; look with: natron job", err)
	case shown.view == nil && err != nil:
		return err
	case shown.view == nil:
		fmt.Fprintln(os.Stdout, master.ErrNoMinions)
		return exitWith(output.ExitNoMinions, "ERROR: No return received")
	case async:
		_, err = fmt.Fprintln(os.Stdout, "Executed command with job ID:", shown.view.Head.Job.JID)
		return err
	}
	return s.keepFollowing(ctx, shown, err)
}

// masterPatience is how long a command waits for a master to come back during a job.
const masterPatience = 2 * time.Minute

// keepFollowing takes up a job again whose watch ended with err, for as long as that may help.
func (s *session) keepFollowing(ctx context.Context, shown *show, err error) error {
	jid := shown.view.Head.Job.JID
	for lost := time.Now(); isPassing(err) && time.Since(lost) < masterPatience && transport.Sleep(ctx, 500*time.Millisecond) == nil; {
		err = s.client().Watch(ctx, master.WatchCommand{JID: jid, Follow: true}, func(update jobs.Update) error {
			lost = time.Now()
			return shown.update(update)
		})
	}
	shown.progress.clear()
	const comeBack = "The job goes on. To follow it again, run:\n\n  natron job %s --watch"
	if ctx.Err() != nil {
		return exitWith(output.ExitInterrupted, "\n"+comeBack, jid)
	} else if err != nil {
		return fmt.Errorf("%w\n"+comeBack, err, jid)
	}
	return shown.finish()
}

func isPassing(err error) bool {
	return errors.Is(err, transport.ErrMasterLost) || errors.Is(err, transport.ErrNoMaster) || errors.Is(err, transport.ErrTryLater)
}
