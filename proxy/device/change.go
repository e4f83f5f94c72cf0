package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"natron/internal/diff"
	"natron/internal/job"
	"natron/proxy/driver"
)

// Request is configuration to load, after any that is staged.
type Request struct {
	JID      string
	Text     string // "" for only what is staged
	Replace  bool
	DryRun   bool
	Stage    bool // keep it for a later request, and leave the device alone
	RevertIn time.Duration
}

// Result is what a request did, or would do.
type Result struct {
	Diff string // "" if the device has it all
	// These are set for a change that awaits confirmation.
	CommitID string
	RevertAt time.Time
	ByDevice bool
}

// Load carries out a request. If it fails, the configuration is as before, or the error says why not.
func (d *Device) Load(ctx context.Context, request Request) (result Result, err error) {
	err = d.hold(ctx, func() error {
		change := d.withStaged(request)
		if len(change.Texts) == 0 {
			return nil
		}
		if !request.DryRun {
			d.staged = driver.Change{}
		}
		before, preview, err := d.preview(ctx, change)
		switch result.Diff = preview.Diff; {
		case err != nil || request.DryRun:
		case request.Stage:
			d.staged = change
		case preview.Diff != "":
			result, err = d.commit(ctx, request, change, before, preview)
		}
		return err
	})
	result.Diff = d.redact(result.Diff)
	return result, err
}

// Discard forgets what is staged.
func (d *Device) Discard(ctx context.Context) error {
	return d.hold(ctx, func() error {
		d.staged = driver.Change{}
		return nil
	})
}

func (d *Device) withStaged(request Request) driver.Change {
	change := driver.Change{ID: job.NewJID(time.Now()), Texts: slices.Clone(d.staged.Texts), Replace: d.staged.Replace}
	if request.Replace {
		change.Texts, change.Replace = nil, true
	}
	if request.Text != "" {
		change.Texts = append(change.Texts, request.Text)
	}
	return change
}

func (d *Device) preview(ctx context.Context, change driver.Change) (running string, preview driver.Preview, err error) {
	if running, err = d.config(ctx, "running"); err != nil || slices.Contains(d.record.Settled, fingerprint(running, change)) {
		return running, preview, err
	}
	if preview, err = d.conn.Preview(ctx, change); err != nil && d.record.Pending != nil {
		err = errors.Join(err, d.awaiting()) // a device may lock its configuration meanwhile
	}
	return running, preview, err
}

func (d *Device) awaiting() error {
	return fmt.Errorf("the commit %s is neither confirmed nor taken back: first run net.confirm_commit %[1]s or net.rollback", d.record.Pending.ID)
}

// commit writes down how to undo a change, and then makes it.
func (d *Device) commit(ctx context.Context, request Request, change driver.Change, before string, preview driver.Preview) (Result, error) {
	// A revert would wipe out any later change, so only the same job may add to one, and they go together.
	earlier := d.record.Pending
	if earlier != nil && (earlier.JID != request.JID || earlier.ByDevice || earlier.Partial || request.RevertIn == 0) {
		return Result{}, d.awaiting()
	}
	p := &pending{ID: change.ID, JID: request.JID, Before: []byte(before), Due: time.Now(), Partial: true}
	if timer, ok := d.conn.(driver.Timer); earlier != nil {
		p.ID, p.Before = earlier.ID, earlier.Before
	} else if ok && request.RevertIn > 0 {
		var err error
		if p.ByDevice, err = timer.HasTimer(ctx); err != nil {
			return Result{}, err
		} else if p.ByDevice {
			change.RevertIn, p.Due = request.RevertIn, p.Due.Add(request.RevertIn)
		}
	}
	d.record.Pending = p
	if err := d.save(); err != nil {
		d.record.Pending = earlier
		return Result{}, fmt.Errorf("nothing was changed, as the way back cannot be recorded: %w", err)
	}
	after, err := d.apply(ctx, change)
	if err != nil {
		return Result{}, d.undo(context.WithoutCancel(ctx), err)
	}
	result := Result{Diff: preview.Diff}
	if !preview.Exact {
		result.Diff = diff.Unified(before, after)
		d.record.Settled = append(d.record.Settled[max(0, len(d.record.Settled)-maxSettled+1):], fingerprint(after, change))
	}
	return d.conclude(ctx, request, result, earlier)
}

// apply also reads the configuration back, which shows that the change has not cut the proxy off.
func (d *Device) apply(ctx context.Context, change driver.Change) (after string, err error) {
	if err := d.conn.Apply(ctx, change); err != nil {
		return "", err
	}
	return d.config(ctx, "running")
}

// conclude records a change that succeeded.
func (d *Device) conclude(ctx context.Context, request Request, result Result, earlier *pending) (Result, error) {
	p := d.record.Pending
	p.Partial = false
	switch {
	case result.Diff == "" && p.ByDevice:
		return result, d.confirm(ctx)
	case result.Diff == "":
		d.record.Pending = earlier
	case request.RevertIn == 0:
		d.record.Pending, d.record.Previous = nil, &p.Before
	default:
		if !p.ByDevice {
			p.Due = time.Now().Add(request.RevertIn + time.Second).Truncate(time.Second)
		}
		result.CommitID, result.RevertAt, result.ByDevice = p.ID, p.Due, p.ByDevice
	}
	if err := d.save(); err != nil {
		return result, fmt.Errorf("the change was made and cannot be recorded, so a restart of the proxy would undo it: %w", err)
	}
	return result, nil
}

// undo takes back a change that failed, and returns the failure with what became of the device.
func (d *Device) undo(ctx context.Context, failure error) error {
	p := d.record.Pending
	err := d.revert(ctx)
	switch {
	case err == nil:
		return fmt.Errorf("%w\nThe configuration is as it was before.", failure)
	case p.ByDevice:
		return fmt.Errorf("%w\nUndoing the change failed: %w\nThe device's own timer takes it back at %s.", failure, err, p.Due.Format(TimeFormat))
	}
	return fmt.Errorf("%w\nUndoing the change failed: %w\nPart of it may be in force. The proxy keeps trying to undo it, which depends on "+
		"reaching the device. To keep the device as it is, run net.confirm_commit %s", failure, err, p.ID)
}
