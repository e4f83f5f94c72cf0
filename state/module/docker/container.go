package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

type containerName struct {
	Name    string `arg:"name" doc:"The container."`
	Timeout *int   `arg:"shutdown_timeout" doc:"Seconds that the container gets to stop before it is killed."`
}

func (c containerName) stop(e engine, name string) func(context.Context) error {
	query := url.Values{}
	if c.Timeout != nil {
		query.Set("t", strconv.Itoa(*c.Timeout))
	}
	return e.step(http.MethodPost, "/containers/"+name+"/stop", query, nil)
}

func isRunning(container *value.Dict) bool {
	return value.Truth(container.Dict("State").Get("Running"))
}

type runningArgs struct {
	containerName
	settings
	Image       string `arg:"image,required" doc:"The image, which is pulled if it is missing."`
	Force       bool   `arg:"force" doc:"Replace the container on every run."`
	Start       bool   `arg:"start" default:"true" doc:"False only creates the container."`
	WatchAction string `arg:"watch_action" default:"force" doc:"What a watched change does: force replaces the container, and a signal's name sends that."`
}

// drift returns how a container differs from the settings and the image.
func drift(current, image *value.Dict, config, host object) *value.Dict {
	changes := &value.Dict{}
	if current.Text("Image") != image.Text("Id") {
		changes.Set("image", plans.OldNew(current.Get("Image"), image.Get("Id")))
	}
	wanted := value.DictOf("Config", withImage(asDict(config), image.Dict("Config")), "HostConfig", asDict(host))
	differing := &value.Dict{}
	for part := range wanted.Named() {
		if found := differences(current.Dict(part), wanted.Dict(part)); found.Len() > 0 {
			differing.Set(part, found)
			changes.Set("container", differing)
		}
	}
	return changes
}

func running(ctx context.Context, env state.Env, a runningArgs) (state.Plan, error) {
	e := connect(ctx, env)
	config, host, err := a.translate()
	if err != nil {
		return state.Plan{}, err
	}
	current, err := e.container(ctx, a.Name)
	image, noImage := e.image(ctx, a.Image)
	if err = cmp.Or(err, noImage); err != nil {
		return state.Plan{}, err
	}
	var steps plans.Steps
	changes, would, done := drift(current, image, config, host), "Container '%s' would be replaced", "Replaced container '%s'"
	if current == nil {
		changes, would, done = value.DictOf("container", value.DictOf("added", a.Name)), "Container '%s' would be created", "Created container '%s'"
	} else if a.Force {
		changes.Set("forced", true)
	}
	if changes.Len() > 0 {
		config["Image"], config["HostConfig"] = a.Image, host
		steps = a.create(e, current, image == nil, config)
	} else if isRunning(current) || !a.Start {
		return state.Unchanged("Container '%s' is already configured as specified", a.Name), nil
	} else {
		would, done = "Container '%s' would be started", "Started container '%s'"
	}
	if a.Start {
		steps = append(steps, e.step(http.MethodPost, "/containers/"+a.Name+"/start", nil, nil))
		if !isRunning(current) {
			changes.Set("state", plans.OldNew(current.Dict("State").Get("Status"), "running"))
		}
	}
	return plans.Change(changes, steps.Run, would, done, a.Name), nil
}

// create makes the container. An old one goes only once the engine has accepted its successor.
func (a runningArgs) create(e engine, old *value.Dict, pull bool, body object) (steps plans.Steps) {
	if pull {
		steps = append(steps, func(ctx context.Context) error {
			_, err := e.pull(ctx, tagged(a.Image, ""))
			return err
		})
	}
	if old == nil {
		return append(steps, e.step(http.MethodPost, "/containers/create", url.Values{"name": {a.Name}}, body))
	}
	successor := a.Name + "-" + rand.Text()[:8]
	return append(steps, e.step(http.MethodPost, "/containers/create", url.Values{"name": {successor}}, body),
		a.stop(e, a.Name), e.step(http.MethodDelete, "/containers/"+a.Name, nil, nil),
		e.step(http.MethodPost, "/containers/"+successor+"/rename", url.Values{"name": {a.Name}}, nil))
}

func watchRunning(ctx context.Context, env state.Env, a runningArgs) (state.Plan, error) {
	if a.Force = true; a.WatchAction == "force" {
		return running(ctx, env, a)
	}
	signal := connect(ctx, env).step(http.MethodPost, "/containers/"+a.Name+"/kill", url.Values{"signal": {a.WatchAction}}, nil)
	return plans.Change(value.DictOf("signal", a.WatchAction), signal, "Signal %s would be sent to container", "Sent signal %s to container", a.WatchAction), nil
}

type stoppedArgs struct {
	containerName
	Containers    []string         `arg:"containers" doc:"Several containers, in place of the name."`
	ErrorOnAbsent bool             `arg:"error_on_absent" default:"true" doc:"Fail if a container does not exist."`
	_             args.Unsupported `arg:"unpause"`
}

func stopped(ctx context.Context, env state.Env, a stoppedArgs) (state.Plan, error) {
	e, changes := connect(ctx, env), &value.Dict{}
	var steps plans.Steps
	for _, name := range orName(a.Containers, a.Name) {
		if current, err := e.container(ctx, name); err != nil {
			return state.Plan{}, err
		} else if current == nil && a.ErrorOnAbsent {
			return state.Plan{}, &program.NotReady{Err: fmt.Errorf("The following container(s) do not exist: %s", name)}
		} else if isRunning(current) {
			changes.Set(name, value.DictOf("state", plans.OldNew("running", "stopped")))
			steps = append(steps, a.stop(e, name))
		}
	}
	if len(steps) == 0 {
		return state.Unchanged("Container '%s' is not running", a.Name), nil
	}
	return plans.Change(changes, steps.Run, "The following container(s) will be stopped: %s", "The following container(s) were stopped: %s",
		strings.Join(value.Strings(value.ListOf(changes.Keys()...)), ", ")), nil
}

type absentArgs struct {
	Name  string `arg:"name" doc:"The container."`
	Force bool   `arg:"force" doc:"Remove it even if it runs."`
}

func containerAbsent(ctx context.Context, env state.Env, a absentArgs) (state.Plan, error) {
	e := connect(ctx, env)
	current, err := e.container(ctx, a.Name)
	if current == nil {
		return state.Unchanged("Container '%s' does not exist", a.Name), err
	} else if isRunning(current) && !a.Force {
		return state.Plan{}, &program.NotReady{Err: errors.New("Container is running, set force to True to forcibly remove it")}
	}
	remove := e.step(http.MethodDelete, "/containers/"+a.Name, url.Values{"force": {strconv.FormatBool(a.Force)}}, nil)
	return plans.Change(value.DictOf("removed", value.ListOf(current.Get("Id"))), remove, "Container '%s' will be removed", "Removed container '%s'", a.Name), nil
}
