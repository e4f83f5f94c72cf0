package states

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state/pillar"
)

// names is a list, or text with commas.
type names []string

// UnmarshalArg refuses an empty name: an unset shell variable must not come to mean the highstate.
func (n *names) UnmarshalArg(v value.Value) error {
	*n = value.CommaList(v)
	for i, name := range *n {
		(*n)[i] = strings.TrimSpace(name)
	}
	if *n = slices.DeleteFunc(*n, func(name string) bool { return name == "" }); len(*n) == 0 {
		return errors.New("it is empty")
	}
	return nil
}

// testFlag is a boolean that takes nothing else for one, as a slip would make a dry run real.
type testFlag struct{ given, on bool }

// UnmarshalArg implements args.Unmarshaler. If several spellings disagree, the dry run wins.
func (t *testFlag) UnmarshalArg(v value.Value) error {
	word := strings.ToLower(value.Str(v))
	if word != "true" && word != "false" {
		return fmt.Errorf("expected True or False, not %s", value.Repr(v))
	}
	t.given, t.on = true, t.on || word == "true"
	return nil
}

// compileOptions say what a tree is compiled with.
type compileOptions struct {
	Test      testFlag `arg:"test|Test|TEST" doc:"Whether to report what would change, and change nothing."`
	Saltenv   string   `arg:"saltenv,keyword" doc:"The environment of the states."`
	Pillarenv string   `arg:"pillarenv,keyword" doc:"The one environment of the pillar."`
	pillar.Inline
	Queue      value.Value      `arg:"queue,keyword" doc:"True to wait for earlier runs, or a number to wait only if there are fewer than that."`
	Concurrent bool             `arg:"concurrent,keyword" doc:"Whether to run beside another run, which is rarely safe."`
	_          args.Unsupported `arg:"localconfig|force|cache,keyword"`
	Sync       names            `arg:"sync_mods,keyword" doc:"The kinds of the site's Python to sync first, such as modules,states, or all."`
	_          args.Ignored     `arg:"cache_name|orchestration_jid,keyword"`
}

// runOptions say how states are run.
type runOptions struct {
	compileOptions
	Exclude value.Value `arg:"exclude,keyword" doc:"The SLS to leave out, or a list as in an exclude declaration."`
	Mock    bool        `arg:"mock,keyword" doc:"Whether to follow the requisites without calling any state function."`
	Terse   bool        `arg:"terse,keyword" doc:"Whether to leave out the results that succeeded without changes."`
	Events  *bool       `arg:"state_events,keyword" doc:"Whether to send an event as each state ends."`
}

// prepare returns the job's Env with these options, and with a fresh pillar.
func (o compileOptions) prepare(ctx context.Context, env *job.Env) (*job.Env, error) {
	saltenv := cmp.Or(o.Saltenv, env.Config.Text("saltenv"))
	if env.Config.Bool("lock_saltenv") && saltenv != env.Config.Text("saltenv") {
		return nil, errors.New("lock_saltenv is enabled, saltenv cannot be changed")
	}
	if err := o.syncFirst(ctx, env, cmp.Or(saltenv, "base")); err != nil {
		return nil, err
	}
	data, err := o.compilePillar(ctx, env)
	if err != nil {
		return nil, pillarRefusal(err)
	}
	test := o.Test.on
	if !o.Test.given {
		test = env.Config.Bool("test") || data.Get("test") == true || env.Grains.Get("test") == true
	}
	settings := value.DictOf("test", test)
	if saltenv != "" {
		settings.Set("saltenv", saltenv)
	}
	if pillarenv := pillar.Environment(env.Config, o.Pillarenv, o.Saltenv); pillarenv != "" {
		settings.Set("pillarenv", pillarenv)
	}
	prepared := env.WithPillar(data)
	prepared.Config, prepared.Saltenv = env.Config.With(settings), saltenv
	return prepared, nil
}

func (o compileOptions) compilePillar(ctx context.Context, env *job.Env) (*value.Dict, error) {
	return pillar.Fresh(ctx, env, pillar.Environment(env.Config, o.Pillarenv, o.Saltenv), o.Inline)
}

// patience returns how many runs ahead are too many to wait for.
func (o compileOptions) patience(env *job.Env) (int, error) {
	queue := o.Queue
	if queue == nil {
		queue = env.Config.Get("state_queue")
	}
	if limit, ok := queue.(int); ok && limit > 0 {
		return limit, nil
	}
	var waits bool
	if err := args.Convert(queue, &waits); err != nil {
		return 0, fmt.Errorf("argument 'queue': %w", err)
	} else if waits {
		return math.MaxInt, nil
	}
	return 0, nil
}

func (o runOptions) excluded() []value.Value {
	if items, ok := value.Items(o.Exclude); ok || !value.Truth(o.Exclude) {
		return items
	}
	if _, ok := o.Exclude.(*value.Dict); ok {
		return []value.Value{o.Exclude}
	}
	return value.ListFrom(strings.Fields(strings.ReplaceAll(value.Str(o.Exclude), ",", " "))).Items
}
