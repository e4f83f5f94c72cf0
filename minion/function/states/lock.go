package states

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// A minion's runs take turns through one file. The running one locks byte 0 and writes its
// description. Each waiting one locks the byte numbered by its time of arrival, which orders the queue.
const (
	runningByte = 0
	pollEvery   = 20 * time.Millisecond
)

// turnHolder marks the job that has the turn, whose states may start further runs.
type turnHolder struct{ atomic.Bool }

func openTurns(env *job.Env) (*os.File, error) {
	path := env.Config.CachePath("runs", url.PathEscape(env.ID)+".v1.lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
}

// takeTurn waits behind fewer than patience runs. If there are more, the error is a refusal.
func takeTurn(ctx context.Context, env *job.Env, function string, patience int) (release func(), err error) {
	holder := job.Slot[turnHolder](env.Job)
	if holder.Load() {
		return func() {}, nil
	}
	file, err := openTurns(env)
	if err != nil {
		return nil, err
	}
	release = func() {
		holder.Store(false)
		_ = files.Unlock(file) // closing unlocks too, only later
		_ = file.Close()
	}
	if err := waitForTurn(ctx, file, patience); err != nil {
		release()
		return nil, err
	}
	holder.Store(true)
	// Only a message needs this, and a full disk must not stop the run that would free it.
	_, _ = file.WriteAt(fmt.Appendf(nil, "The function %q is running as PID %d and was started at %s with jid %s\n",
		function, os.Getpid(), time.Now().Format("2006, Jan 02 15:04:05.000000"), env.JID), 0)
	return release, nil
}

func waitForTurn(ctx context.Context, file *os.File, patience int) error {
	ticket := int64(math.MaxInt64)
	for queued := false; ; {
		ahead, err := files.CountLocks(file, runningByte, ticket)
		if err != nil {
			return err
		}
		if ahead == 0 {
			if taken, err := files.LockByte(file, runningByte); taken || err != nil {
				return err
			}
		}
		if !queued {
			if ahead >= patience {
				return refusal{code: exitCompile, lines: []string{describeHolder(file)}}
			}
			ticket = time.Now().UnixNano()
			if queued, err = files.LockByte(file, ticket); err != nil {
				return err
			}
		}
		if err := clock.Sleep(ctx, pollEvery); err != nil {
			return err
		}
	}
}

func describeHolder(file *os.File) string {
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, 4096)).ReadString('\n')
	if err != nil {
		return "Another state run is starting"
	}
	return line[:len(line)-1]
}

type runningArgs struct {
	Concurrent bool `arg:"concurrent" doc:"Whether to report no run, as for a caller that would not wait for one."`
}

func running(_ context.Context, env *job.Env, a runningArgs) (value.Value, error) {
	if a.Concurrent || job.Slot[turnHolder](env.Job).Load() {
		return value.ListOf(), nil
	}
	file, err := openTurns(env)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if held, err := files.CountLocks(file, runningByte, runningByte+1); held == 0 {
		return value.ListOf(), err
	}
	return value.ListOf(describeHolder(file)), nil
}
