// Package firewalld holds the states that manage firewalld's zones and services.
package firewalld

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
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

// list is one of a zone's lists: its names in changes, in the listing and in options.
type list struct {
	key, heading, option string
	wanted               []string
	prune                bool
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

// missing is plans.Missing without regard to the quotes that firewalld adds to rich rules.
func missing(wanted, held []string) []string {
	plain := func(text string) string {
		return strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(strings.Fields(text), " "))
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(item string) bool {
		return slices.ContainsFunc(held, func(other string) bool { return plain(other) == plain(item) })
	})
}

// steps returns the removals and then the additions that a list needs.
func (l list) steps(ctx context.Context, zone program.Tool, held []string) (steps plans.Steps) {
	option := func(verb, item string) string {
		return "--" + verb + "-" + l.option + "=" + strings.TrimSuffix(item, ":toaddr=")
	}
	if l.prune {
		for _, item := range missing(held, l.wanted) {
			steps = append(steps, zone.Step(option("remove", item)))
		}
	}
	for _, item := range missing(l.wanted, held) {
		// The listing may spell the same thing another way.
		if len(held) > 0 && !l.prune {
			if _, err := zone.Read(ctx, option("query", item)); err == nil {
				continue
			}
		}
		steps = append(steps, zone.Step(option("add", item)))
	}
	return steps
}

// listSteps returns the steps of some lists, and adds their changes.
func listSteps(ctx context.Context, owner program.Tool, lists []list, held map[string][]string, changes *value.Dict) (steps plans.Steps) {
	for _, l := range lists {
		if more := l.steps(ctx, owner, held[l.heading]); len(more) > 0 {
			changes.Set(l.key, plans.OldNew(value.ListFrom(held[l.heading]), value.ListFrom(l.wanted)))
			steps = append(steps, more...)
		}
	}
	return steps
}

func present(ctx context.Context, env state.Env, a zoneArgs) (state.Plan, error) {
	tool := program.New(env.Env, "firewall-cmd")
	lists, invalid := a.lists()
	listing, err := tool.Ask(ctx, "--permanent", "--list-all-zones")
	if err = cmp.Or(invalid, err); err != nil {
		return state.Plan{}, err
	}
	var steps plans.Steps
	held, zone, changes := findEntry(listing, a.Name), tool.With("--permanent", "--zone="+a.Name), &value.Dict{}
	if held == nil {
		changes.Set(a.Name, plans.OldNew("", a.Name))
		steps = append(steps, tool.Step("--permanent", "--new-zone="+a.Name))
	}
	steps = append(steps, listSteps(ctx, zone, lists, held, changes)...)
	if a.Masquerade != nil && *a.Masquerade != slices.Contains(held["masquerade"], "yes") {
		option, outcome := "--remove-masquerade", "disabled"
		if *a.Masquerade {
			option, outcome = "--add-masquerade", "set"
		}
		changes.Set("masquerade", plans.OldNew("", "Masquerading successfully "+outcome+"."))
		steps = append(steps, zone.Step(option))
	}
	if len(steps) > 0 {
		steps = append(steps, tool.Step("--reload"))
	}
	if a.Default {
		var current string
		if current, err = tool.Ask(ctx, "--get-default-zone"); strings.TrimSpace(current) != a.Name {
			changes.Set("default", plans.OldNew(strings.TrimSpace(current), a.Name))
			steps = append(steps, tool.Step("--set-default-zone="+a.Name))
		}
	}
	return configure(a.Name, changes, steps), err
}

func configure(name string, changes *value.Dict, steps plans.Steps) state.Plan {
	if len(steps) == 0 {
		return state.Unchanged("'%s' is already in the desired state.", name)
	}
	return plans.Change(changes, steps.Run, "Configuration for '%s' will change.", "'%s' was configured.", name)
}

func service(ctx context.Context, env state.Env, a struct {
	Name      string   `arg:"name" doc:"The service."`
	Ports     []string `arg:"ports" doc:"Its ports, such as 22/tcp."`
	Protocols []string `arg:"protocols" doc:"Its protocols, such as gre."`
}) (state.Plan, error) {
	tool := program.New(env.Env, "firewall-cmd", "--permanent")
	names, err := tool.Ask(ctx, "--get-services")
	var steps plans.Steps
	changes, listing := &value.Dict{}, ""
	if slices.Contains(strings.Fields(names), a.Name) {
		listing, err = tool.Ask(ctx, "--info-service="+a.Name)
	} else {
		changes.Set(a.Name, plans.OldNew("", a.Name))
		steps = append(steps, tool.Step("--new-service="+a.Name))
	}
	lists := []list{{"ports", "ports", "port", a.Ports, true}, {"protocols", "protocols", "protocol", a.Protocols, true}}
	if steps = append(steps, listSteps(ctx, tool.With("--service="+a.Name), lists, findEntry(listing, a.Name), changes)...); len(steps) > 0 {
		steps = append(steps, program.New(env.Env, "firewall-cmd").Step("--reload"))
	}
	return configure(a.Name, changes, steps), err
}
