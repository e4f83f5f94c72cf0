package custom

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/fileserver"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/python"
	"natron/internal/value"
)

// AddGrains lays the site's _grains over the grains of outline, which needs only Config, Grains,
// Functions, Log and Process. A failure is logged and no more: the minion has to start, so that it
// can be sent the mended module.
func AddGrains(ctx context.Context, outline job.Env) {
	env := outline.WithPillar(&value.Dict{})
	env.ID, env.Job, env.Files = env.Config.Text("id"), &job.Store{}, fileserver.NewRoots(nil, fileserver.RootsOptions{})
	env.Grains.Set("id", env.ID)
	env.Functions = commandsOnly{env.Functions}
	defer env.Job.Close()
	var found value.Value
	modules, err := python.Modules(env, "grains")
	if len(modules) > 0 {
		found, err = python.Call(ctx, env, python.Request{Operation: "collect_grains", Arguments: &value.Dict{}})
	}
	if err != nil {
		env.Log.Error("the site's grains are missing", "error", err)
	}
	parts, _ := value.Items(found)
	for _, part := range parts {
		if grains, _ := part.(*value.Dict); env.Config.Bool("grains_deep_merge") {
			value.MergeInto(env.Grains, grains, false)
		} else {
			env.Grains.Update(grains)
		}
	}
}

// commandsOnly is the functions that work before there is a minion.
type commandsOnly struct{ job.Functions }

func (c commandsOnly) Lookup(ctx context.Context, env *job.Env, name string) (*job.Function, error) {
	switch family, _, _ := strings.Cut(name, "."); family {
	case "cmd", "file", "network", "slsutil", "http":
		return c.Functions.Lookup(ctx, env, name)
	}
	return nil, &job.UnavailableError{Name: name, Reason: "A grain module has only cmd, file, network, slsutil and http."}
}

// HasPillar reports whether the site has a _pillar module that may be the external pillar of a name.
func HasPillar(env *job.Env, name string) bool {
	modules, err := python.Modules(env, "pillar")
	return err != nil || slices.ContainsFunc(modules, func(m python.Module) bool { return m.Claims(name) })
}

// Pillar calls the ext_pillar function of one of the site's _pillar modules.
func Pillar(ctx context.Context, env *job.Env, name string, settings args.Call, soFar *value.Dict) (*value.Dict, error) {
	name += ".ext_pillar"
	if found, err := find(ctx, env, "pillar", name, false); found == nil {
		return nil, cmp.Or[error](err, &job.UnavailableError{Name: name})
	}
	settings.Positional = append([]value.Value{env.ID, soFar.Clone()}, settings.Positional...)
	returned, err := callFunction(ctx, env, "pillar", name, settings)
	data, ok := returned.(*value.Dict)
	if !ok && value.Truth(returned) {
		return nil, fmt.Errorf("it returned a %s, not a dict", value.TypeName(returned))
	}
	return data, err
}

// Returners returns those of a job's returners that are the site's. One that neither the site nor
// the master has is an error, and so is one of the master's if there is no master.
func Returners(ctx context.Context, env *job.Env, names []string, hasMaster bool) (own []string, _ error) {
	for _, name := range names {
		ofMaster := slices.Contains(job.MasterReturners(), name)
		found, err := find(ctx, env, "returners", name+".returner", ofMaster && hasMaster)
		switch {
		case err != nil:
			return nil, fmt.Errorf("the returner '%s': %w", name, err)
		case found != nil:
			own = append(own, name)
		case !ofMaster:
			return nil, fmt.Errorf("there is no returner '%s': it is not among the synced _returners, and the master has only %s", name, strings.Join(job.MasterReturners(), ", "))
		case !hasMaster:
			return nil, fmt.Errorf("the returner '%s' is the master's: %w", name, job.ErrNoMaster)
		}
	}
	return own, nil
}

// Return hands a job's outcome to one of the site's _returners.
func Return(ctx context.Context, env *job.Env, name string, request job.Request, outcome job.Outcome) error {
	function, arguments := request.Describe()
	return Deliver(ctx, env, name, value.DictOf("id", env.ID, "jid", request.JID, "fun", function,
		"fun_args", arguments, "return", outcome.Value, "retcode", outcome.Code, "success", outcome.Status == job.Succeeded))
}

// Deliver calls one of the site's _returners.
func Deliver(ctx context.Context, env *job.Env, name string, data *value.Dict) error {
	_, err := callFunction(ctx, env, "returners", name+".returner", args.Of(data))
	return err
}
