// Package process runs commands for a job. A command gets its own process group, user, folder,
// umask and environment, so nothing about it reaches another job.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"natron/internal/job"
	"natron/internal/system/accounts"
)

// Command says what to run, and how. Only Argv is needed.
type Command struct {
	Argv        []string
	Dir         string   // "/" if empty
	Root        string   // a folder to chroot into
	Env         []string // KEY=VALUE, over the job's environment
	CleanEnv    bool     // start from nothing, not from the job's environment
	KeepLocale  bool     // do not set the locale to C
	PrependPath string
	User, Group string // names or numbers; the job's RunAs is not applied here
	LoginShell  string // if set, User gets the environment of a login with this shell
	Umask       *fs.FileMode
	Stdin       io.Reader
	Timeout     time.Duration
	MergeOutput bool // send standard error to standard output
	// Survive keeps the command and its children running if the job is killed or the minion stops.
	// It is for package transactions and for whatever starts a daemon.
	Survive bool
}

// Result is how a command ended.
type Result struct {
	PID            int
	Code           int // minus the signal's number, if one ended it
	Stdout, Stderr string
	TimedOut       bool
}

// ExitError reports a command that had to succeed, and did not.
type ExitError struct {
	Program string
	Result
}

func (e *ExitError) Error() string {
	if e.TimedOut {
		return fmt.Sprintf("Command '%s' timed out", e.Program)
	}
	detail := strings.TrimSpace(e.Stderr)
	if detail == "" {
		detail = strings.TrimSpace(e.Stdout)
	}
	return fmt.Sprintf("Command '%s' failed with return code %d: %s", e.Program, e.Code, detail)
}

// Output runs a program that has to succeed, and returns its standard output.
func Output(ctx context.Context, env *job.Env, argv ...string) (string, error) {
	return Command{Argv: argv}.Output(ctx, env)
}

// Output is Run for a command that has to succeed. Any other end is an *ExitError.
func (c Command) Output(ctx context.Context, env *job.Env) (string, error) {
	result, err := c.Run(ctx, env)
	if err == nil && (result.Code != 0 || result.TimedOut) {
		err = &ExitError{Program: c.Argv[0], Result: result}
	}
	return result.Stdout, err
}

// Run runs the command to its end. A non-zero exit and a time-out are results, not errors.
func (c Command) Run(ctx context.Context, env *job.Env) (Result, error) {
	cmd, err := c.prepare(ctx, env)
	if err != nil {
		return Result{}, err
	}
	defer accounts.Of(env).Forget()
	streams, err := attach(cmd, c)
	if err != nil {
		return Result{}, err
	}
	if err := cmd.Start(); err != nil {
		_, _, _ = streams.collect()
		return Result{}, fmt.Errorf("Unable to run command '%s': %w", c.Argv[0], err)
	}
	result := Result{PID: cmd.Process.Pid}
	result.TimedOut, err = c.wait(ctx, cmd)
	if err != nil && c.Survive {
		streams.abandon()
		return result, err
	}
	var outputErr error
	result.Stdout, result.Stderr, outputErr = streams.collect()
	result.Code = exitCode(cmd.ProcessState)
	return result, errors.Join(err, outputErr)
}

// Start leaves the command running on its own, without input or output, and returns its process id.
func (c Command) Start(ctx context.Context, env *job.Env) (int, error) {
	c.Survive = true
	cmd, err := c.prepare(ctx, env)
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("Unable to run command '%s': %w", c.Argv[0], err)
	}
	go func() { _, _ = c.wait(context.WithoutCancel(ctx), cmd) }()
	return cmd.Process.Pid, nil
}

func (c Command) wait(ctx context.Context, cmd *exec.Cmd) (timedOut bool, err error) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		close(exited)
	}()
	var deadline <-chan time.Time
	if c.Timeout > 0 {
		deadline = time.After(c.Timeout)
	}
	select {
	case <-exited:
		return false, nil
	case <-deadline:
		timedOut = true
	case <-ctx.Done():
		if err = context.Cause(ctx); c.Survive {
			return false, err
		}
	}
	endGroup(cmd.Process.Pid, exited)
	return timedOut, err
}

// endGroup gives a process group a moment to tidy up, and then kills what is left of it.
func endGroup(leader int, exited <-chan struct{}) {
	_ = syscall.Kill(-leader, syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(2 * time.Second):
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	<-exited
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}

// Cmd returns the command unstarted, for a caller that talks to it while it runs.
func (c Command) Cmd(ctx context.Context, env *job.Env) (*exec.Cmd, error) {
	return c.prepare(ctx, env)
}
