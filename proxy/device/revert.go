package device

import (
	"context"
	"errors"
	"fmt"
	"time"

	"natron/internal/job"
	"natron/proxy/driver"
)

// TimeFormat is how the time of a revert is shown.
const TimeFormat = "2006-01-02T15:04:05"

// keepTrying is how long a revert is retried. Later than that, someone has probably mended the device
// by hand, and an old configuration must not wipe that out unasked.
const keepTrying = time.Hour

// Tend takes back each change whose time has come, until ctx ends.
func (d *Device) Tend(ctx context.Context) {
	var failingSince time.Time
	for {
		var alarm <-chan time.Time
		due := d.due.Load()
		if failing := time.Since(failingSince); due != nil && failingSince.IsZero() {
			alarm = time.After(time.Until(*due))
		} else if due != nil && failing < keepTrying {
			alarm = time.After(min(time.Second+failing/4, time.Minute))
		}
		select {
		case <-ctx.Done():
			return
		case <-d.nudge:
			failingSince = time.Time{}
		case <-alarm:
			if err := d.hold(ctx, func() error { return d.expire(ctx) }); err != nil && failingSince.IsZero() {
				failingSince = time.Now()
				d.log.Error("a change cannot be taken back yet", "error", err)
			}
		}
	}
}

func (d *Device) expire(ctx context.Context) error {
	p := d.record.Pending
	if p == nil || time.Now().Before(p.Due) {
		return nil
	}
	if p.ByDevice {
		// Some timers count whole minutes, so the device may be later than Due. And its session may be stuck in the change.
		if running, err := d.config(ctx, "running"); err != nil {
			return err
		} else if running != string(p.Before) && time.Since(p.Due) < 2*time.Minute {
			return errors.New("the device's timer has not yet run out")
		} else if running != string(p.Before) {
			d.log.Error("the device's timer has run out, and the configuration is not the one from before the change", "commit", p.ID)
		}
		d.hangUp()
		d.record.Pending = nil
		return d.save()
	}
	d.log.Warn("taking back a change that was not confirmed", "commit", p.ID)
	return d.revert(ctx)
}

// revert takes the pending change back now.
func (d *Device) revert(ctx context.Context) error {
	p := d.record.Pending
	running, err := d.config(ctx, "running")
	if err != nil {
		return err
	}
	if timer, ok := d.conn.(driver.Timer); ok && p.ByDevice {
		// After a commit that failed there is no timer, and on Junos stopping it would undo the commit before.
		if running != string(p.Before) {
			err = timer.Settle(ctx, p.ID, false)
		}
	} else if running != string(p.Before) {
		err = d.conn.Apply(ctx, driver.Change{ID: job.NewJID(time.Now()), Texts: []string{string(p.Before)}, Replace: true, Restore: true})
	}
	if err != nil {
		return err
	}
	d.record.Pending = nil
	return d.save()
}

// Confirm keeps the change with this commit id, or that this job made.
func (d *Device) Confirm(ctx context.Context, id string) error {
	return d.hold(ctx, func() error {
		if p := d.record.Pending; p == nil || id != p.ID && id != p.JID {
			return fmt.Errorf("the commit %s does not await confirmation: it is unknown, confirmed or already taken back", id)
		}
		return d.confirm(ctx)
	})
}

func (d *Device) confirm(ctx context.Context) error {
	p := d.record.Pending
	if p.ByDevice {
		if time.Now().After(p.Due) {
			return fmt.Errorf("the time to confirm the commit %s ran out at %s", p.ID, p.Due.Format(TimeFormat))
		}
		if _, err := d.config(ctx, "running"); err != nil { // which replaces a dead connection
			return err
		}
		if timer, ok := d.conn.(driver.Timer); ok {
			if err := timer.Settle(ctx, p.ID, true); err != nil {
				return err
			}
		}
	}
	d.record.Pending, d.record.Previous = nil, &p.Before
	return d.save()
}

// Rollback takes back the change that awaits confirmation, or else the last one.
func (d *Device) Rollback(ctx context.Context) error {
	return d.hold(ctx, func() error {
		if d.record.Pending != nil {
			return d.revert(ctx)
		} else if d.record.Previous == nil {
			return errors.New("this proxy has made no change to roll back")
		}
		change := driver.Change{ID: job.NewJID(time.Now()), Texts: []string{string(*d.record.Previous)}, Replace: true, Restore: true}
		before, preview, err := d.preview(ctx, change)
		if err == nil && preview.Diff != "" {
			_, err = d.commit(ctx, Request{}, change, before, preview)
		}
		return err
	})
}
