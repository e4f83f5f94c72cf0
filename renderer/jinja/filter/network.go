package filter

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	"natron/internal/ipaddr"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func networkFilters() []*python.Func {
	check := func(name string, version int) *python.Func {
		return def(name+"(options?)", func(c call) Value { return address(c, c.Self, version) != nil })
	}
	pick := func(name string, version int) *python.Func {
		return def(name+"(options?)", func(c call) Value { return addresses(c, version) })
	}
	return []*python.Func{
		check("is_ip", 0), check("is_ipv4", 4), check("is_ipv6", 6),
		pick("ipaddr", 0), pick("ipv4", 4), pick("ipv6", 6),
		onNetworks("ip_host", func(network netip.Prefix) Value { return network.String() }),
		onNetworks("network_size", func(network netip.Prefix) Value { return value.Int(ipaddr.Size(network)) }),
		onNetworks("network_hosts", hosts),
		def("filter_by_networks(networks)", func(c call) Value { return inNetworks(c, c.Self) }),
		def("ipwrap()", func(c call) Value {
			if items, ok := value.Items(c.Self); ok {
				return value.ListOf(mapped(items, bracketed)...)
			}
			return bracketed(c.Self)
		}),
		def("gen_mac()", func(c call) Value {
			return fmt.Sprintf("%s:%02X:%02X:%02X", value.Str(c.Self), rand.IntN(256), rand.IntN(256), rand.IntN(256))
		}),
		def("mac_str_to_bytes()", func(c call) Value {
			data, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "", ".", "", " ", "").Replace(c.SelfText()))
			if err != nil || len(data) != 6 {
				panic(python.Errorf("Invalid MAC address"))
			}
			return value.Bytes(data)
		}),
	}
}

// address returns v in its usual spelling if it is of a version (0 for either) and of each class
// that the argument "options" lists, or else nil.
func address(c call, v Value, version int) Value {
	text := value.Str(v)
	network, err := ipaddr.Parse(text)
	if err != nil || (version != 0 && network.Addr().Is4() != (version == 4)) {
		return nil
	}
	for class := range strings.SplitSeq(c.TextOr("options", ""), ",") {
		if is, known := ipaddr.Is(network.Addr(), strings.TrimSpace(class)); known && !is {
			return nil
		}
	}
	if plain, err := netip.ParseAddr(text); err == nil {
		return plain.String()
	}
	return network.String()
}

// addresses is address for the operand, or for each of its items, with IPv4 first.
func addresses(c call, version int) Value {
	if !isCollection(c.Self) {
		return address(c, c.Self, version)
	}
	found, items := &value.List{}, c.Items(c.Self)
	for _, wanted := range slices.Compact([]int{cmp.Or(version, 4), cmp.Or(version, 6)}) {
		for _, item := range items {
			if text := address(c, item, wanted); text != nil {
				found.Append(text)
			}
		}
	}
	return found
}

func parseNetwork(v Value) netip.Prefix { return python.Must(ipaddr.Parse(value.Str(v))) }

func onNetworks(name string, describe func(netip.Prefix) Value) *python.Func {
	return def(name+"(options?, version?)", func(c call) Value {
		found := addresses(c, c.Int("version", 0))
		if !value.Truth(found) {
			return nil
		} else if list, ok := found.(*value.List); ok {
			return value.ListOf(mapped(mapped(list.Items, parseNetwork), describe)...)
		}
		return describe(parseNetwork(found))
	})
}

func hosts(network netip.Prefix) Value {
	hostBits := network.Addr().BitLen() - network.Bits()
	python.CheckItems(1 << min(hostBits, 31))
	first, last := network.Masked().Addr(), ipaddr.Last(network)
	if hostBits > 1 {
		if first = first.Next(); first.Is4() {
			last = last.Prev()
		}
	}
	list := value.ListOf(first.String())
	for first != last {
		first = first.Next()
		list.Append(first.String())
	}
	return list
}

func inNetworks(c call, candidates Value) Value {
	if c.Arg("networks") == nil {
		return candidates
	}
	if byInterface, ok := candidates.(*value.Dict); ok {
		kept := &value.Dict{}
		for name, list := range byInterface.All() {
			kept.Put(name, inNetworks(c, c.NewList(list)))
		}
		return kept
	}
	kept, networks := &value.List{}, mapped(c.Items(c.Arg("networks")), parseNetwork)
	for _, candidate := range c.Items(candidates) {
		for _, network := range networks {
			if network.Contains(parseNetwork(candidate).Addr()) {
				kept.Append(candidate)
			}
		}
	}
	return kept
}

func bracketed(v Value) Value {
	if parsed, err := netip.ParseAddr(value.Str(v)); err == nil && parsed.Is6() {
		return "[" + parsed.String() + "]"
	}
	return v
}
