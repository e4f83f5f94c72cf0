package status

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/strftime"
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
		job.Query("ps.boot_time", "Returns when the machine booted, in seconds since 1970.", bootTime),
		job.Query("ps.top", "Describes the processes that use the processors most.", top),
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

func (a searchArgs) find(ctx context.Context, env *job.Env) ([]int, error) {
	return a.findBy(ctx, env, func(text string) bool { return strings.Contains(text, a.Text) })
}

func (a searchArgs) findBy(ctx context.Context, env *job.Env, matches func(string) bool) (ids []int, err error) {
	all, err := procs.List()
	for _, p := range all {
		if (matches(p.Name) || a.Full && matches(p.Command)) && (a.User == "" || accounts.Of(env).UserName(ctx, p.UID) == a.User) {
			ids = append(ids, p.PID)
		}
	}
	return ids, err
}

func pgrep(ctx context.Context, env *job.Env, a struct {
	searchArgs
	IsPattern bool `arg:"pattern_is_regex,keyword" doc:"The text is a regular expression."`
}) (value.Value, error) {
	if !a.IsPattern {
		a.Text = regexp.QuoteMeta(a.Text)
	}
	expression, err := pyre.Compile(a.Text, 0)
	if err != nil {
		return nil, err
	}
	ids, err := a.findBy(ctx, env, func(text string) bool {
		match, _ := expression.Search(text) // a search that times out found nothing
		return match != nil
	})
	if len(ids) == 0 {
		return nil, err
	}
	return value.ListFrom(ids), err
}

func bootTime(_ context.Context, _ *job.Env, a struct {
	Format string `arg:"time_format" doc:"A format of strftime to return it in."`
}) (value.Value, error) {
	stat, err := readCounters("stat")
	if a.Format != "" {
		return strftime.Format(time.Unix(int64(stat.first("btime")), 0), a.Format), err
	}
	return stat.first("btime"), err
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
