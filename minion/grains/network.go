package grains

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"natron/internal/system/netinfo"
	"natron/internal/value"
)

func addNetwork(grains *value.Dict) {
	lazyGroup(grains, interfaces, "ipv4", "ipv6", "ip_interfaces", "ip4_interfaces", "ip6_interfaces", "hwaddr_interfaces")
	lazyGroup(grains, gateways, "ip_gw", "ip4_gw", "ip6_gw")
	grains.SetLazy("dns", resolver)
}

func interfaces() *value.Dict {
	found, _ := netinfo.Interfaces()
	both, fours, sixes, hardware := &value.Dict{}, &value.Dict{}, &value.Dict{}, &value.Dict{}
	var all []netip.Addr
	for _, device := range found {
		var own []netip.Addr
		for _, prefix := range device.Addresses {
			own = append(own, prefix.Addr())
		}
		four, six := byFamily(own)
		fours.Set(device.Name, four)
		sixes.Set(device.Name, six)
		both.Set(device.Name, value.ListOf(slices.Concat(four.Items, six.Items)...))
		hardware.Set(device.Name, device.Hardware)
		all = append(all, own...)
	}
	slices.SortFunc(all, netip.Addr.Compare)
	four, six := byFamily(slices.Compact(all))
	return value.DictOf("ipv4", four, "ipv6", six, "ip_interfaces", both,
		"ip4_interfaces", fours, "ip6_interfaces", sixes, "hwaddr_interfaces", hardware)
}

func byFamily(addresses []netip.Addr) (four, six *value.List) {
	four, six = &value.List{}, &value.List{}
	for _, address := range addresses {
		if address = address.Unmap(); address.Is4() {
			four.Append(address.String())
		} else {
			six.Append(address.String())
		}
	}
	return four, six
}

func gateways() *value.Dict {
	var four, six value.Value = false, false
	for line := range strings.Lines(readText("/proc/net/route")) {
		if route := strings.Fields(line); len(route) > 2 && route[1] == "00000000" && four == false {
			if raw, err := hex.DecodeString(route[2]); err == nil && len(raw) == 4 {
				four = net.IP(binary.NativeEndian.AppendUint32(nil, binary.BigEndian.Uint32(raw))).String()
			}
		}
	}
	for line := range strings.Lines(readText("/proc/net/ipv6_route")) {
		if route := strings.Fields(line); len(route) > 4 && route[1] == "00" && six == false {
			if raw, err := hex.DecodeString(route[4]); err == nil && !net.IP(raw).IsUnspecified() {
				six = net.IP(raw).String()
			}
		}
	}
	return value.DictOf("ip_gw", four != false || six != false, "ip4_gw", four, "ip6_gw", six)
}

func resolver() value.Value {
	words := map[string][]string{}
	for line := range strings.Lines(readText("/etc/resolv.conf")) {
		if parts := strings.Fields(line); len(parts) > 1 {
			words[parts[0]] = append(words[parts[0]], parts[1:]...)
		}
	}
	var servers []netip.Addr
	for _, text := range words["nameserver"] {
		if address, err := netip.ParseAddr(text); err == nil {
			servers = append(servers, address)
		}
	}
	four, six := byFamily(servers)
	return value.DictOf("nameservers", value.ListFrom(words["nameserver"]), "ip4_nameservers", four,
		"ip6_nameservers", six, "sortlist", value.ListFrom(words["sortlist"]),
		"domain", strings.Join(words["domain"], " "), "search", value.ListFrom(words["search"]),
		"options", value.ListFrom(words["options"]))
}

// FromDNS lists the grains whose reading may wait for a name server.
func FromDNS() []string { return []string{"fqdn", "domain", "fqdn_ip4", "fqdn_ip6", "fqdns"} }

func addNames(grains *value.Dict, reverse bool) {
	hostname := grains.Text("nodename")
	host, _, _ := strings.Cut(hostname, ".")
	grains.Set("host", host)
	lazyGroup(grains, func() *value.Dict {
		fqdn := FQDN(hostname)
		_, domain, _ := strings.Cut(fqdn, ".")
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", fqdn)
		four, six := byFamily(addresses)
		return value.DictOf("fqdn", fqdn, "domain", domain, "fqdn_ip4", four, "fqdn_ip6", six)
	}, "fqdn", "domain", "fqdn_ip4", "fqdn_ip6")
	if reverse {
		grains.SetLazy("fqdns", ReverseNames)
	} else {
		grains.Set("fqdns", value.ListOf())
	}
}

// FQDN returns a host name's canonical form, as hostname -f does.
func FQDN(hostname string) string {
	for line := range strings.Lines(readText("/etc/hosts")) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 && slices.Contains(words[1:], hostname) {
			if strings.HasPrefix(words[1], "localhost") {
				return hostname
			}
			return words[1]
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	if canonical, err := net.DefaultResolver.LookupCNAME(ctx, hostname); err == nil {
		return strings.TrimSuffix(canonical, ".")
	}
	return hostname
}

// ReverseNames returns the names that the machine's addresses resolve to.
func ReverseNames() value.Value {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	var lookups sync.WaitGroup
	var mu sync.Mutex
	var names []string
	found, _ := netinfo.Interfaces()
	for _, device := range found {
		for _, prefix := range device.Addresses {
			if !prefix.Addr().IsGlobalUnicast() {
				continue
			}
			lookups.Go(func() {
				answers, _ := net.DefaultResolver.LookupAddr(ctx, prefix.Addr().String())
				mu.Lock()
				defer mu.Unlock()
				for _, name := range answers {
					names = append(names, strings.TrimSuffix(name, "."))
				}
			})
		}
	}
	lookups.Wait()
	slices.Sort(names)
	return value.ListFrom(slices.Compact(names))
}
