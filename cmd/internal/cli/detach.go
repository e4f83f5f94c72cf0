package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// detachedVariable tells a daemon that its third file is a pipe to the command that started it.
const detachedVariable = "NATRON_DETACHED"

// detach starts the same command again in a session of its own. It fails if that does at once, as
// when the port is taken.
func detach() error {
	const patience = 500 * time.Millisecond
	program, err := os.Executable()
	if err != nil {
		return err
	}
	news, childsEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer news.Close()
	child := &exec.Cmd{Path: program, Args: append(slices.Clone(os.Args), "--daemon=false"), Env: append(os.Environ(), detachedVariable+"=1"),
		ExtraFiles: []*os.File{childsEnd}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := errors.Join(child.Start(), childsEnd.Close(), news.SetReadDeadline(time.Now().Add(patience))); err != nil {
		return err
	}
	if failure, err := io.ReadAll(news); !errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New(cmp.Or(string(failure), "the daemon stopped as it started"))
	}
	return nil
}

// parentOfDaemon returns a function that passes a failure on to detach, if that started this process.
func parentOfDaemon() func(error) error {
	if os.Getenv(detachedVariable) == "" {
		return func(err error) error { return err }
	}
	const descriptor = 3
	_ = os.Unsetenv(detachedVariable) // the name is valid
	syscall.CloseOnExec(descriptor)
	parent := os.NewFile(descriptor, "parent")
	return func(err error) error {
		if err != nil {
			fmt.Fprint(parent, err)
		}
		return err
	}
}
