// Package firewalld holds the states that manage firewalld's zones and services.
package firewalld

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the firewalld family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("firewalld.present", "Sets a zone's permanent configuration, and reloads firewalld if that changes.", present),
		plans.Define("firewalld.service", "Defines a service by exactly some ports and protocols.", service),
	}
}

type zoneArgs struct {
	Name            string   `arg:"name" doc:"The zone."`
	Default         bool     `arg:"default" doc:"Make it the default zone."`
	Masquerade      *bool    `arg:"masquerade" doc:"Whether the zone masquerades."`
	ICMP            []string `arg:"block_icmp" doc:"ICMP types to block."`
	Ports           []string `arg:"ports" doc:"Ports to open, such as 22/tcp."`
	Forwards        []string `arg:"port_fwd" doc:"Ports to forward, as from:to:protocol[:address]."`
	Services        []string `arg:"services" doc:"Services to allow."`
	Interfaces      []string `arg:"interfaces" doc:"Interfaces of the zone."`
	Sources         []string `arg:"sources" doc:"Source addresses of the zone."`
	Rules           []string `arg:"rich_rules" doc:"Rich rules."`
	PruneICMP       bool     `arg:"prune_block_icmp" doc:"Unblock other ICMP types."`
	PrunePorts      bool     `arg:"prune_ports" doc:"Close other ports."`
	PruneForwards   bool     `arg:"prune_port_fwd" doc:"Remove other forwards."`
	PruneServices   bool     `arg:"prune_services" doc:"Remove other services."`
	PruneInterfaces bool     `arg:"prune_interfaces" doc:"Remove other interfaces."`
	PruneSources    bool     `arg:"prune_sources" doc:"Remove other sources."`
	PruneRules      bool     `arg:"prune_rich_rules" doc:"Remove other rich rules."`
}

func (a zoneArgs) lists() ([]list, error) {
	var forwards []string
	for _, forward := range a.Forwards {
		parts := strings.SplitN(forward, ":", 4)
		if len(parts) < 3 {
			return nil, fmt.Errorf("'%s' is not from:to:protocol[:address]", forward)
		}
		forwards = append(forwards, fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", parts[0], parts[2], parts[1], append(parts, "")[3]))
	}
	return []list{
		{"icmp_types", "icmp-blocks", "icmp-block", a.ICMP, a.PruneICMP}, {"ports", "ports", "port", a.Ports, a.PrunePorts},
		{"port_fwd", "forward-ports", "forward-port", forwards, a.PruneForwards}, {"services", "services", "service", a.Services, a.PruneServices},
		{"interfaces", "interfaces", "interface", a.Interfaces, a.PruneInterfaces}, {"sources", "sources", "source", a.Sources, a.PruneSources},
		{"rich_rules", "rich rules", "rich-rule", a.Rules, a.PruneRules},
	}, nil
}

// findEntry returns the lists of a zone or a service from firewall-cmd's description, or nil.
func findEntry(listing, name string) (zone map[string][]string) {
	inside, heading := false, ""
	for line := range strings.Lines(listing) {
		switch text := strings.TrimSpace(line); {
		case text == "":
		case line[0] != ' ' && line[0] != '\t':
			if inside = strings.Fields(text)[0] == name; inside {
				zone = map[string][]string{}
			}
		case inside && line[0] == '\t':
			zone[heading] = append(zone[heading], text)
		case inside:
			heading, text, _ = strings.Cut(text, ":")
			zone[heading] = strings.Fields(text)
		}
	}
	return zone
}

func present(ctx context.Context, env state.Env, a zoneArgs) (state.Plan, error) {
	e := newEdits(env, "zone", a.Name)
	lists, invalid := a.lists()
	listing, err := e.tool.Ask(ctx, "--permanent", "--list-all-zones")
	if err = cmp.Or(invalid, err); err != nil {
		return state.Plan{}, err
	}
	held := findEntry(listing, a.Name)
	if held == nil {
		e.create()
	}
	for _, l := range lists {
		e.settle(ctx, l, held[l.heading])
	}
	if a.Masquerade != nil && *a.Masquerade != slices.Contains(held["masquerade"], "yes") {
		e.set("masquerade", *a.Masquerade)
		e.changes.Set("masquerade", plans.OldNew("", "Masquerading successfully "+map[bool]string{true: "set.", false: "disabled."}[*a.Masquerade]))
	}
	if !a.Default {
		return e.plan(), nil
	}
	current, err := e.tool.Ask(ctx, "--get-default-zone")
	if current = strings.TrimSpace(current); current == a.Name {
		return e.plan(), err
	}
	e.changes.Set("default", plans.OldNew(current, a.Name))
	return e.plan(e.tool.Step("--set-default-zone=" + a.Name)), err
}

func service(ctx context.Context, env state.Env, a struct {
	Name      string   `arg:"name" doc:"The service."`
	Ports     []string `arg:"ports" doc:"Its ports, such as 22/tcp."`
	Protocols []string `arg:"protocols" doc:"Its protocols, such as gre."`
}) (state.Plan, error) {
	e, listing := newEdits(env, "service", a.Name), ""
	names, err := e.tool.Ask(ctx, "--permanent", "--get-services")
	if slices.Contains(strings.Fields(names), a.Name) {
		listing, err = e.tool.Ask(ctx, "--permanent", "--info-service="+a.Name)
	} else {
		e.create()
	}
	held := findEntry(listing, a.Name)
	e.settle(ctx, list{"ports", "ports", "port", a.Ports, true}, held["ports"])
	e.settle(ctx, list{"protocols", "protocols", "protocol", a.Protocols, true}, held["protocols"])
	return e.plan(), err
}
