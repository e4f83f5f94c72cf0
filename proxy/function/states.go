package function

import (
	"context"
	"fmt"

	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/file"
)

// States returns the family netconfig.
func States() []state.Function {
	managed := state.Define("netconfig.managed", "Give a device the configuration that a template describes.", managed)
	saved := state.Define("netconfig.saved", "Keep a copy of a device's configuration in a file on the proxy's host.", saved)
	managed.PassesOn = true
	return []state.Function{managed, saved}
}

type managedArgs struct {
	Name string `arg:"name,required" doc:"The state's name."`
	templateArgs
}

func managed(ctx context.Context, env state.Env, a managedArgs) (state.Plan, error) {
	d, err := deviceOf(env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	text, err := a.render(ctx, env.Env)
	if err != nil {
		return state.Plan{}, err
	}
	run := func(dry bool) func(context.Context) (state.Result, error) {
		return func(ctx context.Context) (state.Result, error) {
			how := a.loading
			how.Test = how.Test || dry
			return resultOf(how.load(ctx, env.Env, d, text), how), nil
		}
	}
	return state.Plan{DryRun: run(true), Apply: run(false)}, nil
}

func resultOf(loaded *value.Dict, how loading) state.Result {
	comment, changes := loaded.Text("comment"), value.DictOf("diff", loaded.Get("diff"))
	if loaded.Has("commit_id") {
		changes.Set("commit_id", loaded.Get("commit_id"))
	}
	details := ""
	if how.Debug {
		changes.Set("loaded_config", loaded.Get("loaded_config"))
		details = "\n\nLoaded config:\n\n" + loaded.Text("loaded_config")
	}
	switch {
	case loaded.Get("result") == false:
		return state.Result{Comment: comment + details}
	case loaded.Get("already_configured") == true:
		return state.Done(nil, "%s%s", comment, details)
	case how.Test:
		return state.Would(changes, "%s\n\nConfiguration diff:\n\n%s%s", comment, loaded.Text("diff"), details)
	case !how.Commit:
		return state.Done(changes, "Configuration loaded, and not yet committed.")
	}
	return state.Done(changes, "Configuration changed!\n%s", comment)
}

type savedArgs struct {
	Name   string      `arg:"name,required" doc:"The file."`
	Source string      `arg:"source" default:"running" doc:"The configuration: running, startup or candidate."`
	Mode   value.Value `arg:"mode" doc:"The file's mode. A new file gets 0600, as configurations hold secrets."`
	Extra  *value.Dict `arg:",extra" doc:"Further arguments of file.managed, such as user and makedirs."`
}

func saved(ctx context.Context, env state.Env, a savedArgs) (state.Plan, error) {
	d, err := deviceOf(env.Env)
	if err == nil {
		err = checkSource(a.Source)
	}
	if err != nil {
		return state.Plan{}, err
	}
	text, err := d.Config(ctx, a.Source)
	if err != nil {
		return state.Plan{}, err
	} else if text == "" && !value.Truth(a.Extra.Get("allow_empty")) {
		return state.Plan{}, fmt.Errorf("the device's %s configuration is empty", a.Source)
	}
	if a.Mode == nil && !files.Exists(a.Name) {
		a.Mode = "0600"
	}
	keywords := value.DictOf("name", a.Name, "contents", text, "mode", a.Mode)
	for name, given := range a.Extra.Named() {
		if name == "template" { // the text is the device's, and must not be run
			return state.Plan{}, args.UnknownError(name, nil)
		}
		keywords.Set(name, given)
	}
	return file.Managed().Plan(ctx, env, keywords)
}
