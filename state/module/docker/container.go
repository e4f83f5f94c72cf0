package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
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

// isAlive reports whether a container has processes, even paused ones.
func isAlive(container *value.Dict) bool {
	return value.Truth(container.Dict("State").Get("Running"))
}

func status(container *value.Dict) value.Value { return container.Dict("State").Get("Status") }

func isRunning(container *value.Dict) bool {
	return isAlive(container) && status(container) != "paused"
}

type runningArgs struct {
	containerName
	settings
	Networks    endpoints `arg:"networks" doc:"Its only networks, each perhaps with aliases, links, ipv4_address, ipv6_address and link_local_ips."`
	Image       string    `arg:"image,required" doc:"The image, which is pulled if it is missing."`
	Force       bool      `arg:"force" doc:"Replace the container on every run."`
	Start       bool      `arg:"start" default:"true" doc:"False only creates the container."`
	WatchAction string    `arg:"watch_action" default:"force" doc:"What a watched change does: force replaces the container, and a signal's name sends that."`
}

// shareByID does what the engine does with a namespace that is shared with a named container.
func (e engine) shareByID(ctx context.Context, host *value.Dict) {
	for _, key := range []string{"NetworkMode", "PidMode", "IpcMode"} {
		if name, shared := strings.CutPrefix(host.Text(key), "container:"); shared {
			if other, _ := e.container(ctx, name); other != nil { // else the engine will say what is wrong
				host.Set(key, "container:"+other.Text("Id"))
			}
		}
	}
}

func running(ctx context.Context, env state.Env, a runningArgs) (state.Plan, error) {
	e := connect(ctx, env)
	config, host, invalid := a.translate()
	current, err := e.container(ctx, a.Name)
	image, noImage := e.image(ctx, a.Image)
	if err = cmp.Or(invalid, err, noImage); err != nil {
		return state.Plan{}, err
	}
	e.shareByID(ctx, host)
	changes, would, done := drift(current, image, config, host), "Container '%s' would be replaced", "Replaced container '%s'"
	if current == nil {
		changes, would, done = value.DictOf("container", value.DictOf("added", a.Name)), "Container '%s' would be created", "Created container '%s'"
	} else if a.Force {
		changes.Set("forced", true)
	}
	rewired, steps := a.Networks.rewire(e, current)
	switch {
	case changes.Len() > 0:
		config.Update(value.DictOf("Image", a.Image, "HostConfig", host))
		steps = plans.Steps{func(ctx context.Context) error { return a.create(ctx, e, current, image == nil, config) }}
	case len(steps) > 0:
		changes.Set("container", value.DictOf("Networks", rewired))
		would, done = "The networks of container '%s' would be updated", "Updated the networks of container '%s'"
	case isRunning(current) || !a.Start:
		return state.Unchanged("Container '%s' is already configured as specified", a.Name), nil
	default:
		would, done = "Container '%s' would be started", "Started container '%s'"
	}
	steps = slices.Insert(steps, 0, a.checkNetworks(e))
	if a.Start {
		steps = append(steps, a.start(e))
		if !isRunning(current) {
			changes.Set("state", plans.OldNew(status(current), "running"))
		}
	}
	return plans.Change(changes, steps.Run, would, done, a.Name), nil
}

// checkNetworks fails for a missing network, which the engine would notice only when the old container is gone.
func (a runningArgs) checkNetworks(e engine) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, name := range append([]string{a.NetworkMode}, a.Networks.names...) {
			if name == "" || name == "default" || strings.HasPrefix(name, "container:") {
				continue
			}
			if network, err := e.named(ctx, "/networks/"+name, name); network == nil {
				return cmp.Or(err, fmt.Errorf("Network '%s' does not exist", name))
			}
		}
		return nil
	}
}

// start starts the container, or lets a paused one go on.
func (a runningArgs) start(e engine) func(context.Context) error {
	return func(ctx context.Context) error {
		current, err := e.container(ctx, a.Name)
		action := "/start"
		if status(current) == "paused" {
			action = "/unpause"
		}
		return cmp.Or(err, e.step(http.MethodPost, "/containers/"+a.Name+action, nil, nil)(ctx))
	}
}

// create makes the container. An old one goes only once the engine has accepted its successor.
func (a runningArgs) create(ctx context.Context, e engine, old *value.Dict, pull bool, body *value.Dict) error {
	if pull {
		if err := e.pull(ctx, tagged(a.Image, "")); err != nil {
			return err
		}
	}
	name := a.Name
	if old != nil {
		name += "-" + rand.Text()[:8]
	}
	if _, err := e.call(ctx, http.MethodPost, "/containers/create", url.Values{"name": {name}}, body); err != nil {
		return err
	}
	created, err := e.container(ctx, name)
	_, steps := a.Networks.rewire(e, created)
	if old != nil {
		steps = append(steps, a.stop(e, a.Name), e.remove(old))
	}
	if err == nil {
		err = steps.Run(ctx)
	}
	if err != nil {
		return errors.Join(err, e.step(http.MethodDelete, "/containers/"+name, nil, nil)(context.WithoutCancel(ctx)))
	} else if old == nil {
		return nil
	}
	return e.step(http.MethodPost, "/containers/"+name+"/rename", url.Values{"name": {a.Name}}, nil)(ctx)
}

// remove removes a container that has just been stopped, which the engine may be doing already.
func (e engine) remove(container *value.Dict) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		if path := "/containers/" + nameOf(container); isAlive(container) && value.Truth(container.Dict("HostConfig").Get("AutoRemove")) {
			_, err = e.call(ctx, http.MethodPost, path+"/wait", url.Values{"condition": {"removed"}}, nil)
		} else {
			_, err = e.call(ctx, http.MethodDelete, path, nil, nil)
		}
		if errors.Is(err, errNotFound) {
			return nil
		}
		return err
	}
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
	Containers    []string     `arg:"containers" doc:"Several containers, in place of the name."`
	ErrorOnAbsent bool         `arg:"error_on_absent" default:"true" doc:"Fail if a container does not exist."`
	_             args.Ignored `arg:"unpause"`
}

func stopped(ctx context.Context, env state.Env, a stoppedArgs) (state.Plan, error) {
	e, changes := connect(ctx, env), &value.Dict{}
	var steps plans.Steps
	for _, name := range orName(a.Containers, a.Name) {
		if current, err := e.container(ctx, name); err != nil {
			return state.Plan{}, err
		} else if current == nil && a.ErrorOnAbsent {
			return state.Plan{}, &program.NotReady{Err: fmt.Errorf("The following container(s) do not exist: %s", name)}
		} else if isAlive(current) {
			changes.Set(name, value.DictOf("state", plans.OldNew(status(current), "stopped")))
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
	} else if isAlive(current) && !a.Force {
		return state.Plan{}, &program.NotReady{Err: errors.New("Container is running, set force to True to forcibly remove it")}
	}
	remove := e.step(http.MethodDelete, "/containers/"+a.Name, url.Values{"force": {strconv.FormatBool(a.Force)}}, nil)
	return plans.Change(value.DictOf("removed", value.ListOf(current.Get("Id"))), remove, "Container '%s' will be removed", "Removed container '%s'", a.Name), nil
}
