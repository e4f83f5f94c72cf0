package archive

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/internal/system/accounts"
)

// asUser runs work with a user's rights to files, on a thread of its own so that other jobs keep
// theirs. Work must not reach files from further goroutines.
func asUser(ctx context.Context, env *job.Env, name string, work func() error) error {
	if name == "" {
		return work()
	}
	user, err := accounts.Of(env).User(ctx, name)
	if err != nil {
		return err
	} else if user.UID == os.Geteuid() {
		return work()
	}
	groups, err := accounts.Of(env).GroupIDs(ctx, user)
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so the thread ends with the goroutine
		defer func() {
			if fault := recover(); fault != nil { // it fails one job, as it would in the job's own goroutine
				done <- fmt.Errorf("a bug in Natron: %v", fault)
			}
		}()
		if err := becomeForFiles(user, groups); err != nil {
			done <- fmt.Errorf("cannot act as %s: %w", name, err)
		} else {
			done <- work()
		}
	}()
	return <-done
}

// becomeForFiles changes the calling thread alone, which package syscall's functions would not.
func becomeForFiles(user accounts.User, groups []int) error {
	if err := errors.Join(unix.Setgroups(groups), unix.Setfsgid(user.GID), unix.Setfsuid(user.UID)); err != nil {
		return err
	}
	// These calls report no refusal. Given -1 they only say what holds.
	uid, _ := unix.SetfsuidRetUid(-1)
	gid, _ := unix.SetfsgidRetGid(-1)
	if uid != user.UID || gid != user.GID {
		return os.ErrPermission
	}
	return nil
}
