package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/master/jobs"
)

func jobFunctions() []job.Function {
	return []job.Function{
		job.Query("jobs.list_jobs", "Lists the jobs in the history.", On(listJobs)),
		job.Query("jobs.list_jobs_filter", "Lists the latest jobs.", On(latestJobs)),
		job.Query("jobs.list_job", "Describes a job, with its minions and their returns.", On(listJob)),
		job.Query("jobs.print_job", "Describes a job under its id.", On(printJob)),
		job.Query("jobs.last_run", "Describes the latest job that matches.", On(lastRun)),
		job.Query("jobs.lookup_jid", "Returns a job's results by minion.", On(lookupJID)),
		job.Query("jobs.exit_success", "Says of each minion whether a job succeeded there.", On(exitSuccess)),
		job.Query("jobs.active", "Lists the jobs that are running.", On(active)),
		job.Query("jobs.status", "Lists jobs with the number of minions in each status.", On(status)),
		job.Define("jobs.cancel", "Stops a job wherever it has not started, and lists those minions.", On(cancel)),
	}
}

func describe(head jobs.Head) *value.Dict {
	function, arguments := head.Describe()
	started, _ := job.TimeOfJID(head.Job.JID)
	described := value.DictOf("Function", function, "Arguments", arguments, "Target", head.Target(),
		"Target-type", head.Job.TargetKind, "User", head.Job.User, "StartTime", started.Format("2006, Jan 02 15:04:05.000000"))
	if metadata, _ := head.Metadata.Decode(); metadata != nil {
		described.Set("Metadata", metadata)
	}
	return described
}

func listJobs(ctx context.Context, host *master.Host, a search) (value.Value, error) {
	heads, err := a.find(ctx, host)
	byJID := value.NewDict(len(heads))
	for _, head := range heads {
		byJID.Set(head.Job.JID, describe(head))
	}
	return job.Exit{Value: byJID, Outputter: a.Outputter}, err
}

func latestJobs(ctx context.Context, host *master.Host, a struct {
	Count int          `arg:"count,required" doc:"How many jobs."`
	_     args.Ignored `arg:"filter_find_job|display_progress"`
}) (value.Value, error) {
	heads, err := search{}.find(ctx, host)
	list := &value.List{}
	for _, head := range heads[len(heads)-min(max(a.Count, 0), len(heads)):] {
		described := describe(head)
		described.Set("JID", head.Job.JID)
		list.Append(described)
	}
	return list, err
}

type oneJob struct {
	JID string           `arg:"jid,required" doc:"The job's id."`
	_   args.Unsupported `arg:"ext_source"`
	_   args.Ignored     `arg:"display_progress,keyword"`
}

func listJob(ctx context.Context, host *master.Host, a oneJob) (value.Value, error) {
	view, err := host.Jobs.Log().View(ctx, a.JID, true)
	if err != nil {
		return nil, err
	}
	returns := &value.Dict{}
	for _, id := range view.Head.Targets {
		if standing := view.Minions[id]; standing.Returned() {
			outcome := standing.Outcome.Decode()
			entry := value.DictOf("return", outcome.Value, "retcode", outcome.Code, "success", outcome.Status == job.Succeeded)
			if outcome.Outputter != "" {
				entry.Set("out", outcome.Outputter)
			}
			returns.Set(id, entry)
		}
	}
	described := value.DictOf("jid", a.JID)
	described.Update(describe(view.Head))
	described.Update(value.DictOf("Minions", value.ListFrom(view.Head.Targets), "Result", returns))
	return described, nil
}

func printJob(ctx context.Context, host *master.Host, a oneJob) (value.Value, error) {
	described, err := listJob(ctx, host, a)
	if fields, ok := described.(*value.Dict); ok {
		fields.Delete("jid")
	}
	return value.DictOf(a.JID, described), err
}

func lastRun(ctx context.Context, host *master.Host, a search) (value.Value, error) {
	heads, err := a.find(ctx, host)
	if err != nil || len(heads) == 0 {
		return false, err
	}
	return printJob(ctx, host, oneJob{JID: heads[len(heads)-1].Job.JID})
}

func lookupJID(ctx context.Context, host *master.Host, a struct {
	oneJob
	Returned bool `arg:"returned" default:"true" doc:"Whether to show the minions that returned."`
	Missing  bool `arg:"missing" doc:"Whether to show the minions that did not."`
}) (value.Value, error) {
	returns := job.Exit{Value: &value.Dict{}}
	view, err := host.Jobs.Log().View(ctx, a.JID, true)
	if errors.Is(err, jobs.ErrUnknownJob) {
		return returns, nil
	} else if err != nil {
		return nil, err
	}
	byMinion := value.NewDict(len(view.Head.Targets))
	for _, id := range view.Head.Targets {
		if standing := view.Minions[id]; standing.Returned() && a.Returned {
			byMinion.Set(id, standing.Outcome.Decode().Value)
			returns.Outputter = cmp.Or(returns.Outputter, standing.Outcome.Outputter)
		} else if !standing.Returned() && a.Missing {
			byMinion.Set(id, "Minion did not return")
		}
	}
	returns.Value = byMinion
	return returns, nil
}

func exitSuccess(ctx context.Context, host *master.Host, a oneJob) (value.Value, error) {
	view, err := host.Jobs.Log().View(ctx, a.JID, false)
	if err != nil {
		return nil, err
	}
	succeeded := &value.Dict{}
	for _, id := range view.Head.Targets {
		succeeded.Set(id, view.Minions[id].Outcome.Status == job.Succeeded)
	}
	return succeeded, nil
}

func active(ctx context.Context, host *master.Host, _ struct {
	_ args.Ignored `arg:"display_progress"`
}) (value.Value, error) {
	byJID := &value.Dict{}
	for _, jid := range host.Jobs.OpenJIDs() {
		view, err := host.Jobs.Log().View(ctx, jid, false)
		if errors.Is(err, jobs.ErrUnknownJob) { // not yet on disk
			continue
		} else if err != nil {
			return nil, err
		}
		running, returned := &value.List{}, &value.List{}
		for _, id := range view.Head.Targets {
			if standing := view.Minions[id]; standing.Outcome.Status == job.Running {
				running.Append(value.DictOf(id, host.Fleet.Grains(id).Get("pid")))
			} else if standing.Returned() {
				returned.Append(id)
			}
		}
		if len(running.Items) > 0 {
			described := describe(view.Head)
			described.Update(value.DictOf("Running", running, "Returned", returned))
			byJID.Set(jid, described)
		}
	}
	return byJID, nil
}

func status(ctx context.Context, host *master.Host, a struct {
	search
	Statuses []string `arg:"status,keyword" doc:"Only jobs with a minion in one of these statuses."`
	Limit    int      `arg:"limit,keyword" default:"20" doc:"How many of the latest jobs to list; 0 for all."`
}) (value.Value, error) {
	heads, err := a.find(ctx, host)
	var list []value.Value
	for _, head := range slices.Backward(heads) {
		view, err := host.Jobs.Log().View(ctx, head.Job.JID, false)
		if err != nil && !errors.Is(err, jobs.ErrUnknownJob) {
			return nil, err
		} else if err != nil { // it has just aged out
			continue
		}
		counts, all := &value.Dict{}, view.Counts()
		for _, status := range slices.Sorted(maps.Keys(all)) {
			counts.Set(status.String(), all[status])
		}
		if a.Statuses == nil || slices.ContainsFunc(a.Statuses, counts.Has) {
			described := describe(head)
			described.Update(value.DictOf("JID", head.Job.JID, "Minions", counts))
			if list = append(list, described); len(list) == a.Limit {
				break
			}
		}
	}
	slices.Reverse(list)
	return value.ListOf(list...), err
}

func cancel(ctx context.Context, host *master.Host, a oneJob) (value.Value, error) {
	cancelled, err := host.Jobs.Cancel(ctx, a.JID)
	return value.ListFrom(cancelled), err
}
