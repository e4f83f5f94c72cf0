package status

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/procs"
	"natron/internal/value"
)

func processFunctions() []job.Function {
	return []job.Function{
		job.Query("status.pid", "Returns the ids of the processes whose command line matches, one to a line.", pids),
		job.Query("status.procs", "Returns each process's user and command line.", describeProcesses),
		job.Query("ps.get_pid_list", "Returns every process id.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			ids, err := searchArgs{}.find(ctx, env)
			return value.ListFrom(ids), err
		}),
		job.Query("ps.pgrep", "Returns the ids of the processes whose name holds some text, or None.", pgrep),
		job.Define("ps.pkill", "Signals the processes whose name holds some text.", pkill),
		job.Define("ps.kill_pid", "Signals a process, and reports whether it was there.", killProcess),
		job.Query("ps.boot_time", "Returns when the machine booted, in seconds since 1970.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
			seconds, err := secondsUp()
			return int(time.Now().Unix()) - seconds, err
		}),
	}
}

func pids(_ context.Context, _ *job.Env, a struct {
	Pattern string `arg:"sig,required" doc:"A regular expression."`
}) (value.Value, error) {
	matching, err := procs.Matching(a.Pattern)
	var lines []string
	for _, p := range matching {
		lines = append(lines, strconv.Itoa(p.PID))
	}
	return strings.Join(lines, "\n"), err
}

func describeProcesses(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	all, err := procs.List()
	described := value.NewDict(len(all))
	for _, p := range all {
		described.Set(strconv.Itoa(p.PID), value.DictOf("user", accounts.Of(env).UserName(ctx, p.UID), "cmd", p.Command))
	}
	return described, err
}

type searchArgs struct {
	Text string `arg:"pattern,required" doc:"The text to look for."`
	User string `arg:"user" doc:"Only this user's processes."`
	Full bool   `arg:"full,keyword" doc:"Look in the whole command line."`
}

func (a searchArgs) find(ctx context.Context, env *job.Env) (ids []int, err error) {
	all, err := procs.List()
	for _, p := range all {
		if (strings.Contains(p.Name, a.Text) || a.Full && strings.Contains(p.Command, a.Text)) && (a.User == "" || accounts.Of(env).UserName(ctx, p.UID) == a.User) {
			ids = append(ids, p.PID)
		}
	}
	return ids, err
}

func pgrep(ctx context.Context, env *job.Env, a searchArgs) (value.Value, error) {
	ids, err := a.find(ctx, env)
	if len(ids) == 0 {
		return nil, err
	}
	return value.ListFrom(ids), err
}

func pkill(ctx context.Context, env *job.Env, a struct {
	searchArgs
	Signal int `arg:"signal" default:"15" doc:"The signal's number."`
}) (value.Value, error) {
	if strings.TrimSpace(a.Text) == "" {
		return nil, errors.New("an empty pattern would match every process")
	}
	ids, err := a.find(ctx, env)
	if ids = slices.DeleteFunc(ids, func(id int) bool { return syscall.Kill(id, syscall.Signal(a.Signal)) != nil }); len(ids) == 0 {
		return nil, err
	}
	return value.DictOf("killed", value.ListFrom(ids)), err
}

func killProcess(_ context.Context, _ *job.Env, a struct {
	PID    int `arg:"pid,required" doc:"The process."`
	Signal int `arg:"signal" default:"15" doc:"The signal's number."`
}) (value.Value, error) {
	if a.PID <= 0 || a.PID > math.MaxInt32 { // the kernel would take it for a group, or for everything
		return nil, errors.New("pid has to be the id of one process")
	}
	err := syscall.Kill(a.PID, syscall.Signal(a.Signal))
	if errors.Is(err, syscall.ESRCH) {
		return false, nil
	}
	return true, err
}
