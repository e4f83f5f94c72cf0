package docker

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

type networkName struct {
	Name string `arg:"name" doc:"The network."`
}

// pool is a range of a network's addresses. As in all of a network's arguments, the json tags are
// the API's names, and what is not given is not compared.
type pool struct {
	Subnet   string      `arg:"subnet" json:",omitempty" doc:"The network's addresses."`
	Gateway  string      `arg:"gateway" json:",omitempty" doc:"The network's gateway."`
	IPRange  string      `arg:"iprange" json:",omitempty" doc:"The addresses to hand out."`
	Reserved assignments `arg:"aux_addresses|aux_address" json:"AuxiliaryAddresses,omitempty" doc:"Addresses to keep free, each with a name."`
}

type plainNetwork struct {
	networkName
	Driver     string      `arg:"driver" json:",omitempty" doc:"The network's driver."`
	Options    assignments `arg:"driver_opts|driver_opt|options" json:",omitempty" doc:"The driver's options."`
	Labels     assignments `arg:"labels" json:",omitempty" doc:"The network's labels."`
	Internal   bool        `arg:"internal" json:",omitempty" doc:"Cut the network off from the outside."`
	Attachable bool        `arg:"attachable" json:",omitempty" doc:"Let containers join a swarm's network."`
	Ingress    bool        `arg:"ingress" json:",omitempty" doc:"Make it a swarm's routing mesh."`
	Scope      string      `arg:"scope" json:",omitempty" doc:"local, global or swarm."`
	EnableIPv6 bool        `arg:"enable_ipv6|ipv6" json:",omitempty" doc:"Give the network IPv6."`
}

type networkArgs struct {
	plainNetwork
	pool
	Pools       []*value.Dict    `arg:"ipam_pools" doc:"Several ranges, each with subnet, gateway, iprange and aux_addresses."`
	IPAMDriver  string           `arg:"ipam_driver" doc:"The driver that hands out addresses."`
	IPAMOptions assignments      `arg:"ipam_opts" doc:"That driver's options."`
	Containers  program.Words    `arg:"containers" doc:"Containers to connect."`
	_           args.Ignored     `arg:"check_duplicate|validate_ip_addrs|reconnect|ignore_collisions"`
	_           args.Unsupported `arg:"ipam|skip_translate"`
}

func (a networkArgs) body() (*value.Dict, error) {
	var pools []pool
	if a.Subnet != "" {
		pools = append(pools, a.pool)
	}
	spec := args.SpecOf[pool]()()
	for _, given := range a.Pools {
		var p pool
		if err := spec.DecodeAll(args.Call{Keywords: given}, &p); err != nil {
			return nil, fmt.Errorf("ipam_pools: %w", err)
		}
		pools = append(pools, p)
	}
	body := asDict(a.plainNetwork)
	if len(pools) > 0 || a.IPAMDriver != "" || len(a.IPAMOptions) > 0 {
		body.Set("IPAM", asDict(struct {
			Driver  string      `json:",omitempty"`
			Config  []pool      `json:",omitempty"`
			Options assignments `json:",omitempty"`
		}{a.IPAMDriver, pools, a.IPAMOptions}))
	}
	return body, nil
}

// joining returns the listed containers that are not connected. A network names only those that run.
func (a networkArgs) joining(ctx context.Context, e engine) (names []string, err error) {
	for _, name := range a.Containers {
		if container, err := e.container(ctx, name); err != nil {
			return nil, err
		} else if !networksOf(container).Has(a.Name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func networkPresent(ctx context.Context, env state.Env, a networkArgs) (state.Plan, error) {
	e, path := connect(ctx, env), "/networks/"+a.Name
	body, invalid := a.body()
	current, err := e.named(ctx, path, a.Name)
	joining, unknown := a.joining(ctx, e)
	if err = cmp.Or(invalid, err, unknown); err != nil {
		return state.Plan{}, err
	}
	for key, setting := range body.Named() {
		if current != nil && !includes(current.Get(key), setting) {
			return state.Plan{}, fmt.Errorf("Network '%s' has another %s, which cannot be changed. Remove the network first", a.Name, key)
		}
	}
	var steps plans.Steps
	changes, verb := &value.Dict{}, "updated"
	if current == nil {
		body.Set("CheckDuplicate", true)
		changes, verb, steps = value.DictOf("created", true), "created", plans.Steps{e.step(http.MethodPost, "/networks/create", nil, body)}
	}
	for _, name := range joining {
		changes.Set("connected", value.ListFrom(joining))
		steps = append(steps, e.step(http.MethodPost, path+"/connect", nil, value.DictOf("Container", name)))
	}
	if len(steps) == 0 {
		return state.Unchanged("Network '%s' already exists, and is configured as specified", a.Name), nil
	}
	return plans.Change(changes, steps.Run, "Network '%s' will be %s", "Network '%s' %s", a.Name, verb), nil
}

func networkAbsent(ctx context.Context, env state.Env, a networkName) (state.Plan, error) {
	e, path := connect(ctx, env), "/networks/"+a.Name
	current, err := e.named(ctx, path, a.Name)
	if current == nil {
		return state.Unchanged("Network '%s' already absent", a.Name), err
	}
	var steps plans.Steps
	for id := range current.Dict("Containers").Named() {
		steps = append(steps, e.step(http.MethodPost, path+"/disconnect", nil, value.DictOf("Container", id)))
	}
	steps = append(steps, e.step(http.MethodDelete, path, nil, nil))
	return plans.Change(value.DictOf("removed", true), steps.Run, "Network '%s' will be removed", "Removed network '%s'", a.Name), nil
}
