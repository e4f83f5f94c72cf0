// Package crontab edits the part of a user's crontab that Salt's marker opens.
package crontab

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/textedit"
)

const (
	marker        = "# Lines below here are managed by Salt, do not edit"
	identifierTag = "SALT_CRON_IDENTIFIER:"
	disabledTag   = "#DISABLED#"
)

// Job is a command with its schedule.
type Job struct {
	When                         []string // five fields, or one such as @daily
	Command, Identifier, Comment string
	Disabled                     bool
}

// Variable is a setting for the jobs.
type Variable struct{ Name, Value string }

// Table is a crontab.
type Table struct {
	Own       []string // the user's lines, above the marker
	Variables []Variable
	Jobs      []Job
	trailing  []string // lines below the marker that belong to no job
}

// Read returns a user's crontab. A user who does not exist yet has an empty one, as has a machine without cron.
func Read(ctx context.Context, env *job.Env, user string) (string, error) {
	if _, err := accounts.Of(env).User(ctx, user); errors.Is(err, accounts.ErrUnknown) || process.Which(env, "crontab") == "" {
		return "", nil
	}
	return observed.Get(env, "crontab "+user, func() (string, error) {
		text, err := process.Output(ctx, env, command(ctx, env, user, "-l")...)
		if exit, failed := errors.AsType[*process.ExitError](err); failed && strings.Contains(exit.Stderr, "no crontab for") {
			return "", nil
		}
		return text, err
	})
}

// Write replaces a user's crontab. One that cron refuses leaves the old one in place.
func Write(ctx context.Context, env *job.Env, user, text string) error {
	defer observed.Forget(env)
	_, err := process.Command{Argv: command(ctx, env, user, "-"), Stdin: strings.NewReader(text)}.Output(ctx, env)
	return err
}

// command leaves out -u for the process's own user, as only root may give it.
func command(ctx context.Context, env *job.Env, user, operand string) []string {
	if accounts.Of(env).UserName(ctx, os.Geteuid()) == user {
		return []string{"crontab", operand}
	}
	return []string{"crontab", "-u", user, operand}
}

// Load reads and parses a user's crontab.
func Load(ctx context.Context, env *job.Env, user string) (*Table, error) {
	text, err := Read(ctx, env, user)
	return Parse(text), err
}

// Parse reads a crontab.
func Parse(text string) *Table {
	t, lines := &Table{}, (&textedit.File{Text: text}).Rows()
	start := slices.Index(lines, marker)
	if start < 0 {
		t.Own = lines
		return t
	}
	t.Own = lines[:start]
	var notes []string
	for _, line := range lines[start+1:] {
		line = strings.TrimSpace(line)
		name, text, assigns := strings.Cut(line, "=")
		if entry, ok := parseJob(line, notes); ok {
			t.Jobs, notes = append(t.Jobs, entry), nil
		} else if name = strings.TrimSpace(name); assigns && !strings.ContainsAny(name, "# \t") {
			t.Variables = append(t.Variables, Variable{name, strings.TrimSpace(text)})
		} else if line != "" && line != marker {
			notes = append(notes, line)
		}
	}
	t.trailing = notes
	return t
}

func parseJob(line string, notes []string) (entry Job, ok bool) {
	line, entry.Disabled = strings.CutPrefix(line, disabledTag)
	if line == "" || !strings.ContainsAny(line[:1], "@*0123456789-") {
		return entry, false
	}
	for len(entry.When) < 5 && (entry.When == nil || entry.When[0][0] != '@') {
		end := strings.IndexAny(line, " \t")
		if end < 0 {
			return entry, false
		}
		entry.When, line = append(entry.When, line[:end]), strings.TrimLeft(line[end:], " \t")
	}
	var comments []string
	for _, note := range notes {
		comment, identifier, _ := strings.Cut(strings.TrimLeft(note, "# "), identifierTag)
		comments, entry.Identifier = append(comments, strings.TrimSpace(comment)), cmp.Or(identifier, entry.Identifier)
	}
	entry.Command, entry.Comment = line, strings.TrimSpace(strings.Join(comments, "\n"))
	return entry, true
}

func (j Job) String() string {
	text := strings.Join(j.When, " ") + " " + j.Command + "\n"
	if j.Disabled {
		text = disabledTag + text
	}
	note := strings.ReplaceAll(j.Comment, "\n", "\n# ")
	if j.Identifier != "" {
		note = strings.TrimSpace(note + " " + identifierTag + j.Identifier)
	}
	if note != "" {
		return "# " + note + "\n" + text
	}
	return text
}

func (t *Table) String() string {
	var text strings.Builder
	text.WriteString(strings.Join(slices.Concat(t.Own, []string{marker}), "\n") + "\n")
	for _, variable := range t.Variables {
		text.WriteString(variable.Name + "=" + variable.Value + "\n")
	}
	for _, fields := range []int{5, 1} {
		for _, entry := range t.Jobs {
			if len(entry.When) == fields {
				text.WriteString(entry.String())
			}
		}
	}
	for _, line := range t.trailing {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// find returns the job that has an identifier, or else the one without any that runs the command.
func (t *Table) find(command, identifier string) int {
	if at := slices.IndexFunc(t.Jobs, func(j Job) bool { return j.Identifier == identifier && identifier != "" }); at >= 0 {
		return at
	}
	return slices.IndexFunc(t.Jobs, func(j Job) bool { return j.Identifier == "" && j.Command == command })
}

// Set adds or updates a job, and returns "new", "updated" or "present". An empty comment keeps the old one.
func (t *Table) Set(wanted Job) (outcome string, err error) {
	if err := textedit.OneLine(wanted.Command, wanted.Identifier); err != nil {
		return "", err
	}
	var old Job
	at := t.find(wanted.Command, wanted.Identifier)
	if outcome = "new"; at >= 0 {
		old, outcome = t.Jobs[at], "updated"
	}
	if wanted.When, err = settle(wanted.When, old.When); err != nil {
		return "", err
	}
	again := Parse(marker + "\n" + wanted.String()).Jobs // as the next run will read it
	if len(again) != 1 {
		return "", errors.New("'" + strings.Join(wanted.When, " ") + " " + wanted.Command + "' is not a cron job")
	}
	wanted = again[0]
	if wanted.Comment = cmp.Or(wanted.Comment, old.Comment); wanted.String() == old.String() {
		return "present", nil
	}
	if at >= 0 {
		t.Jobs = slices.Delete(t.Jobs, at, at+1)
	}
	t.Jobs = append(t.Jobs, wanted)
	return outcome, nil
}

// runsAt reports whether the job has those fields of a schedule that are not empty.
func (j Job) runsAt(when []string) bool {
	for i, field := range when {
		if field != "" && (len(when) != len(j.When) || field != j.When[i]) {
			return false
		}
	}
	return true
}

// Remove removes a job, provided that it has any fields of when, and returns "removed" or "absent".
func (t *Table) Remove(command, identifier string, when ...string) string {
	at := t.find(command, identifier)
	if at < 0 || !t.Jobs[at].runsAt(when) {
		return "absent"
	}
	t.Jobs = slices.Delete(t.Jobs, at, at+1)
	return "removed"
}

// SetVariable returns "new", "updated" or "present".
func (t *Table) SetVariable(name, text string) (string, error) {
	wanted := Variable{name, cmp.Or(strings.TrimSpace(text), `""`)}
	if slices.Contains(t.Variables, wanted) {
		return "present", nil
	}
	outcome := "new"
	if t.RemoveVariable(name) == "removed" {
		outcome = "updated"
	}
	t.Variables = append(t.Variables, wanted)
	return outcome, textedit.OneLine(name, wanted.Value)
}

// RemoveVariable returns "removed" or "absent".
func (t *Table) RemoveVariable(name string) string {
	before := len(t.Variables)
	if t.Variables = slices.DeleteFunc(t.Variables, func(v Variable) bool { return v.Name == name }); len(t.Variables) == before {
		return "absent"
	}
	return "removed"
}
