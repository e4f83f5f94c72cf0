package apache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
)

// Login is one user of a password file.
type Login struct {
	File, User string
	Password   string
	Options    string // letters that are flags of htpasswd
	RunAs      string
}

// Exists reports whether the file has the user.
func (l Login) Exists() (bool, error) {
	text, err := os.ReadFile(l.File)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return strings.Contains("\n"+string(text), "\n"+l.User+":"), err
}

// Set adds the user, or changes the password.
func (l Login) Set(ctx context.Context, env *job.Env) (process.Result, error) {
	flags := "-i" + l.Options
	if _, err := os.Stat(l.File); errors.Is(err, fs.ErrNotExist) {
		flags += "c"
	}
	return l.run(ctx, env, flags)
}

// Delete removes the user.
func (l Login) Delete(ctx context.Context, env *job.Env) (process.Result, error) {
	return l.run(ctx, env, "-D")
}

// Verify reports whether the file has the user with this password.
func (l Login) Verify(ctx context.Context, env *job.Env) (bool, error) {
	result, err := l.run(ctx, env, "-iv")
	return err == nil && result.Code == 0, err
}

// run gives the password on standard input, where other users cannot see it.
func (l Login) run(ctx context.Context, env *job.Env, flags string) (process.Result, error) {
	if err := program.CheckNames(l.File, l.User); err != nil {
		return process.Result{}, err
	} else if strings.ContainsAny(l.User+l.Password, "\r\n") {
		return process.Result{}, errors.New("a user's name and password cannot hold a line break")
	}
	tool := program.New(env, "htpasswd").As(l.RunAs)
	tool.Stdin = strings.NewReader(l.Password + "\n")
	result, err := tool.Try(ctx, flags, l.File, l.User)
	result.Stdout, result.Stderr = strings.TrimSpace(result.Stdout), strings.TrimSpace(result.Stderr)
	return result, err
}
