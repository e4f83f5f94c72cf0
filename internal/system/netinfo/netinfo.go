// Package netinfo lists this machine's network interfaces and addresses, without DNS.
package netinfo

import (
	"net"
	"net/netip"
)

// Interface is one network interface.
type Interface struct {
	Name      string
	Up        bool
	Hardware  string
	Addresses []netip.Prefix // each address with the length of its network's prefix
}

// Interfaces returns the interfaces in the kernel's order.
func Interfaces() ([]Interface, error) {
	found, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	interfaces := make([]Interface, len(found))
	for i, raw := range found {
		interfaces[i] = Interface{Name: raw.Name, Up: raw.Flags&net.FlagUp != 0, Hardware: raw.HardwareAddr.String()}
		if raw.Flags&net.FlagLoopback != 0 {
			interfaces[i].Hardware = "00:00:00:00:00:00"
		}
		addresses, err := raw.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil {
				interfaces[i].Addresses = append(interfaces[i].Addresses, prefix)
			}
		}
	}
	return interfaces, nil
}
