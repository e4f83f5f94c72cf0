package docker

import (
	"context"
	"fmt"
	"net/http"

	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

func volumePresent(ctx context.Context, env state.Env, a struct {
	Name    string      `arg:"name" doc:"The volume."`
	Driver  string      `arg:"driver" doc:"Its driver."`
	Options assignments `arg:"driver_opts" doc:"The driver's options, for a new volume."`
	Force   bool        `arg:"force" doc:"Replace a volume that has another driver, and lose its data."`
}) (state.Plan, error) {
	e, path := connect(ctx, env), "/volumes/"+a.Name
	current, err := e.inspect(ctx, path)
	body := asDict(object{"Name": a.Name, "Driver": a.Driver, "DriverOpts": a.Options})
	create, changes := e.step(http.MethodPost, "/volumes/create", nil, body), value.DictOf("created", a.Name)
	switch {
	case current == nil:
		return plans.Change(changes, create, "The volume '%s' will be created", "The volume '%s' was created", a.Name), err
	case a.Driver == "" || a.Driver == current.Text("Driver"):
		return state.Unchanged("Volume '%s' already exists.", a.Name), nil
	case !a.Force:
		return state.Plan{}, fmt.Errorf("Driver for existing volume '%s' ('%s') does not match specified driver ('%s') and force is False", a.Name, current.Text("Driver"), a.Driver)
	}
	changes.Set("removed", true)
	return plans.Change(changes, plans.Steps{e.step(http.MethodDelete, path, nil, nil), create}.Run,
		"The volume '%s' will be replaced with a new one using the driver '%s'", "The volume '%s' was replaced with a new one using the driver '%s'", a.Name, a.Driver), nil
}

func volumeAbsent(ctx context.Context, env state.Env, a struct {
	Name string       `arg:"name" doc:"The volume."`
	_    args.Ignored `arg:"driver"`
}) (state.Plan, error) {
	e, path := connect(ctx, env), "/volumes/"+a.Name
	if current, err := e.inspect(ctx, path); current == nil {
		return state.Unchanged("Volume '%s' already absent", a.Name), err
	}
	return plans.Change(value.DictOf("removed", true), e.step(http.MethodDelete, path, nil, nil), "The volume '%s' will be removed", "The volume '%s' was removed", a.Name), nil
}
