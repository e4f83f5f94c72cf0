package cli

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"natron/internal/value"
	"natron/proxy/driver"
)

func appendTo(table *value.Dict, key, entry value.Value) {
	known, _ := table.Lookup(key)
	if list, ok := known.(*value.List); ok {
		list.Append(entry)
	} else {
		table.Put(key, value.ListOf(entry))
	}
}

// neighbor is one LLDP neighbor.
type neighbor struct{ parent, chassis, port, portDescription, name, description, capable, enabled string }

func (n neighbor) entry() *value.Dict {
	return value.DictOf("parent_interface", n.parent, "remote_chassis_id", cmp.Or(macAddress(n.chassis), n.chassis), "remote_port", n.port,
		"remote_port_description", n.portDescription, "remote_system_name", n.name, "remote_system_description", n.description,
		"remote_system_capab", capabilities(n.capable), "remote_system_enable_capab", capabilities(n.enabled))
}

func capabilities(text string) *value.List {
	names := map[string]string{"b": "bridge", "r": "router", "t": "telephone", "c": "docsis-cable-device", "w": "wlan-access-point",
		"wlan access point": "wlan-access-point", "p": "repeater", "s": "station", "station only": "station", "o": "other"}
	list := value.ListOf()
	for word := range strings.SplitSeq(strings.ToLower(text), ",") {
		if word = strings.TrimSpace(word); word != "" && word != "not advertised" {
			list.Append(cmp.Or(names[word], word))
		}
	}
	return list
}

func (s scanner) neighbors(output string) *value.Dict {
	table := &value.Dict{}
	start := `^(Local Intf:|Local Interface:|Interface \S+ detected)`
	if strings.Contains(output, "\nLocal Port id:") {
		start = `^Chassis id:`
	}
	for _, group := range s.blocks(output, start) {
		local := s.text(group, `^Local (?:Intf|Interface|Port id): (\S+)`, `^Interface (\S+)`)
		for _, block := range s.blocks(group, `(?i)^ *Chassis id *:`) {
			appendTo(table, local, neighbor{
				parent: s.text(block, `^Parent Interface: (\S+)`), chassis: s.text(block, `(?i)Chassis id *: (.*)`),
				port: s.text(block, `(?i)^ *Port id *: (.*)`), portDescription: s.text(block, `Port Description: (.*)`),
				name: s.text(block, `System Name: (.*)`), description: s.text(block, `System Description:\s*(.*)`),
				capable: s.text(block, `System Capabilities ?: (.*)`), enabled: s.text(block, `Enabled Capabilities: (.*)`),
			}.entry())
		}
	}
	return table
}

// withLocalPorts adds the interfaces that older IOS leaves out of the details. Its summary has them, in the same order.
func (c *conn) withLocalPorts(ctx context.Context, details string) (string, error) {
	summary, err := c.Run(ctx, "show lldp neighbors")
	if err != nil {
		return "", err
	}
	s := scanner{}
	ports, blocks := s.compiled(`^.{20}(\S+) +\d+ `).FindAllStringSubmatch(summary, -1), s.blocks(details, `^Chassis id:`)
	if len(ports) != len(blocks) {
		return "", errors.New("the device's summary and details of its LLDP neighbors do not agree")
	}
	for i := range blocks {
		blocks[i] = "Local Intf: " + ports[i][1] + "\n" + blocks[i]
	}
	return strings.Join(blocks, ""), nil
}

func junosNeighbors(output string) *value.Dict {
	table := &value.Dict{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) >= 4 && words[0] != "Local" {
			found := neighbor{parent: strings.TrimPrefix(words[1], "-"), chassis: words[2], port: words[3]}
			if last := len(words) - 1; last > 3 {
				found.port, found.name = strings.Join(words[3:last], " "), words[last]
			}
			appendTo(table, words[0], found.entry())
		}
	}
	return table
}

// peers returns BGP neighbors by routing table and remote AS.
func (s scanner) peers(output string) *value.Dict {
	table := &value.Dict{}
	for _, instance := range s.blocks("Instance default:\n"+output, `^Instance \S+:$`) {
		for _, block := range s.blocks(instance, `^(BGP neighbor (is|on) |Peer: )`) {
			vrf := cmp.Or(s.text(block, `\A.* vrf ([^\s,]+)`, `, VRF (\S+)`, `Routing-Instance: (\S+)`), s.text(instance, `\AInstance (\S+):`))
			if vrf == "default" || vrf == "master" {
				vrf = "global"
			}
			peer := s.peer(block)
			peer.Set("routing_table", vrf)
			appendTo(driver.Branch(table, vrf), peer.Get("remote_as"), peer)
		}
	}
	return table
}

// asNumber reads a plain or dotted AS number.
func asNumber(text string) (number int) {
	for part := range strings.SplitSeq(text, ".") {
		half, _ := strconv.Atoi(part)
		number = number<<16 + half
	}
	return number
}

// peer gives -1 for a count that the platform does not show.
func (s scanner) peer(block string) *value.Dict {
	text := func(patterns ...string) string { return s.text(block, patterns...) }
	count := func(patterns ...string) int { return s.number(block, -1, patterns...) }
	state := text(`BGP state (?:=|is) (\w+)`, `State: (\w+)`)
	return value.DictOf(
		"up", state == "Established", "connection_state", state, "previous_connection_state", text(`Last [Ss]tate(?::| was) (\w+)`),
		"last_event", text(`Last [Ee]vent(?::| was) (\w+)`),
		"local_as", asNumber(text(`[Ll]ocal AS (?:is )?([\d.]+)`, `Local: \S+ +AS (\d+)`)),
		"remote_as", asNumber(text(`[Rr]emote AS ([\d.]+)`, `^Peer: \S+ +AS (\d+)`)),
		"router_id", text(`[Rr]emote router ID ([\d.]+)`, `Peer ID: (\S+)`),
		"local_address", text(`Local host: ([^\s,]+)`, `Local TCP address is ([^\s,]+)`, `Local: ([^\s+]+)`),
		"local_port", count(`[Ll]ocal port(?::| is) (\d+)`, `Local: \S+\+(\d+)`),
		"remote_address", text(`^BGP neighbor (?:is|on \S+) ([^\s,]+)`, `^Peer: ([^\s+]+)`),
		"remote_port", count(`(?:Foreign port:|remote port is) (\d+)`, `^Peer: \S+\+(\d+)`),
		"import_policy", text(`(?:incoming advertisements|Inbound route map) is \*?(\S+)`, `Import: \[ (.*?) \]`),
		"export_policy", text(`(?:outgoing advertisements|Outbound route map) is \*?(\S+)`, `Export: \[ (.*?) \]`),
		"input_messages", count(`Received (\d+) messages`, `Input messages: +Total (\d+)`, `Total(?: messages)?: +\d+ +(\d+)`),
		"output_messages", count(`Sent (\d+) messages`, `Output messages: +Total (\d+)`, `Total(?: messages)?: +(\d+)`),
		"input_updates", count(`Updates: +\d+ +(\d+)`, `Input messages:.*Updates (\d+)`),
		"output_updates", count(`Updates: +(\d+)`, `Output messages:.*Updates (\d+)`),
		"holdtime", count(`[Hh]old time (?:is|=) (\d+)`, `Active Holdtime: (\d+)`),
		"configured_holdtime", count(`Configured hold time(?: is|:) (\d+)`, `Holdtime: (\d+) Preference`),
		"keepalive", count(`keepalive interval is (\d+)`, `Keepalive Interval: (\d+)`),
		"configured_keepalive", count(`Configured hold time.*keepalive(?: interval is|:) (\d+)`),
		"active_prefix_count", count(`Active prefixes: +(\d+)`, `(\d+) are bestpaths`),
		"received_prefix_count", count(`Received prefixes: +(\d+)`, `Prefixes Total: +\d+ +(\d+)`, `IPv4 Unicast: +\d+ +(\d+)`),
		"accepted_prefix_count", count(`(\d+) accepted (?:prefixes|paths)`, `Accepted prefixes: +(\d+)`, `Prefixes Current: +\d+ +(\d+)`),
		"suppressed_prefix_count", count(`Suppressed due to damping: +(\d+)`),
		"advertised_prefix_count", count(`Advertised prefixes: +(\d+)`, `Prefixes Current: +(\d+)`, `Prefix advertised (\d+)`, `(\d+) sent paths`, `IPv4 Unicast: +(\d+)`),
		"flap_count", count(`dropped (\d+)`, `Number of flaps: (\d+)`),
	)
}
