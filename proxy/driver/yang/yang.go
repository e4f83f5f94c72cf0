// Package yang reads the standard models ietf-system and ietf-interfaces, which NETCONF and RESTCONF share.
package yang

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"natron/internal/value"
	"natron/proxy/driver"
)

// Node is an element of a data tree, named without its module. The entries of a list are siblings.
type Node struct {
	Name, Text string
	Children   []*Node
}

// All returns the nodes at a path below.
func (n *Node) All(path ...string) (found []*Node) {
	if len(path) == 0 {
		return []*Node{n}
	}
	for _, child := range n.Children {
		if child.Name == path[0] {
			found = append(found, child.All(path[1:]...)...)
		}
	}
	return found
}

// Leaf returns the text of the first node at a path below.
func (n *Node) Leaf(path ...string) string {
	if found := n.All(path...); found != nil {
		return strings.TrimSpace(found[0].Text)
	}
	return ""
}

func (n *Node) number(path ...string) int {
	number, _ := strconv.Atoi(n.Leaf(path...))
	return number
}

// Root is a top-level container.
type Root struct{ Module, Name string }

// Roots returns what a table is read from, or nil if the models do not have it.
func Roots(table driver.Table) []Root {
	ports := []Root{{"ietf-interfaces", "interfaces"}, {"ietf-interfaces", "interfaces-state"}}
	switch table {
	case driver.Facts:
		return append(ports, Root{"ietf-system", "system"}, Root{"ietf-system", "system-state"}, Root{"ietf-hardware", "hardware"})
	case driver.Interfaces, driver.Addresses, driver.ARP:
		return ports
	}
	return nil
}

// Table reads a table from a tree that holds its Roots.
func Table(data *Node, table driver.Table) value.Value {
	ports, addresses, arp := &value.Dict{}, &value.Dict{}, value.ListOf()
	for _, port := range joinedPorts(data) {
		name := port.Leaf("name")
		ports.Set(name, driver.Interface{
			Up: port.Leaf("oper-status") == "up", Enabled: port.Leaf("enabled") != "false", Description: port.Leaf("description"),
			MAC: strings.ToUpper(port.Leaf("phys-address")), MTU: port.number("ipv4", "mtu"), Speed: float64(port.number("speed")) / 1e6,
		}.Entry())
		for _, family := range []string{"ipv4", "ipv6"} {
			for _, address := range port.All(family, "address") {
				driver.AddAddress(addresses, name, family, address.Leaf("ip"), cmp.Or(address.number("prefix-length"), driver.MaskLength(address.Leaf("netmask"))))
			}
		}
		for _, entry := range port.All("ipv4", "neighbor") {
			arp.Append(value.DictOf("interface", name, "mac", strings.ToUpper(entry.Leaf("link-layer-address")), "ip", entry.Leaf("ip"), "age", -1.0))
		}
	}
	switch table {
	case driver.Interfaces:
		return ports
	case driver.Addresses:
		return addresses
	case driver.ARP:
		return arp
	}
	return facts(data, ports.Keys())
}

// joinedPorts puts each interface's configuration and state together.
func joinedPorts(data *Node) (ports []*Node) {
	byName := map[string]*Node{}
	for _, part := range slices.Concat(data.All("interfaces", "interface"), data.All("interfaces-state", "interface")) {
		name := part.Leaf("name")
		if byName[name] == nil {
			byName[name] = &Node{}
			ports = append(ports, byName[name])
		}
		byName[name].Children = append(byName[name].Children, part.Children...)
	}
	return ports
}

func facts(data *Node, ports []value.Value) value.Value {
	identity := driver.Identity{
		Vendor: data.Leaf("hardware", "component", "mfg-name"), Serial: data.Leaf("hardware", "component", "serial-num"),
		Model:   cmp.Or(data.Leaf("hardware", "component", "model-name"), data.Leaf("system-state", "platform", "machine")),
		Version: data.Leaf("system-state", "platform", "os-release"), Hostname: data.Leaf("system", "hostname"), Uptime: -1, Interfaces: ports,
	}
	if boot, err := time.Parse(time.RFC3339, data.Leaf("system-state", "clock", "boot-datetime")); err == nil {
		identity.Uptime = int(time.Since(boot).Seconds())
	}
	return identity.Facts()
}
