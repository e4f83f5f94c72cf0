package schedule

import (
	"context"
	"errors"
	"fmt"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/minion/overlay"
)

const (
	setting   overlay.Setting = "schedule"
	switchKey string          = "enabled" // Salt's entry that turns the whole schedule off
)

// Functions returns the family schedule.
func Functions() []job.Function {
	return []job.Function{
		job.Query("schedule.list", "Lists the scheduled jobs.", list),
		job.Query("schedule.is_enabled", "Returns a job's definition, or whether the schedule is on.", isEnabled),
		job.Query("schedule.build_schedule_item", "Returns the definition that schedule.add would store.", build),
		job.Define("schedule.add", "Adds a job, with the keys that the schedule setting takes.", add),
		job.Define("schedule.modify", "Replaces a job's definition.", modify),
		job.Define("schedule.delete", "Deletes a job.", remove),
		job.Define("schedule.purge", "Deletes every job but those from the pillar.", purge),
		job.Query("schedule.save", "Confirms that the schedule is stored, as each change is at once.", save),
		job.Define("schedule.enable_job", "Lets a job run again.", switchJob(true)),
		job.Define("schedule.disable_job", "Keeps a job from running.", switchJob(false)),
		job.Define("schedule.enable", "Turns the schedule on.", switchAll(true)),
		job.Define("schedule.disable", "Turns the schedule off.", switchAll(false)),
		job.Define("schedule.run_job", "Runs a scheduled job now.", runNow),
	}
}

func current(ctx context.Context, env *job.Env) (*value.Dict, error) {
	pillar, err := env.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	all, err := setting.Merged(env.Config, pillar)
	for name := range all.Named() {
		if definition := all.Dict(name); definition != nil {
			all.Set(name, completed(name, definition))
		}
	}
	return all, err
}

// completed returns a definition with Salt's defaults and spellings.
func completed(name string, given *value.Dict) *value.Dict {
	definition := value.DictOf("name", name, "enabled", true, "jid_include", true, "maxrunning", 1)
	for key, v := range given.Named() {
		switch key {
		case "job_args", "job_kwargs":
			definition.Set(key[len("job_"):], v)
		case "persist", "saved":
		default:
			definition.Set(key, v)
		}
	}
	return definition
}

func list(ctx context.Context, env *job.Env, a struct {
	_        args.Ignored     `arg:"show_all"`
	Disabled bool             `arg:"show_disabled" default:"true" doc:"Whether to list disabled jobs too."`
	_        args.Unsupported `arg:"where"`
	AsYAML   bool             `arg:"return_yaml" default:"true" doc:"Whether to return text instead of data."`
	_        args.Ignored     `arg:"offline"`
}) (value.Value, error) {
	all, err := current(ctx, env)
	for name := range all.Named() {
		if !a.Disabled && all.Dict(name).Get("enabled") == false {
			all.Delete(name)
		}
	}
	if err != nil || !a.AsYAML {
		return all, err
	}
	saved, err := setting.Stored(env.Config)
	if err != nil {
		return nil, err
	}
	for name := range all.Named() {
		if definition := all.Dict(name); definition != nil {
			definition.Set("saved", saved.Has(name))
		}
	}
	return yaml.Dump(value.DictOf("schedule", all), yaml.DumpOptions{SortKeys: true})
}

func isEnabled(ctx context.Context, env *job.Env, a struct {
	Name string `arg:"name" doc:"The job."`
}) (value.Value, error) {
	all, err := current(ctx, env)
	if a.Name == "" {
		return all.Get(switchKey) != false, err
	}
	return all.Dict(a.Name).Copy(), err
}

type named struct {
	Name string `arg:"name,required" doc:"The job's name."`
	Test bool   `arg:"test,keyword" doc:"Whether only to say what would change."`
}

type defined struct {
	named
	Definition *value.Dict `arg:",extra"`
}

func (a defined) checked() (*value.Dict, error) {
	definition := completed(a.Name, a.Definition)
	_, err := parse(definition)
	return definition, err
}

func build(_ context.Context, _ *job.Env, a defined) (value.Value, error) { return a.checked() }

func report(ok bool, changes *value.Dict, format string, a ...any) *value.Dict {
	return value.DictOf("changes", changes.Copy(), "comment", fmt.Sprintf(format, a...), "result", ok)
}

// change stores a definition and returns done, or in a dry run says that the job would be so.
func (a named) change(env *job.Env, definition value.Value, would string, done *value.Dict) (value.Value, error) {
	if a.Test {
		return report(true, nil, "Job: %s would be %s schedule.", a.Name, would), nil
	}
	return done, setting.Store(env, a.Name, definition)
}

func add(ctx context.Context, env *job.Env, a defined) (value.Value, error) {
	all, err := current(ctx, env)
	definition, fault := a.checked()
	if err = errors.Join(err, fault); err != nil || all.Has(a.Name) || a.Name == switchKey {
		return report(false, nil, "Job %s already exists in schedule.", a.Name), err
	}
	return a.change(env, definition, "added to", report(true, value.DictOf(a.Name, "added"), "Added job: %s to schedule.", a.Name))
}

func modify(ctx context.Context, env *job.Env, a defined) (value.Value, error) {
	all, err := current(ctx, env)
	old := all.Dict(a.Name)
	if err != nil || old == nil {
		return report(false, nil, "Job %s does not exist in schedule.", a.Name), err
	} else if !a.Definition.Has("function") {
		a.Definition.Set("function", old.Get("function"))
	}
	definition, err := a.checked()
	if err != nil || value.Equal(old, definition) {
		return report(true, nil, "Job %s in correct state", a.Name), err
	}
	changes := value.DictOf(a.Name, value.DictOf("old", old, "new", definition))
	return a.change(env, definition, "modified in", report(true, changes, "Modified job: %s in schedule.", a.Name))
}

func remove(ctx context.Context, env *job.Env, a struct {
	named
	_ args.Ignored `arg:"persist|offline"`
}) (value.Value, error) {
	own, err := setting.Merged(env.Config, nil)
	if err != nil {
		return nil, err
	} else if own.Dict(a.Name) != nil {
		return a.change(env, nil, "deleted from", report(true, value.DictOf(a.Name, "removed"), "Deleted Job %s from schedule.", a.Name))
	}
	all, err := current(ctx, env)
	if all.Has(a.Name) {
		return report(false, nil, "Job %s comes from the pillar; remove it there, or disable it.", a.Name), err
	}
	return report(true, nil, "Job %s does not exist.", a.Name), err
}

func purge(_ context.Context, env *job.Env, a struct {
	Test bool         `arg:"test,keyword" doc:"Whether only to say what would change."`
	_    args.Ignored `arg:"persist|offline"`
}) (value.Value, error) {
	own, err := setting.Merged(env.Config, nil)
	changes, comments := &value.Dict{}, &value.List{}
	for name := range own.Without(switchKey).Named() {
		if a.Test {
			comments.Append("Job: " + name + " would be deleted from schedule.")
		} else if err == nil {
			err = setting.Store(env, name, nil)
			changes.Set(name, "removed")
			comments.Append("Deleted job: " + name + " from schedule.")
		}
	}
	return value.DictOf("changes", changes, "comment", comments, "result", true), err
}

func save(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return value.DictOf("comment", "Schedule (non-pillar items) saved.", "result", true), nil
}

func switchWords(on bool) (title, word string) {
	if on {
		return "Enabled", "enabled"
	}
	return "Disabled", "disabled"
}

func switchJob(on bool) func(context.Context, *job.Env, named) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a named) (value.Value, error) {
		all, err := current(ctx, env)
		definition := all.Dict(a.Name)
		if err != nil || definition == nil {
			return report(false, nil, "Job %s does not exist.", a.Name), err
		}
		definition.Set("enabled", on)
		title, word := switchWords(on)
		return a.change(env, definition, word+" in", report(true, value.DictOf(a.Name, word), "%s Job %s in schedule.", title, a.Name))
	}
}

func switchAll(on bool) func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		title, word := switchWords(on)
		return report(true, value.DictOf("schedule", word), "%s schedule on minion.", title), setting.Store(env, switchKey, on)
	}
}

func runNow(ctx context.Context, env *job.Env, a struct {
	Name  string `arg:"name,required" doc:"The job's name."`
	Force bool   `arg:"force" doc:"Whether to run it even if it is disabled."`
}) (value.Value, error) {
	all, err := current(ctx, env)
	if err != nil || all.Dict(a.Name) == nil {
		return value.DictOf("comment", "Job "+a.Name+" does not exist.", "result", false), err
	}
	e, err := parse(all.Dict(a.Name))
	if err != nil || !e.Enabled && !a.Force {
		return value.DictOf("comment", "Job "+a.Name+" is disabled.", "result", true), err
	}
	step := e.request().Steps[0]
	if outcome := env.Run(ctx, step.Function, step.Call); outcome.Status != job.Succeeded {
		return value.DictOf("comment", "Job "+a.Name+" failed.", "result", false, "return", outcome.Value), nil
	}
	return value.DictOf("comment", "Scheduling Job "+a.Name+" on minion.", "result", true), nil
}
