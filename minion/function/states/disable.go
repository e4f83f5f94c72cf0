package states

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state/run"
	"natron/state/sls"
)

type disableArgs struct {
	States names `arg:"states,required" doc:"SLS, state functions or 'highstate', as a list or with commas."`
}

func disabledNow(env *job.Env) []string { return value.Strings(env.Grains.Get(run.DisabledGrain)) }

func disable(ctx context.Context, env *job.Env, a disableArgs) (value.Value, error) {
	return switchStates(ctx, env, a.States, "disabled", func(list []string, name string) []string {
		if slices.Contains(list, name) {
			return list
		}
		return append(list, name)
	})
}

func enable(ctx context.Context, env *job.Env, a disableArgs) (value.Value, error) {
	return switchStates(ctx, env, a.States, "enabled", func(list []string, name string) []string {
		return slices.DeleteFunc(list, func(other string) bool { return other == name })
	})
}

func switchStates(ctx context.Context, env *job.Env, states names, outcome string, change func([]string, string) []string) (value.Value, error) {
	list := disabledNow(env)
	var messages []string
	for _, name := range states {
		before, already := len(list), ""
		if list = change(list, name); len(list) == before {
			already = "already "
		}
		messages = append(messages, fmt.Sprintf("Info: %s state %s%s.", name, already, outcome))
	}
	if !slices.Equal(list, disabledNow(env)) {
		if _, err := env.Call(ctx, "grains.setval", args.Of(run.DisabledGrain, value.ListFrom(list))); err != nil {
			return nil, err
		}
	}
	return value.DictOf("res", true, "msg", strings.Join(messages, "\n")), nil
}

func listDisabled(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	if list, ok := env.Grains.Find(run.DisabledGrain); ok {
		return list, nil
	}
	return "", nil
}

// disabledFiles returns a message for each of the SLS that is disabled.
func disabledFiles(env *job.Env, files names) []string {
	var messages []string
	for _, file := range files {
		key := sls.Parse(file).Key()
		for _, entry := range disabledNow(env) {
			if folder, _, wide := strings.Cut(entry, ".*"); wide && strings.HasPrefix(key, folder+".") {
				messages = append(messages, fmt.Sprintf(`The state file "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`, file, entry))
			} else if sls.Parse(entry).Key() == key {
				messages = append(messages, fmt.Sprintf(`The state file "%s" is currently disabled, to re-enable, run state.enable %[1]s.`, entry))
			}
		}
	}
	return messages
}
