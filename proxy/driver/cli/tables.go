package cli

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"natron/internal/value"
	"natron/proxy/driver"
	"natron/proxy/driver/outline"
)

// Get implements driver.Conn.
func (c *conn) Get(ctx context.Context, table driver.Table) (value.Value, error) {
	command, known := c.commands[table]
	if table == driver.Facts {
		return c.facts(ctx)
	} else if table == driver.Addresses && !known {
		running, err := c.Config(ctx, "running")
		return configuredAddresses(running), err
	} else if !known {
		return nil, driver.Lacks(c.name, table)
	}
	output, err := c.Run(ctx, command)
	if err == nil && table == driver.LLDP && c.name == "ios" && !strings.Contains(output, "Local Intf:") {
		output, err = c.withLocalPorts(ctx, output)
	}
	if err != nil {
		return nil, err
	}
	switch s := (scanner{}); {
	case table == driver.Interfaces:
		return s.interfaces(output), nil
	case table == driver.Addresses:
		return listedAddresses(output), nil
	case table == driver.ARP:
		return arpTable(output), nil
	case table == driver.MAC:
		return macTable(output), nil
	case table == driver.LLDP && c.name == "junos":
		return junosNeighbors(output), nil
	case table == driver.LLDP:
		return s.neighbors(output), nil
	default:
		return s.peers(output), nil
	}
}

// scanner picks fields from a command's output. The platforms word them so much alike that one
// list of patterns serves all. It holds the compiled patterns.
type scanner map[string]*regexp.Regexp

func (s scanner) compiled(pattern string) *regexp.Regexp {
	if s[pattern] == nil {
		s[pattern] = regexp.MustCompile("(?m)" + pattern)
	}
	return s[pattern]
}

// text returns the group of the first pattern that matches.
func (s scanner) text(output string, patterns ...string) string {
	for _, pattern := range patterns {
		if match := s.compiled(pattern).FindStringSubmatch(output); match != nil {
			return strings.Trim(match[1], "\" \t")
		}
	}
	return ""
}

func (s scanner) number(output string, fallback int, patterns ...string) int {
	if number, err := strconv.Atoi(s.text(output, patterns...)); err == nil {
		return number
	}
	return fallback
}

// blocks cuts output before each match.
func (s scanner) blocks(output, start string) (blocks []string) {
	for _, match := range slices.Backward(s.compiled(start).FindAllStringIndex(output, -1)) {
		blocks, output = append(blocks, output[match[0]:]), output[:match[0]]
	}
	slices.Reverse(blocks)
	return blocks
}

func (c *conn) facts(ctx context.Context) (value.Value, error) {
	output, err := c.Run(ctx, "show version")
	if err != nil {
		return nil, err
	}
	more := map[string][]string{"junos": {"show chassis hardware", "show system uptime"}, "ios": {"show hosts"}, "eos": {"show hostname"}, "iosxr": {"show inventory"}}
	for _, command := range more[c.name] {
		further, _ := c.Run(ctx, command) // not every model or login has it, and a lost connection shows below
		output += "\n" + further
	}
	ports, err := c.Run(ctx, c.commands[driver.Interfaces])
	if err != nil {
		return nil, err
	}
	s := scanner{}
	return driver.Identity{
		Vendor: c.vendor, Hostname: c.host[strings.LastIndexAny(c.host, "@:")+1:], Interfaces: s.interfaces(ports).Keys(),
		Domain: s.text(output, `^Default domain is (\S+)$`, `^FQDN: +[^.\s]+\.(\S+)`),
		Model:  s.text(output, `^Model: (\S+)`, `^ *Arista (\S+)`, `^ +cisco (.+?) [Cc]hassis`, `^[Cc]isco (.+?) \(.*(?:processor|memory)`, `^(FRR)outing`),
		Version: s.text(output, `^FRRouting (\S+)`, `^Junos: (\S+)`, `^JUNOS .*\[(.+)\]`, `^Software image version: (\S+)`,
			`^ +(?:NXOS|system): +version (\S+)`, `Software.*, Version ([^\s,\[]+)`),
		Serial: s.text(output, `(?i)Processor board ID (\w+)`, `^Serial number:(.*)`, `^Chassis +(\S+)`, `SN: (\S+)`),
		Uptime: s.seconds(s.text(output, `uptime is (.+)`, `^Uptime:(.+)`, `^System booted: .*\((.+) ago\)`)),
	}.Facts(), nil
}

// seconds reads "2 weeks, 1 day(s)" or "3w2d 01:05".
func (s scanner) seconds(text string) int {
	if text == "" {
		return -1
	}
	units := map[string]int{"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
	total := max(0, clockSeconds(s.text(text, `(\d+:[\d:]+)`)))
	for _, part := range s.compiled(`(\d+) ?([ywdhms])`).FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(part[1])
		total += count * units[part[2]]
	}
	return total
}

// clockSeconds reads hh:mm or hh:mm:ss, and gives -1 for anything else.
func clockSeconds(text string) (total int) {
	parts := strings.Split(text, ":")
	for i, part := range parts {
		count, err := strconv.Atoi(part)
		if err != nil || len(parts) < 2 || len(parts) > 3 {
			return -1
		}
		total += count * []int{3600, 60, 1}[i]
	}
	return total
}

func (s scanner) interfaces(output string) *value.Dict {
	const start = `^(?:Interface |Physical interface: |  Logical interface )?([A-Za-z][^\s,]*)(?: is (?:up|down|admin|reset|deleted)|, .*Physical link| \(Index)`
	table := &value.Dict{}
	var parent driver.Interface
	for _, block := range s.blocks(output, start) {
		head, _, _ := strings.Cut(block, "\n")
		port := driver.Interface{
			Up:          strings.EqualFold(s.text(head, `line protocol is (\w+)`, `Physical link is (\w+)`, ` is (\w+)`), "up"),
			Enabled:     !s.compiled(`\A.*(?i:administratively down|, Disabled)|^admin state is down|\AInterface \S+ is down`).MatchString(block),
			Description: s.text(block, `^ +Description: (.*)`),
			MAC:         macAddress(s.text(block, `Hardware.*address(?: is|:) +([\w.]+)`, `(?:HWaddr|Current address): ([\w:]+)`)),
			MTU:         s.number(block, 0, `(?:MTU:?|mtu) (\d+)`),
			Speed: cmp.Or(float64(s.number(block, 0, `BW (\d+) [Kk]bit`))/1000, float64(s.number(block, 0, `Speed: (\d+)Gbps`))*1000,
				float64(s.number(block, 0, `Speed: (\d+)[Mm]bps`, `mtu \d+ speed (\d+)`))),
		}
		if strings.HasPrefix(head, "  Logical") {
			port.Up, port.MAC, port.Speed = parent.Up && !s.compiled(`^    Flags:.*Down`).MatchString(block), parent.MAC, parent.Speed
			port.Enabled = parent.Enabled && !s.compiled(`^    Flags:.*Disabled`).MatchString(block)
		} else {
			parent = port
		}
		table.Set(s.text(head, start), port.Entry())
	}
	return table
}

// macAddress returns an address as AA:BB:CC:DD:EE:FF, or "" if the word is none.
func macAddress(word string) string {
	address, err := net.ParseMAC(word)
	if err != nil || len(address) != 6 {
		return ""
	}
	return strings.ToUpper(address.String())
}

func addPrefix(table *value.Dict, port, text string) {
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Addr().Is4() {
		driver.AddAddress(table, port, "ipv4", prefix.Addr().String(), prefix.Bits())
	} else if err == nil {
		driver.AddAddress(table, port, "ipv6", prefix.Addr().String(), prefix.Bits())
	}
}

// configuredAddresses reads the configuration, which unlike any one command has both families and the secondaries.
func configuredAddresses(running string) *value.Dict {
	table := &value.Dict{}
	for _, section := range outline.Parse(running).Children {
		port, isPort := strings.CutPrefix(section.Text, "interface ")
		for _, line := range section.Children {
			words := append(strings.Fields(line.Text), "", "", "")
			if !isPort || words[1] != "address" {
				continue
			}
			if length := driver.MaskLength(words[3]); length > 0 {
				words[2] += "/" + strconv.Itoa(length)
			}
			addPrefix(table, port, words[2])
		}
	}
	return table
}

// listedAddresses reads a listing in which each interface starts an unindented line.
func listedAddresses(output string) *value.Dict {
	table, port := &value.Dict{}, ""
	for line := range strings.Lines(output) {
		words := strings.Fields(strings.TrimPrefix(line, "Interface "))
		if len(words) == 0 || words[0] == "Description:" {
			continue
		} else if line[0] != ' ' {
			port = words[0]
		}
		if at := slices.Index(words, "-->"); at > 0 && !strings.Contains(words[at-1], "/") {
			words = []string{words[at-1] + "/32"} // a Junos loopback
		}
		if at := slices.IndexFunc(words, func(word string) bool { _, err := netip.ParsePrefix(word); return err == nil }); at >= 0 {
			addPrefix(table, port, words[at])
		}
	}
	return table
}

func isMAC(word string) bool { return macAddress(word) != "" }
func isIP(word string) bool  { return net.ParseIP(word) != nil }

func arpTable(output string) *value.List {
	table := value.ListOf()
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		ip, mac := slices.IndexFunc(words, isIP), slices.IndexFunc(words, isMAC)
		if ip < 0 || mac < 0 {
			continue
		}
		age := -1
		if mac == ip+2 {
			age = clockSeconds(words[ip+1])
			if count, err := strconv.Atoi(words[ip+1]); err == nil {
				age = count * 60
			}
		}
		rest := append(words[max(ip, mac)+1:], "", "")
		if at := slices.IndexFunc(rest, func(word string) bool { return word == "ARPA" || word == "SNAP" || word == "SRP-A" }); at >= 0 {
			rest = rest[at+1:]
		}
		table.Append(value.DictOf("interface", strings.TrimSuffix(rest[0], ","), "mac", macAddress(words[mac]), "ip", words[ip], "age", float64(age)))
	}
	return table
}

var portName = lazy(`^([A-Za-z][A-Za-z-]*\d[\w/.:,-]*(\(R\))?|CPU|Router|Switch|Drop)$`)

func macTable(output string) *value.List {
	table := value.ListOf()
	for line := range strings.Lines(output) {
		words := strings.Fields(line)
		mac := slices.IndexFunc(words, isMAC)
		if mac < 0 || mac == len(words)-1 {
			continue
		}
		vlan, port, kind := words[min(2, len(words)-1)], "", strings.ToLower(words[mac+1])
		if mac > 0 {
			vlan = words[mac-1]
		}
		for _, word := range words[mac+1:] {
			if portName().MatchString(word) && !strings.HasPrefix(word, "ip") {
				port = cmp.Or(port, word)
			}
		}
		number, _ := strconv.Atoi(strings.TrimLeft(vlan, "Vvlan")) // 0 for one that has only a name
		table.Append(value.DictOf("mac", macAddress(words[mac]), "interface", port, "vlan", number,
			"static", kind[0] == 's' || kind == "p", "active", true, "moves", -1, "last_move", -1.0))
	}
	return table
}
