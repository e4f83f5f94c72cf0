package status

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/pyre"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

func inspectionFunctions() []job.Function {
	return []job.Function{
		job.Query("ps.proc_info", "Describes a process.", processInfo),
		job.Query("ps.status", "Returns the id and name of each process in some state.", processesIn),
		job.Query("ps.get_users", "Describes who is logged in.", loggedIn),
		job.Query("ps.psaux", "Returns the lines of ps aux in which a regular expression is found, and their number.", psaux),
		job.Query("ps.lsof", "Returns what lsof says of the processes of some name.", lsof),
		job.Query("ps.netstat", "Returns the lines of netstat -nap that hold some text.", linesHolding("netstat", "-nap")),
		job.Query("ps.ss", "Returns the lines of ss -neap that hold some text.", linesHolding("ss", "-neap")),
	}
}

func processInfo(ctx context.Context, env *job.Env, a struct {
	PID   int      `arg:"pid,required" doc:"The process."`
	Names []string `arg:"attrs" doc:"The only details to return."`
}) (value.Value, error) {
	u, found := usageOf(a.PID)
	if !found {
		return nil, fmt.Errorf("process PID not found (pid=%d)", a.PID)
	}
	details, err := u.details(ctx, env)
	if len(a.Names) == 0 {
		return details, err
	}
	chosen := &value.Dict{}
	for _, name := range a.Names {
		if !details.Has(name) {
			return nil, fmt.Errorf("invalid attr name '%s'; there are %s", name, value.Repr(value.ListOf(details.Keys()...)))
		}
		chosen.Set(name, details.Get(name))
	}
	return chosen, err
}

// details has psutil's names. What the minion may not read is None, as there.
func (u usage) details(ctx context.Context, env *job.Env) (*value.Dict, error) {
	const parentColumn, niceColumn, threadsColumn = 0, 15, 16
	folder := strconv.Itoa(u.pid)
	stat, err := readCounters("stat")
	memory, _ := readCounters("meminfo") // as readable as stat
	status, _ := readCounters(folder + "/status")
	ids := func(name string) value.Value {
		row := status.find(name)
		return value.Tuple{row.at(0), row.at(1), row.at(2)}
	}
	details := value.DictOf("pid", u.pid, "ppid", u.at(parentColumn), "name", u.program, "cmdline", value.ListFrom(u.words()), "status", u.status(),
		"username", accounts.Of(env).UserName(ctx, status.first("Uid")), "uids", ids("Uid"), "gids", ids("Gid"),
		"create_time", u.started(stat.first("btime")), "nice", u.at(niceColumn), "num_threads", u.at(threadsColumn),
		"cpu_times", value.Tuple{seconds(u.at(userColumn)), seconds(u.at(systemColumn)), seconds(u.at(userColumn + 2)), seconds(u.at(systemColumn + 2))},
		"memory_percent", 100*float64(status.first("VmRSS"))/float64(max(memory.first("MemTotal"), 1)), "exe", nil, "cwd", nil, "num_fds", nil)
	var sizes value.Tuple
	for name := range strings.FieldsSeq("rss vms shared text lib data dirty") {
		sizes = append(sizes, u.memory().Get(name))
	}
	details.Set("memory_info", sizes)
	for _, link := range []string{"exe", "cwd"} {
		if target, err := os.Readlink("/proc/" + folder + "/" + link); err == nil {
			details.Set(link, target)
		}
	}
	if open, err := os.ReadDir("/proc/" + folder + "/fd"); err == nil {
		details.Set("num_fds", len(open))
	}
	return details, err
}

func processesIn(_ context.Context, _ *job.Env, a struct {
	Status string `arg:"status,required" doc:"running, sleeping, disk-sleep, stopped, tracing-stop, zombie or idle."`
}) (value.Value, error) {
	all, err := usages()
	matching := &value.List{}
	for _, u := range all {
		if u.status() == a.Status {
			matching.Append(value.DictOf("pid", u.pid, "name", u.program))
		}
	}
	return matching, err
}

func loggedIn(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	const records = "/var/run/utmp"
	all := &value.List{}
	if !files.IsFile(records) {
		return all, nil
	}
	listing, err := process.Output(ctx, env, "utmpdump", records)
	// The fields of a user's process: kind, pid, id, name, terminal, host, address and time.
	session := regexp.MustCompile(`(?m)^\[7\] \[(\d+)\] \[.*?\] \[(.*?) *\] \[(.*?) *\] \[(.*?) *\] \[.*?\] \[(.*?)\]$`)
	for _, f := range session.FindAllStringSubmatch(listing, -1) {
		pid, _ := strconv.Atoi(f[1]) // it is digits
		started, err := time.Parse(time.RFC3339, f[5])
		if err != nil {
			return nil, err
		}
		all.Append(value.DictOf("name", f[2], "terminal", f[3], "host", f[4], "started", float64(started.Unix()), "pid", pid))
	}
	return all, err
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"What to look for."`
}

func matchingLines(ctx context.Context, env *job.Env, pattern string, words ...string) ([]string, error) {
	expression, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	listing, err := process.Output(ctx, env, words...)
	return slices.DeleteFunc(strings.Split(strings.TrimRight(listing, " \n"), "\n"), func(line string) bool {
		match, _ := expression.Search(line) // a search that times out found nothing
		return match == nil
	}), err
}

func linesHolding(words ...string) func(context.Context, *job.Env, nameArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
		lines, err := matchingLines(ctx, env, regexp.QuoteMeta(a.Name), words...)
		return value.ListOf(a.Name, value.ListFrom(lines)), err
	}
}

func psaux(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
	lines, err := matchingLines(ctx, env, a.Name, "ps", "auxww")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, " ps.psaux ") }) // the command that asks
	return value.ListOf(a.Name, value.ListFrom(lines), fmt.Sprintf("%d occurence(s).", len(lines))), err     //nolint:misspell // Salt's text
}

func lsof(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
	result, err := process.Command{Argv: []string{"lsof", "-c", a.Name}, MergeOutput: true}.Run(ctx, env)
	return value.ListOf(a.Name, strings.TrimRight(result.Stdout, " \n")), err
}
