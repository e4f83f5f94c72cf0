package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"natron/internal/glob"
	"natron/internal/ipaddr"
	"natron/internal/job"
	"natron/internal/system/netinfo"
	"natron/internal/value"
)

func interfaces(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	all, err := netinfo.Interfaces()
	described := value.NewDict(len(all))
	for _, link := range all {
		described.Set(link.Name, describe(link))
	}
	return described, err
}

func describe(link netinfo.Interface) *value.Dict {
	described := value.DictOf("up", link.Up, "hwaddr", link.Hardware)
	for i, address := range link.Addresses {
		kind, entry := describeAddress(link.Name, address)
		// The kernel calls a further address in the same IPv4 subnet secondary.
		if kind == "inet" && slices.ContainsFunc(link.Addresses[:i], func(earlier netip.Prefix) bool { return earlier.Masked() == address.Masked() }) {
			entry.Set("type", kind)
			kind = "secondary"
		}
		earlier, _ := value.Items(described.Get(kind))
		described.Set(kind, value.ListOf(append(earlier, entry)...))
	}
	return described
}

func describeAddress(label string, address netip.Prefix) (kind string, entry *value.Dict) {
	host := address.Addr()
	if host.Is4() {
		var broadcast value.Value
		if !host.IsLoopback() && address.Bits() < 31 {
			broadcast = ipaddr.Last(address).String()
		}
		return "inet", value.DictOf("address", host.String(), "netmask", ipaddr.Netmask(address).String(), "broadcast", broadcast, "label", label)
	}
	scope := "global"
	if host.IsLoopback() {
		scope = "host"
	} else if host.IsLinkLocalUnicast() {
		scope = "link"
	}
	return "inet6", value.DictOf("address", host.String(), "prefixlen", strconv.Itoa(address.Bits()), "scope", scope)
}

type interfaceArgs struct {
	Name string `arg:"iface,required" doc:"The interface."`
}

func describing(pick func(described *value.Dict) value.Value) func(context.Context, *job.Env, interfaceArgs) (value.Value, error) {
	return func(_ context.Context, _ *job.Env, a interfaceArgs) (value.Value, error) {
		all, err := netinfo.Interfaces()
		var names []string
		for _, link := range all {
			if names = append(names, link.Name); link.Name == a.Name {
				return pick(describe(link)), nil
			}
		}
		if err == nil {
			err = fmt.Errorf(`Interface "%s" not in available interfaces: "%s"`, a.Name, strings.Join(names, `", "`))
		}
		return nil, err
	}
}

func hardwareAddress(described *value.Dict) value.Value { return described.Get("hwaddr") }

func inet(described *value.Dict) value.Value {
	if entries, ok := described.Find("inet"); ok {
		return entries
	}
	return ""
}

func firstAddress(described *value.Dict) value.Value {
	if address, ok := value.Traverse(described, "inet:0:address", ":"); ok {
		return address
	}
	return ""
}

// family is a version of IP, as the number of bits in its addresses.
type family int

const (
	ipv4 family = 32
	ipv6 family = 128
)

type selection struct {
	Interfaces      []string `arg:"interface" doc:"Globs for the interfaces to look at; all unless given."`
	IncludeLoopback bool     `arg:"include_loopback" doc:"Whether loopback addresses count."`
}

// collect returns, in order and once each, what key makes of the selected addresses.
func (f family) collect(s selection, key func(netip.Prefix) netip.Prefix) (found []netip.Prefix, err error) {
	patterns := strings.Fields(strings.ReplaceAll(strings.Join(s.Interfaces, " "), ",", " "))
	all, err := netinfo.Interfaces()
	for _, link := range all {
		if s.Interfaces != nil && !slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match(pattern, link.Name) }) {
			continue
		}
		for _, address := range link.Addresses {
			if address.Addr().BitLen() == int(f) && (s.IncludeLoopback || !address.Addr().IsLoopback()) {
				found = append(found, key(address))
			}
		}
	}
	slices.SortFunc(found, netip.Prefix.Compare)
	return slices.Compact(found), err
}

type addressesArgs struct {
	selection
	Subnet string `arg:"cidr" doc:"Only addresses in this subnet."`
	Class  string `arg:"type" doc:"Only public or only private addresses."`
}

func (f family) addresses(_ context.Context, env *job.Env, a addressesArgs) (value.Value, error) {
	found, err := f.collect(a.selection, func(address netip.Prefix) netip.Prefix { return netip.PrefixFrom(address.Addr(), int(f)) })
	texts := &value.List{}
	for _, address := range found {
		isOfClass, known := ipaddr.Is(address.Addr(), a.Class)
		wanted := isOfClass || !known
		if a.Subnet != "" {
			wanted = subnet(env, a.Subnet).Contains(address.Addr())
		}
		if wanted {
			texts.Append(address.Addr().String())
		}
	}
	return texts, err
}

type subnetsArgs struct {
	Interfaces []string `arg:"interfaces" doc:"The interfaces to look at; all unless given."`
}

func (f family) subnets(ctx context.Context, env *job.Env, a subnetsArgs) (value.Value, error) {
	return f.networks(ctx, env, networksArgs{selection: selection{Interfaces: a.Interfaces}})
}

type networksArgs struct {
	selection
	Verbose bool `arg:"verbose" doc:"Returns a dict that describes each network."`
}

func (f family) networks(_ context.Context, _ *job.Env, a networksArgs) (value.Value, error) {
	found, err := f.collect(a.selection, netip.Prefix.Masked)
	described := &value.Dict{}
	for _, network := range found {
		described.Set(network.String(), value.DictOf("address", network.Addr().String(), "netmask", ipaddr.Netmask(network).String(),
			"num_addresses", value.Int(ipaddr.Size(network)), "prefixlen", network.Bits()))
	}
	if a.Verbose {
		return described, err
	}
	return value.ListOf(described.Keys()...), err
}
