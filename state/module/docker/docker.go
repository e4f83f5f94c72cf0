// Package docker holds the states that manage Docker's containers, images and networks.
package docker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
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

// Functions returns the docker_* families.
func Functions() []state.Function {
	return []state.Function{
		state.Watching("docker_container.running", "Runs a container, and replaces one whose settings differ.", plans.Patient(running), watchRunning),
		plans.Define("docker_container.stopped", "Stops containers.", stopped),
		plans.Define("docker_container.absent", "Removes a container.", containerAbsent),
		plans.Define("docker_image.present", "Pulls an image.", imagePresent),
		plans.Define("docker_image.absent", "Removes images.", imageAbsent),
		plans.Define("docker_network.present", "Ensures that a network exists.", networkPresent),
		plans.Define("docker_network.absent", "Disconnects a network's containers, and removes it.", networkAbsent),
	}
}

type imageArgs struct {
	Name  string           `arg:"name" doc:"The image."`
	Tag   string           `arg:"tag" doc:"Its tag, if the name has none."`
	Force bool             `arg:"force" doc:"Pull the image even if it is there."`
	_     args.Ignored     `arg:"client_timeout"`
	_     args.Unsupported `arg:"build|load|dockerfile|sls|base|pillarenv|pillar|insecure_registry"`
}

func imagePresent(ctx context.Context, env state.Env, a imageArgs) (state.Plan, error) {
	e, reference := connect(ctx, env), tagged(a.Name, a.Tag)
	before, err := e.image(ctx, reference)
	if err != nil || before != nil && !a.Force {
		return state.Unchanged("Image %s already present", reference), err
	}
	return state.Plan{Preview: state.Would(value.DictOf("pulled", reference), "Image '%s' will be pulled", reference), Apply: func(ctx context.Context) (state.Result, error) {
		after, err := e.pull(ctx, reference)
		if err != nil || after.Text("Id") == before.Text("Id") {
			return state.Done(nil, "Image '%s' was pulled, but there were no changes", reference), err
		}
		return state.Done(value.DictOf("pulled", reference, "Id", after.Get("Id")), "Image '%s' was pulled", reference), nil
	}}, nil
}

type imageAbsentArgs struct {
	Name   string   `arg:"name" doc:"The image."`
	Images []string `arg:"images" doc:"Several images, in place of the name."`
	Force  bool     `arg:"force" doc:"Remove an image that a stopped container uses."`
}

func orName(several []string, name string) []string {
	if several == nil {
		return []string{name}
	}
	return several
}

func imageAbsent(ctx context.Context, env state.Env, a imageAbsentArgs) (state.Plan, error) {
	e := connect(ctx, env)
	var steps plans.Steps
	var found []string
	for _, name := range orName(a.Images, a.Name) {
		if image, err := e.image(ctx, name); err != nil {
			return state.Plan{}, err
		} else if image != nil {
			found, steps = append(found, name), append(steps, e.step(http.MethodDelete, "/images/"+name, url.Values{"force": {strconv.FormatBool(a.Force)}}, nil))
		}
	}
	if len(found) == 0 {
		return state.Unchanged("Image %s is not present", a.Name), nil
	}
	return plans.Change(value.DictOf("removed", value.ListFrom(found)), steps.Run,
		"The following image(s) will be removed: %s", "The following image(s) were removed: %s", strings.Join(found, ", ")), nil
}

type networkName struct {
	Name string `arg:"name" doc:"The network."`
}

type networkArgs struct {
	networkName
	Driver     string            `arg:"driver" doc:"The network's driver."`
	Options    program.Variables `arg:"driver_opts" doc:"The driver's options."`
	Labels     program.Variables `arg:"labels" doc:"The network's labels."`
	Internal   bool              `arg:"internal" doc:"Cut the network off from the outside."`
	Attachable bool              `arg:"attachable" doc:"Let containers join a swarm's network."`
	IPv6       bool              `arg:"enable_ipv6" doc:"Give the network IPv6."`
	Subnet     string            `arg:"subnet" doc:"The network's addresses."`
	Gateway    string            `arg:"gateway" doc:"The network's gateway."`
	Range      string            `arg:"iprange" doc:"The addresses to hand out."`
	Containers program.Words     `arg:"containers" doc:"Containers to connect."`
	_          args.Ignored      `arg:"check_duplicate|validate_ip_addrs|reconnect"`
	_          args.Unsupported  `arg:"ipam|ipam_driver|ipam_opts|ipam_pools|aux_addresses|scope|ingress|skip_translate|ignore_collisions"`
}

func (a networkArgs) body() object {
	body := object{"Name": a.Name, "CheckDuplicate": true, "Driver": cmp.Or(a.Driver, "bridge"), "Options": pairs(a.Options), "Labels": pairs(a.Labels),
		"Internal": a.Internal, "Attachable": a.Attachable, "EnableIPv6": a.IPv6}
	if a.Subnet != "" {
		body["IPAM"] = object{"Config": []object{{"Subnet": a.Subnet, "Gateway": a.Gateway, "IPRange": a.Range}}}
	}
	return body
}

// conflict names a setting that is asked for and that the network lacks, or returns "".
func (a networkArgs) conflict(current *value.Dict) string {
	wanted := map[string]string{"Driver": a.Driver, "IPAM|Config|0|Subnet": a.Subnet, "IPAM|Config|0|Gateway": a.Gateway, "IPAM|Config|0|IPRange": a.Range}
	for key, on := range map[string]bool{"Internal": a.Internal, "Attachable": a.Attachable, "EnableIPv6": a.IPv6} {
		wanted[key] = map[bool]string{true: "True"}[on]
	}
	for key, settings := range map[string][]string{"Options|": a.Options, "Labels|": a.Labels} {
		for name, text := range pairs(settings) {
			wanted[key+name] = text
		}
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		if held, _ := value.Traverse(current, path, "|"); wanted[path] != "" && value.Str(held) != wanted[path] {
			return strings.ReplaceAll(path, "|", ":")
		}
	}
	return ""
}

func members(network *value.Dict) (names []string) {
	for id := range network.Dict("Containers").Named() {
		names = append(names, network.Dict("Containers").Dict(id).Text("Name"))
	}
	return names
}

func networkPresent(ctx context.Context, env state.Env, a networkArgs) (state.Plan, error) {
	e, path := connect(ctx, env), "/networks/"+a.Name
	current, err := e.named(ctx, path, a.Name)
	var steps plans.Steps
	changes, verb := &value.Dict{}, "updated"
	if current == nil {
		changes, verb, steps = value.DictOf("created", true), "created", plans.Steps{e.step(http.MethodPost, "/networks/create", nil, a.body())}
	} else if setting := a.conflict(current); setting != "" {
		return state.Plan{}, fmt.Errorf("Network '%s' has another %s, which cannot be changed. Remove the network first", a.Name, setting)
	}
	joining := plans.Missing(a.Containers, members(current))
	for _, name := range joining {
		changes.Set("connected", value.ListFrom(joining))
		steps = append(steps, e.step(http.MethodPost, path+"/connect", nil, object{"Container": name}))
	}
	if len(steps) == 0 {
		return state.Unchanged("Network '%s' already exists, and is configured as specified", a.Name), nil
	}
	return plans.Change(changes, steps.Run, "Network '%s' will be %s", "Network '%s' %s", a.Name, verb), err
}

func networkAbsent(ctx context.Context, env state.Env, a networkName) (state.Plan, error) {
	e, path := connect(ctx, env), "/networks/"+a.Name
	current, err := e.named(ctx, path, a.Name)
	if current == nil {
		return state.Unchanged("Network '%s' already absent", a.Name), err
	}
	var steps plans.Steps
	for _, name := range members(current) {
		steps = append(steps, e.step(http.MethodPost, path+"/disconnect", nil, object{"Container": name}))
	}
	steps = append(steps, e.step(http.MethodDelete, path, nil, nil))
	return plans.Change(value.DictOf("removed", true), steps.Run, "Network '%s' will be removed", "Removed network '%s'", a.Name), nil
}
