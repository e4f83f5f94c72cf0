// Package ipaddr reads and classifies addresses and networks as Python's ipaddress module does.
package ipaddr

import (
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Parse reads an address, with or without a prefix length or a netmask after a slash.
func Parse(text string) (netip.Prefix, error) {
	host, mask, hasMask := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	prefix := netip.PrefixFrom(address, address.BitLen())
	if netmask, maskErr := netip.ParseAddr(mask); maskErr == nil && netmask.Is4() && address.Is4() {
		ones, size := net.IPMask(netmask.AsSlice()).Size()
		if size == 0 {
			ones = -1
		}
		prefix = netip.PrefixFrom(address, ones)
	} else if hasMask && err == nil {
		prefix, err = netip.ParsePrefix(text)
	}
	if err != nil || !prefix.IsValid() {
		return netip.Prefix{}, fmt.Errorf("'%s' does not appear to be an IPv4 or IPv6 address or network", text)
	}
	return prefix, nil
}

// Netmask returns a network's mask as an address.
func Netmask(network netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask
}

// Last returns a network's highest address.
func Last(network netip.Prefix) netip.Addr {
	bytes := network.Addr().AsSlice()
	for i, mask := range Netmask(network).AsSlice() {
		bytes[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

// Size returns the number of addresses in a network.
func Size(network netip.Prefix) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(network.Addr().BitLen()-network.Bits()))
}

// Is reports whether an address is of a class, such as "private" or "loopback", and whether
// there is such a class.
func Is(address netip.Addr, class string) (is, known bool) {
	if class == "global" || class == "public" {
		private, _ := Is(address, "private")
		return !private, true
	}
	ranges := strings.Fields(rangesOf(class))
	return slices.ContainsFunc(ranges, func(text string) bool { return netip.MustParsePrefix(text).Contains(address.Unmap()) }), len(ranges) > 0
}

func rangesOf(class string) string {
	switch class {
	case "private":
		return `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31
			192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
			::/127 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`
	case "loopback", "lo":
		return "127.0.0.0/8 ::1/128"
	case "link-local", "linklocal", "link_local", "ll":
		return "169.254.0.0/16 fe80::/10"
	case "site-local", "site_local", "sl":
		return "fec0::/10"
	case "multicast":
		return "224.0.0.0/4 ff00::/8"
	case "unspecified":
		return "0.0.0.0/32 ::/128"
	case "reserved":
		return "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9"
	}
	return ""
}
