package runner

import (
	"context"
	"errors"
	"slices"

	"natron/internal/args"
	"natron/internal/clock"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/version"
	"natron/master"
	"natron/master/keys"
)

func manageFunctions() []job.Function {
	up := job.Query("manage.up", "Lists the minions that answer.", On(listUp))
	down := job.Query("manage.not_present", "Lists the minions that do not answer.", On(listDown))
	return []job.Function{
		job.Query("manage.status", "Lists the minions that answer, and those that do not.", On(presence)),
		up, up.Alias("manage.present"), up.Alias("manage.alived"), up.Alias("manage.joined"), up.Alias("manage.allowed"), up.Alias("manage.list_state"),
		down, down.Alias("manage.not_alived"), down.Alias("manage.not_joined"), down.Alias("manage.not_allowed"), down.Alias("manage.list_not_state"),
		job.Query("manage.down", "Lists the minions that do not answer, and can delete their keys.", On(removeDown)),
		job.Query("manage.versions", "Groups the minions by their release of Natron.", On(versions)),
	}
}

type pingArgs struct {
	Targeting
	Timeout float64      `arg:"timeout" doc:"The seconds to wait for a minion that is connected and silent."`
	_       args.Ignored `arg:"gather_job_timeout|output"`
}

func (a pingArgs) ping(ctx context.Context, host *master.Host) (up, down []string, err error) {
	matched, err := a.Match(ctx, host)
	patience := host.Config.Seconds("timeout")
	if a.Timeout > 0 {
		patience = clock.Seconds(a.Timeout)
	}
	up = host.Fleet.Ping(ctx, matched, patience)
	return up, slices.DeleteFunc(matched, func(id string) bool {
		_, answered := slices.BinarySearch(up, id)
		return answered
	}), errors.Join(err, ctx.Err())
}

func presence(ctx context.Context, host *master.Host, a pingArgs) (value.Value, error) {
	up, down, err := a.ping(ctx, host)
	return value.DictOf("up", value.ListFrom(up), "down", value.ListFrom(down)), err
}

func listUp(ctx context.Context, host *master.Host, a pingArgs) (value.Value, error) {
	up, _, err := a.ping(ctx, host)
	return value.ListFrom(up), err
}

func listDown(ctx context.Context, host *master.Host, a pingArgs) (value.Value, error) {
	_, down, err := a.ping(ctx, host)
	return value.ListFrom(down), err
}

func removeDown(ctx context.Context, host *master.Host, a struct {
	Remove bool `arg:"removekeys" doc:"Whether to delete their keys."`
	pingArgs
}) (value.Value, error) {
	if a.Remove && host.JustStarted() {
		return nil, errors.New("the master has only just started, and minions may still be coming back; try again in a minute")
	}
	_, down, err := a.ping(ctx, host)
	for _, id := range down {
		if a.Remove && err == nil {
			err = host.Keys.Move(ctx, id, host.Keys.Get(id).Key, keys.Accepted, "")
		}
	}
	return value.ListFrom(down), err
}

func versions(ctx context.Context, host *master.Host, _ job.NoArgs) (value.Value, error) {
	groups := &value.Dict{}
	up, down, err := pingArgs{Targeting: Targeting{Target: "*"}}.ping(ctx, host)
	add := func(group, id string, release value.Value) {
		value.MergeInto(groups, value.DictOf(group, value.DictOf(id, release)), false)
	}
	for _, id := range up {
		if release := host.Fleet.Grains(id).Text("natronversion"); release == version.Natron() {
			add("Up to date", id, release)
		} else {
			add("Minion requires update", id, release)
		}
	}
	for _, id := range down {
		add("Minion offline", id, false)
	}
	groups.Set("Master", version.Natron())
	return groups, err
}
