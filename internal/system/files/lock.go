package files

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// LockByte takes one byte of a file, unless another open file holds it, in this process or any
// other. The lock ends with the process.
func LockByte(file *os.File, offset int64) (taken bool, err error) {
	err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return false, nil
	}
	return err == nil, err
}

// Unlock gives up every lock. Closing is not enough while a child that is starting shares the file.
func Unlock(file *os.File) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
}

// CountLocks returns how many locks other open files hold on the bytes from start up to end.
func CountLocks(file *os.File, start, end int64) (int, error) {
	if start >= end {
		return 0, nil
	}
	held := unix.Flock_t{Type: unix.F_WRLCK, Start: start, Len: end - start}
	if err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &held); err != nil || held.Type == unix.F_UNLCK {
		return 0, err
	}
	before, errBefore := CountLocks(file, start, held.Start)
	after, errAfter := CountLocks(file, max(held.Start+held.Len, start+1), end)
	return before + 1 + after, errors.Join(errBefore, errAfter)
}
