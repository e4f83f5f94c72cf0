package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/argv"
	"natron/internal/value"
	"natron/state"
	"natron/state/gitclient"
)

type configArgs struct {
	Name   string `arg:"name,required" doc:"The key; for config_unset, a regular expression."`
	Repo   string `arg:"repo" doc:"The repository to configure."`
	Global bool   `arg:"global" doc:"Configure the user, in place of a repository."`
	gitclient.Local
}

func (a configArgs) open(env state.Env) (gitclient.Repo, error) {
	repo := a.In(env.Env, a.Repo)
	if a.Global {
		return repo.Outside(), nil
	} else if a.Repo == "" {
		return repo, errors.New("Non-global config options require the 'repo' argument to be set")
	}
	return repo, nil
}

type setArgs struct {
	configArgs
	Value    *string     `arg:"value" doc:"Its value."`
	Multivar value.Value `arg:"multivar" doc:"Its several values."`
}

func configSet(ctx context.Context, env state.Env, a setArgs) (state.Plan, error) {
	repo, err := a.open(env)
	if err == nil && (a.Value == nil) == (a.Multivar == nil) {
		err = errors.New("Only one of 'value' and 'multivar' is permitted, and one is needed")
	}
	if err != nil {
		return state.Plan{}, err
	}
	wanted := value.Strings(a.Multivar)
	if text, ok := a.Multivar.(string); ok {
		wanted = strings.Split(text, ",")
	}
	shown := value.Repr(value.ListFrom(wanted))
	if a.Value != nil {
		wanted, shown = []string{*a.Value}, "'"+*a.Value+"'"
	}
	key, current := strings.Join(argv.When(a.Global, "Global key "), "")+"'"+a.Name+"'", repo.Values(ctx, a.Name)
	if slices.Equal(current, wanted) {
		return state.Unchanged("%s is already set to %s", key, shown), nil
	}
	change, verb := value.DictOf("old", value.ListFrom(current), "new", value.ListFrom(wanted)), "set to"
	if len(current) == 0 {
		change.Set("old", nil)
		verb = "added as"
	}
	return state.Change(state.Would(change, "%s would be %s %s", key, verb, shown), state.Done(value.DictOf(a.Name, change), "%s was %s %s", key, verb, shown),
		func(ctx context.Context) error { return repo.SetValues(ctx, a.Name, wanted) }), nil
}

type unsetArgs struct {
	configArgs
	ValueRegex string `arg:"value_regex" doc:"A regular expression for the values to remove."`
	All        bool   `arg:"all" doc:"Allow the removal of several values of one key."`
}

func configUnset(ctx context.Context, env state.Env, a unsetArgs) (state.Plan, error) {
	repo, err := a.open(env)
	if err != nil {
		return state.Plan{}, err
	}
	matches, err := repo.Config(ctx, "^"+strings.TrimRight(strings.TrimLeft(a.Name, "^"), "$")+"$", a.ValueRegex)
	if matches.Len() == 0 {
		return state.Unchanged("No matching keys are set"), err
	}
	for key, values := range matches.Named() {
		if texts := value.Strings(values); len(texts) > 1 && !a.All {
			return state.Plan{}, fmt.Errorf("Multivar(s) matched by the key expression (set 'all' to True to force removal): %s (%s)", key, strings.Join(texts, ", "))
		}
	}
	return state.Change(state.Would(matches, "%d key(s) would have value(s) unset", matches.Len()), state.Done(matches, "Value(s) successfully unset"), func(ctx context.Context) error {
		for key := range matches.Named() {
			if _, err := repo.Exec(ctx, "config", repo.ConfigScope(), "--unset-all", "--", key, a.ValueRegex); err != nil {
				return err
			}
		}
		return nil
	}), nil
}
