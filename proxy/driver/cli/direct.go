package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"natron/proxy/driver"
	"natron/proxy/driver/outline"
)

// direct is a platform on which each line takes effect as it is typed: IOS-XE, NX-OS and FRR.
type direct struct{ *conn }

// Preview implements driver.Conn.
func (d direct) Preview(ctx context.Context, change driver.Change) (driver.Preview, error) {
	if err := checkTexts(change); err != nil {
		return driver.Preview{}, err
	}
	running, err := d.Config(ctx, "running")
	return driver.Preview{Diff: outline.Diff(outline.Parse(running), outline.Target(running, change, d.kept))}, err
}

// Apply implements driver.Conn.
func (d direct) Apply(ctx context.Context, change driver.Change) (err error) {
	if change.RevertIn > 0 {
		if err := d.enter(ctx, fmt.Sprint("configure terminal revert timer ", minutes(change.RevertIn))); err != nil {
			return err
		}
		d.leave(ctx, "end")
		defer func() {
			if err != nil { // a timer that is left running would wipe out later changes
				err = errors.Join(err, d.Settle(context.WithoutCancel(ctx), change.ID, false))
			}
		}()
	}
	if change.Replace {
		return d.replace(ctx, change)
	}
	return d.inConfigMode(ctx, func() error { return d.configureAll(ctx, change.Texts) })
}

func minutes(d time.Duration) int { return int((d + time.Minute - 1) / time.Minute) }

func (d direct) inConfigMode(ctx context.Context, work func() error) error {
	if err := d.enter(ctx, "configure terminal"); err != nil {
		return err
	}
	defer d.leave(ctx, "end")
	return work()
}

// replace adds before it removes, so that a setting that is only changed never lapses. Then it adds
// what the old lines were in the way of, or took with them. It reads the configuration before each step.
func (d direct) replace(ctx context.Context, change driver.Change) error {
	running, err := d.Config(ctx, "running")
	if err != nil {
		return err
	}
	r := replacement{conn: d.conn, have: outline.Parse(running), want: outline.Target(running, change, d.kept)}
	for _, step := range []func(context.Context) error{r.addWhatFits, r.removeExtra, r.addRest, r.reorder} {
		if err := d.inConfigMode(ctx, func() error { return step(ctx) }); err != nil {
			return err
		}
		if running, err = d.Config(ctx, "running"); err != nil {
			return err
		}
		r.have = outline.Parse(running)
	}
	return r.check(change.Restore)
}

// replacement turns one configuration into another.
type replacement struct {
	*conn
	have, want *outline.Section
	stuck      []refusedRemoval
}

type refusedRemoval struct {
	path []string
	err  error
}

// addWhatFits stops only for a line that the device cannot parse, before anything is removed.
func (r *replacement) addWhatFits(ctx context.Context) error {
	return r.add(ctx, outline.Missing(r.have, r.want), true)
}

func (r *replacement) addRest(ctx context.Context) error {
	return r.add(ctx, outline.Missing(r.have, r.want), false)
}

func (r *replacement) add(ctx context.Context, missing *outline.Section, lenient bool) error {
	for _, section := range missing.Children {
		err := r.within(ctx, section.Line, func() error { return r.add(ctx, section, lenient) })
		if rejected, ok := errors.AsType[*rejection](err); err != nil && (!ok || !lenient || unknownCommand().MatchString(rejected.complaint)) {
			return err
		}
	}
	return nil
}

// within types a line, does the work below it, and comes back out if the line opened a section.
func (r *replacement) within(ctx context.Context, line outline.Line, work func() error) error {
	outside := mode(r.prompt)
	if err := r.configure(ctx, line); err != nil {
		return err
	}
	err := work()
	if r.terminal.Alive() && mode(r.prompt) != outside {
		err = errors.Join(err, r.configure(ctx, outline.Line{Text: "exit"}))
	}
	return err
}

func mode(prompt string) string {
	_, inner, _ := strings.Cut(prompt, "(")
	return inner
}

func (r *replacement) removeExtra(ctx context.Context) error {
	return r.remove(ctx, outline.Missing(r.want, r.have), r.want, nil)
}

// remove goes from the last line to the first, as later lines refer to earlier ones.
func (r *replacement) remove(ctx context.Context, extra, want *outline.Section, path []string) error {
	for _, section := range slices.Backward(extra.Children) {
		var err error
		below, wanted := append(slices.Clone(path), section.Text), want.Child(section.Text)
		emptied := wanted != nil || isPermanent(section.Text)
		if emptied {
			err = r.within(ctx, outline.Line{Text: section.Text}, func() error { return r.remove(ctx, section, wanted, below) })
		}
		if err == nil && wanted == nil {
			err = r.configure(ctx, outline.Line{Text: outline.Negate(section.Text)})
		}
		if _, rejected := errors.AsType[*rejection](err); err != nil && !rejected {
			return err
		} else if rejected && !emptied {
			r.stuck = append(r.stuck, refusedRemoval{below, err})
		}
	}
	return nil
}

// isPermanent reports whether a section may be one that can only be emptied.
func isPermanent(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return word == "interface" || word == "address-family" || word == "line" || word == "vrf" && strings.Count(text, " ") == 1
}

func (r *replacement) reorder(ctx context.Context) error {
	for _, list := range outline.Reordered(r.have, r.want) {
		if err := r.configure(ctx, outline.Line{Text: "no " + list.Text}); err != nil {
			return err
		}
		if err := r.add(ctx, list, false); err != nil {
			return err
		}
	}
	return nil
}

// check fails if a line that could not be removed is still there or, if exact, if anything differs.
func (r *replacement) check(exact bool) error {
	for _, removal := range r.stuck {
		section := r.have
		for _, text := range removal.path {
			section = section.Child(text)
		}
		if section != nil {
			return removal.err
		}
	}
	if difference := outline.Diff(r.have, r.want); exact && difference != "" {
		return fmt.Errorf("the configuration still differs:\n%s", difference)
	}
	return nil
}

// HasTimer implements driver.Timer. IOS has one only if it has somewhere to keep the old configuration.
func (d direct) HasTimer(ctx context.Context) (bool, error) {
	if d.name != "ios" {
		return false, nil
	}
	running, err := d.Config(ctx, "running")
	archive := outline.Parse(running).Child("archive")
	return archive != nil && slices.ContainsFunc(archive.Children, func(s *outline.Section) bool { return strings.HasPrefix(s.Text, "path ") }), err
}

// Settle implements driver.Timer.
func (d direct) Settle(ctx context.Context, _ string, keep bool) error {
	if keep {
		return d.order(ctx, "configure confirm", "")
	}
	return d.order(ctx, "configure revert now", "")
}
