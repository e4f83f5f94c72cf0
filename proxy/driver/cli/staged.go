package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"natron/proxy/driver"
	"natron/proxy/driver/outline"
)

// candidate is a platform's way to gather a change apart from the running configuration.
type candidate interface {
	begin(ctx context.Context, change driver.Change) error
	load(ctx context.Context, change driver.Change) error
	compare(ctx context.Context, change driver.Change) (string, error)
	// commit also leaves configuration mode, if it succeeds.
	commit(ctx context.Context, change driver.Change) error
	discard(ctx context.Context)
	Settle(ctx context.Context, id string, keep bool) error
}

// staged is a platform that commits a change as a whole: EOS, IOS-XR and Junos.
type staged struct {
	*conn
	candidate
}

// HasTimer implements driver.Timer.
func (staged) HasTimer(context.Context) (bool, error) { return true, nil }

// Preview implements driver.Conn.
func (s staged) Preview(ctx context.Context, change driver.Change) (driver.Preview, error) {
	if s.held {
		return direct{s.conn}.Preview(ctx, change)
	}
	if err := s.stage(ctx, change); err != nil {
		return driver.Preview{}, err
	}
	defer s.discard(ctx)
	diff, err := s.compare(ctx, change)
	return driver.Preview{Diff: strings.Trim(diff, "\n"), Exact: true}, err
}

// Apply implements driver.Conn.
func (s staged) Apply(ctx context.Context, change driver.Change) error {
	if err := s.stage(ctx, change); err != nil {
		return err
	}
	err := s.commit(ctx, change)
	if err != nil {
		s.discard(ctx)
	}
	return err
}

func (s staged) stage(ctx context.Context, change driver.Change) error {
	if err := s.begin(ctx, change); err != nil {
		return err
	}
	err := s.load(ctx, change)
	if err != nil {
		s.discard(ctx)
	}
	return err
}

// order runs a command that prints nothing of note unless it fails.
func (c *conn) order(ctx context.Context, command, answer string) error {
	output, err := c.answering(ctx, command, answer)
	if complaint := c.complaint(output); err == nil && complaint != "" {
		return fmt.Errorf("the device refused '%s': %s", command, complaint)
	}
	return err
}

const sessionPrefix = "natron"

type eos struct{ c *conn }

func (e eos) begin(ctx context.Context, change driver.Change) error {
	if err := checkTexts(change); err != nil {
		return err
	}
	return e.c.enter(ctx, "configure session "+sessionPrefix+change.ID)
}

func (e eos) load(ctx context.Context, change driver.Change) error {
	if change.Replace {
		if err := e.c.order(ctx, "rollback clean-config", ""); err != nil {
			return err
		}
	}
	return e.c.configureAll(ctx, change.Texts)
}

func (e eos) compare(ctx context.Context, _ driver.Change) (string, error) {
	return e.c.Run(ctx, "show session-config diffs")
}

func (e eos) commit(ctx context.Context, change driver.Change) error {
	if seconds := int(change.RevertIn / time.Second); seconds > 0 {
		return e.c.order(ctx, fmt.Sprintf("commit timer %02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), "")
	}
	return e.c.order(ctx, "commit", "")
}

func (e eos) discard(ctx context.Context) { e.c.leave(ctx, "abort") }

func (e eos) Settle(ctx context.Context, id string, keep bool) error {
	if keep {
		return e.c.order(ctx, "configure session "+sessionPrefix+id+" commit", "")
	}
	return e.c.order(ctx, "configure session "+sessionPrefix+id+" abort", "")
}

type iosxr struct{ c *conn }

var iosxrChange = lazy(`(?m)^([-+#]|<-)`)

func (x iosxr) begin(ctx context.Context, change driver.Change) error {
	if err := checkTexts(change); err != nil {
		return err
	}
	return x.c.enter(ctx, "configure terminal")
}

func (x iosxr) load(ctx context.Context, change driver.Change) error {
	return x.c.configureAll(ctx, change.Texts)
}

func (x iosxr) compare(ctx context.Context, change driver.Change) (string, error) {
	command := "show commit changes diff"
	if change.Replace {
		command = "show configuration changes diff"
	}
	diff, err := x.c.Run(ctx, command)
	if !iosxrChange().MatchString(diff) {
		return "", err
	}
	return volatile().ReplaceAllString(diff, ""), err
}

func (x iosxr) commit(ctx context.Context, change driver.Change) error {
	command := "commit"
	if change.Replace {
		command += " replace"
	}
	if change.RevertIn > 0 {
		command += fmt.Sprint(" confirmed minutes ", minutes(change.RevertIn))
	}
	if err := x.c.order(ctx, command, "yes\n"); err != nil {
		failed, _ := x.c.answering(ctx, "show configuration failed", "") // it names the lines, if it can be had
		return fmt.Errorf("%w\n%s", err, failed)
	}
	if x.c.held = change.RevertIn > 0; !x.c.held {
		x.c.leave(ctx, "end")
	}
	return nil
}

func (x iosxr) discard(ctx context.Context) { x.c.leave(ctx, "abort") }

func (x iosxr) Settle(ctx context.Context, _ string, keep bool) error {
	if !x.c.held && keep {
		return errors.New("the session that made the change has ended, and IOS-XR takes the change back when it does")
	} else if !x.c.held {
		return nil
	}
	x.c.held = false
	defer x.discard(ctx)
	if keep {
		return x.c.order(ctx, "commit", "")
	}
	return nil
}

type junos struct{ c *conn }

var (
	junosCommand   = lazy(`^(set|delete|activate|deactivate|insert|rename|annotate|protect|unprotect|edit|top|up)( .*[^;{]|)$`)
	junosLoadError = lazy(`(?m)^(terminal:\d+:.*|error: .*|load complete \(\d+ errors\))`)
)

func (j junos) begin(ctx context.Context, _ driver.Change) error {
	return j.c.enter(ctx, "configure exclusive")
}

func (j junos) load(ctx context.Context, change driver.Change) error {
	for i, text := range change.Texts {
		load := j.paste
		if lines := outline.Lines(text); len(lines) > 0 && junosCommand().MatchString(lines[0].Text) {
			load = j.typeCommands
		}
		if err := load(ctx, text, change.Replace && i == 0); err != nil {
			return err
		}
	}
	return nil
}

func (j junos) typeCommands(ctx context.Context, text string, replace bool) error {
	if replace {
		if err := j.c.order(ctx, "delete", "yes\n"); err != nil {
			return err
		}
	}
	for _, line := range outline.Lines(text) {
		if !junosCommand().MatchString(line.Text) {
			return fmt.Errorf("line %d, '%s', is not a command that edits the configuration", line.Number, line.Text)
		} else if err := j.c.configure(ctx, line); err != nil {
			return err
		}
	}
	_, err := j.c.answering(ctx, "top", "")
	return err
}

func (j junos) paste(ctx context.Context, text string, replace bool) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
		return errors.New("the configuration has a control character, which a command line would act on")
	}
	command := "load replace terminal" // a merge that honours "replace:" tags
	if replace {
		command = "load override terminal"
	}
	output, err := j.c.send(ctx, command)
	if err == nil && j.c.atPrompt() {
		return fmt.Errorf("the device refused '%s': %s", command, oneLine(output))
	} else if err == nil {
		output, err = j.c.exchange(ctx, text+"\n\x04", "")
	}
	if complaints := junosLoadError().FindAllString(output, 5); err == nil && complaints != nil {
		return fmt.Errorf("the device rejected the configuration: %s", strings.Join(complaints, "; "))
	}
	return err
}

func (j junos) compare(ctx context.Context, _ driver.Change) (string, error) {
	return j.c.Run(ctx, "show | compare")
}

func (j junos) commit(ctx context.Context, change driver.Change) error {
	command := "commit"
	if change.RevertIn > 0 {
		command += fmt.Sprint(" confirmed ", minutes(change.RevertIn))
	}
	output, err := j.c.answering(ctx, command, "")
	if err != nil {
		return err
	} else if !strings.Contains(output, "commit complete") {
		return fmt.Errorf("the device refused the commit: %s", oneLine(junosTrailer().ReplaceAllString(output, "")))
	}
	j.c.leave(ctx, "exit configuration-mode")
	return nil
}

func (j junos) discard(ctx context.Context) {
	j.c.leave(ctx, "top", "rollback 0", "exit configuration-mode")
}

func (j junos) Settle(ctx context.Context, _ string, keep bool) error {
	err := j.begin(ctx, driver.Change{})
	if err != nil {
		return err
	}
	if !keep {
		err = j.c.order(ctx, "rollback 1", "")
	}
	if err == nil {
		err = j.commit(ctx, driver.Change{})
	}
	if err != nil {
		j.discard(ctx)
	}
	return err
}
