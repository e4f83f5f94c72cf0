// Package program runs the command-line tools of applications, and remembers what they answer.
package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/value"
)

// NotReady reports that an application cannot be asked, as it is not installed or does not run. An
// earlier state of a real run may yet see to that.
type NotReady struct{ Err error }

func (e *NotReady) Error() string { return e.Err.Error() }
func (e *NotReady) Unwrap() error { return e.Err }

// Tool is a program with its first arguments, and how to run it.
type Tool struct {
	Env *job.Env
	process.Command
}

// New returns a tool that runs as the job's user.
func New(env *job.Env, argv ...string) Tool {
	return Tool{env, process.Command{Argv: argv, User: env.RunAs}}
}

// As returns the tool for another user, unless that is "".
func (t Tool) As(user string) Tool {
	t.User = cmp.Or(user, t.User)
	return t
}

// With returns the tool with more arguments.
func (t Tool) With(words ...string) Tool {
	t.Argv = slices.Concat(t.Argv, words)
	return t
}

// Option returns the tool with a flag and its value, once for each value that is not "".
func (t Tool) Option(flag string, values ...string) Tool {
	for _, text := range values {
		if text != "" {
			t = t.With(flag, text)
		}
	}
	return t
}

// Flag returns the tool with a flag, if that is on.
func (t Tool) Flag(flag string, on bool) Tool {
	if on {
		return t.With(flag)
	}
	return t
}

// Owner returns the ownership of a file that only the tool's user is to read.
func (t Tool) Owner(ctx context.Context) (files.Perms, error) {
	if t.User == "" {
		return files.Perms{}, nil
	}
	uid, err := accounts.Of(t.Env).UID(ctx, t.User)
	return files.Perms{UID: &uid}, err
}

// Try runs the tool. A non-zero exit is a result, and a tool that cannot start is NotReady.
func (t Tool) Try(ctx context.Context, words ...string) (process.Result, error) {
	result, err := t.With(words...).Run(ctx, t.Env)
	if err != nil {
		return result, &NotReady{err}
	}
	return result, nil
}

// Read runs the tool, which has to succeed, and returns its output.
func (t Tool) Read(ctx context.Context, words ...string) (string, error) {
	result, err := t.Try(ctx, words...)
	if err == nil && result.Code != 0 {
		err = &process.ExitError{Program: filepath.Base(t.Argv[0]), Result: result}
	}
	return result.Stdout, err
}

// Ask is Read for a question whose answer holds until something changes. Any failure is NotReady.
func (t Tool) Ask(ctx context.Context, words ...string) (string, error) {
	return Remember(t.With(words...), "", func() (string, error) {
		output, err := t.Read(ctx, words...)
		if err != nil {
			return "", &NotReady{err}
		}
		return output, nil
	})
}

// Remember returns what ask answered about a topic of this tool since the last change.
func Remember[T any](t Tool, topic string, ask func() (T, error)) (T, error) {
	return observed.Get(t.Env, fmt.Sprintf("%q %q %q %q %q", t.Argv, t.User, t.Dir, t.Command.Env, topic), ask)
}

// Do is Read for a command that changes something.
func (t Tool) Do(ctx context.Context, words ...string) error {
	defer observed.Forget(t.Env)
	_, err := t.Read(ctx, words...)
	return err
}

// Step returns Do as the step of a plan.
func (t Tool) Step(words ...string) func(context.Context) error {
	return func(ctx context.Context) error { return t.Do(ctx, words...) }
}

// Installed returns a test for whether a machine has one of some programs.
func Installed(names ...string) func(context.Context, *job.Env) bool {
	return func(_ context.Context, env *job.Env) bool { return First(env, names...) != "" }
}

// First returns the path of the first of the programs that is installed, or "".
func First(env *job.Env, names ...string) string {
	for _, name := range names {
		if path := process.Which(env, name); path != "" {
			return path
		}
	}
	return ""
}

// Setting returns an option from the configuration, the grains or the pillar, or "".
func Setting(ctx context.Context, env *job.Env, key string) string {
	found, err := env.Call(ctx, "config.option", args.Of(key))
	if err != nil || found == nil {
		return ""
	}
	return value.Str(found)
}

// CheckNames refuses a name that a tool would take for an option.
func CheckNames(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("'%s' is not a valid name: it starts with a dash", name)
		}
	}
	return nil
}

// Words is an argument that is a list, or text with commas between its items.
type Words []string

// UnmarshalArg implements args.Unmarshaler.
func (w *Words) UnmarshalArg(v value.Value) error {
	if *w = (Words{}); value.Truth(v) {
		*w = value.CommaList(v)
	}
	return nil
}

// Variables is an argument that is a dict, or a list of dicts and of NAME=text.
type Variables []string

// UnmarshalArg implements args.Unmarshaler.
func (e *Variables) UnmarshalArg(v value.Value) error {
	for _, item := range value.Listed(v) {
		if dict, ok := item.(*value.Dict); ok {
			for name, text := range dict.Named() {
				*e = append(*e, name+"="+value.Str(text))
			}
		} else if text, ok := item.(string); ok && strings.Contains(text, "=") {
			*e = append(*e, text)
		} else {
			return errors.New("must be a dict, or a list of dicts or of NAME=value")
		}
	}
	return nil
}
