package cli

import (
	"strings"

	"natron/proxy/driver"
)

// platform is what sets one system's command line apart.
type platform struct {
	name, vendor string
	as           func(*conn) driver.Conn // its way of making changes
	setUp        []string                // turns paging and wrapping off
	width        int
	fromShell    string // starts the command line, for a login that lands in a Unix shell
	hasStartup   bool
	kept         []string // what a replacement leaves alone unless it has its own
	quiet        bool     // a line that is accepted prints nothing
	commands     map[driver.Table]string
}

func platformNamed(name string) platform {
	p := platform{
		name: name, vendor: "Cisco", hasStartup: true, as: func(c *conn) driver.Conn { return direct{c} },
		setUp: []string{"terminal length 0", "terminal width 511"},
		commands: map[driver.Table]string{
			driver.Interfaces: "show interfaces", driver.ARP: "show ip arp", driver.MAC: "show mac address-table",
			driver.LLDP: "show lldp neighbors detail", driver.BGP: "show ip bgp neighbors",
		},
	}
	switch name {
	case "ios":
		p.kept = []string{"version ", "boot-start-marker", "boot-end-marker", "license udi "}
	case "nxos":
		p.setUp, p.kept = append(p.setUp, "terminal dont-ask"), []string{"version ", "vdc ", "boot nxos "}
		p.commands[driver.Interfaces], p.commands[driver.BGP] = "show interface", "show ip bgp neighbors vrf all"
	case "eos":
		p.vendor, p.as = "Arista", func(c *conn) driver.Conn { return staged{c, eos{c}} }
		p.commands[driver.BGP] = "show ip bgp neighbors vrf all"
	case "iosxr":
		p.hasStartup, p.as = false, func(c *conn) driver.Conn { return staged{c, iosxr{c}} }
		p.commands[driver.ARP], p.commands[driver.BGP] = "show arp", "show bgp neighbors"
		delete(p.commands, driver.MAC)
	case "junos":
		p.vendor, p.hasStartup, p.as = "Juniper", false, func(c *conn) driver.Conn { return staged{c, junos{c}} }
		p.setUp, p.fromShell = []string{"set cli complete-on-space off", "set cli screen-length 0", "set cli screen-width 1024"}, "exec cli"
		p.commands = map[driver.Table]string{
			driver.Interfaces: "show interfaces", driver.Addresses: "show interfaces terse", driver.ARP: "show arp no-resolve",
			driver.MAC: "show ethernet-switching table", driver.LLDP: "show lldp neighbors", driver.BGP: "show bgp neighbor",
		}
	case "frr":
		p.vendor, p.quiet, p.width = "FRRouting", true, 8192
		p.setUp, p.fromShell = []string{"no terminal paginate"}, "exec vtysh"
		p.kept = []string{"frr version ", "frr defaults ", "hostname ", "domainname ", "ip forwarding", "ipv6 forwarding", "service integrated-vtysh-config"}
		p.commands = map[driver.Table]string{
			driver.Interfaces: "show interface vrf all", driver.Addresses: "show interface vrf all", driver.BGP: "show bgp vrf all neighbors",
		}
	}
	return p
}

var (
	errorLine  = lazy(`(?i)^(%|error|syntax error|unknown command|missing argument|invalid |bad mask|command rejected|command authorization failed|'.*' is ambiguous)`)
	remarkLine = lazy(`(?i)^(%* ?(warning|note|info|please |portfast )|%\w+-\d-\w+|!|\^$)`)
)

// complaint returns what in the answer to a line of configuration says that it was not taken.
func (p platform) complaint(output string) string {
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); line != "" && !remarkLine().MatchString(line) && (p.quiet || errorLine().MatchString(line)) {
			return oneLine(output[strings.Index(output, line):])
		}
	}
	return ""
}
