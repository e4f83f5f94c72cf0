package docker

import (
	"fmt"
	"net/http"
	"slices"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/value"
	"natron/state/module/plans"
)

// endpoint is how a container is attached to one network.
type endpoint struct {
	Aliases   program.Words `arg:"aliases"`
	Links     couples       `arg:"links"`
	IPv4      string        `arg:"ipv4_address"`
	IPv6      string        `arg:"ipv6_address"`
	LinkLocal program.Words `arg:"link_local_ips"`
}

func (p endpoint) config() *value.Dict {
	return asDict(object{"Aliases": p.Aliases, "Links": p.Links,
		"IPAMConfig": object{"IPv4Address": p.IPv4, "IPv6Address": p.IPv6, "LinkLocalIPs": p.LinkLocal}})
}

// isIn reports whether a container is attached so. The engine adds its id and names to the aliases.
func (p endpoint) isIn(container, held *value.Dict) bool {
	id, wanted := container.Text("Id"), p.config()
	own := append([]string{id[:min(len(id), shortIDLength)], container.Dict("Config").Text("Hostname"), nameOf(container)}, p.Aliases...)
	aliases := value.Strings(held.Get("Aliases"))
	return held != nil && len(plans.Missing(p.Aliases, aliases))+len(plans.Missing(aliases, own)) == 0 &&
		agrees("Links", held.Get("Links"), wanted.Get("Links")) && differences(held.Dict("IPAMConfig"), wanted.Dict("IPAMConfig")).Len() == 0
}

// endpoints is an argument that names networks, each perhaps with the keys of an endpoint.
type endpoints struct {
	names []string
	each  map[string]endpoint // nil unless given
}

// UnmarshalArg implements args.Unmarshaler.
func (e *endpoints) UnmarshalArg(v value.Value) error {
	spec := args.SpecOf[endpoint]()()
	e.each = map[string]endpoint{}
	for name, given := range merged(v).Named() {
		var p endpoint
		if err := spec.DecodeAll(args.Call{Keywords: merged(given)}, &p); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		e.names, e.each[name] = append(e.names, name), p
	}
	return nil
}

func networksOf(container *value.Dict) *value.Dict {
	return container.Dict("NetworkSettings").Dict("Networks")
}

// rewire returns what leaves a container on exactly these networks.
func (e endpoints) rewire(docker engine, container *value.Dict) (changes *value.Dict, steps plans.Steps) {
	changes, held := &value.Dict{}, networksOf(container)
	if e.each == nil {
		return changes, nil
	}
	id := container.Text("Id")
	pending := slices.DeleteFunc(slices.Clone(e.names), func(name string) bool { return e.each[name].isIn(container, held.Dict(name)) })
	for name := range held.Named() {
		if _, wanted := e.each[name]; !wanted || slices.Contains(pending, name) {
			changes.Set(name, "disconnected")
			steps = append(steps, docker.step(http.MethodPost, "/networks/"+name+"/disconnect", nil, value.DictOf("Container", id)))
		}
	}
	for _, name := range pending {
		changes.Set(name, "connected")
		steps = append(steps, docker.step(http.MethodPost, "/networks/"+name+"/connect", nil, value.DictOf("Container", id, "EndpointConfig", e.each[name].config())))
	}
	return changes, steps
}
