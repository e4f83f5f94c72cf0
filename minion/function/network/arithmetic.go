package network

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"natron/internal/ipaddr"
	"natron/internal/job"
	"natron/internal/value"
)

// subnet reads a network. As in Salt, one that is not valid is logged and contains nothing.
func subnet(env *job.Env, text string) netip.Prefix {
	network, err := ipaddr.Parse(text)
	if err != nil || network != network.Masked() {
		env.Log.Error("Invalid CIDR", "cidr", text)
		return netip.Prefix{}
	}
	return network
}

type subnetArgs struct {
	Subnet string `arg:"cidr,required" doc:"The subnet."`
}

func inSubnet(ctx context.Context, env *job.Env, a subnetArgs) (value.Value, error) {
	found, err := family(subnet(env, a.Subnet).Addr().BitLen()).addresses(ctx, env, addressesArgs{Subnet: a.Subnet})
	return value.Truth(found), err
}

type addressInSubnetArgs struct {
	Addresses []string `arg:"ip_addr,required" doc:"An address, or several of which any may be in it."`
	subnetArgs
}

func addressInSubnet(_ context.Context, env *job.Env, a addressInSubnetArgs) (value.Value, error) {
	for _, text := range a.Addresses {
		address, err := netip.ParseAddr(text)
		if err != nil || subnet(env, a.Subnet).Contains(address) {
			return true, err
		}
	}
	return false, nil
}

type networkArgs struct {
	Address string `arg:"ip_addr,required" doc:"An address, perhaps with a prefix length."`
	Netmask string `arg:"netmask" doc:"A netmask or prefix length."`
}

func calculateNetwork(_ context.Context, _ *job.Env, a networkArgs) (value.Value, error) {
	network, err := ipaddr.Parse(strings.TrimSuffix(a.Address+"/"+a.Netmask, "/"))
	return network.Masked().String(), err
}

func convertCIDR(_ context.Context, _ *job.Env, a subnetArgs) (value.Value, error) {
	network, err := ipaddr.Parse(a.Subnet)
	if err != nil {
		return nil, err
	}
	return value.DictOf("network", network.Masked().Addr().String(), "netmask", ipaddr.Netmask(network).String(),
		"broadcast", ipaddr.Last(network).String()), nil
}

type addressArgs struct {
	Address string `arg:"ip_addr|ip,required" doc:"The address."`
}

func onAddress(describe func(netip.Addr) value.Value) func(context.Context, *job.Env, addressArgs) (value.Value, error) {
	return func(_ context.Context, _ *job.Env, a addressArgs) (value.Value, error) {
		address, err := netip.ParseAddr(a.Address)
		if err != nil {
			return nil, err
		}
		return describe(address), nil
	}
}

func isOfClass(class string) func(netip.Addr) value.Value {
	return func(address netip.Addr) value.Value {
		is, _ := ipaddr.Is(address, class)
		return is
	}
}

func reversePointer(address netip.Addr) value.Value {
	var name string
	for _, b := range slices.Backward(address.AsSlice()) {
		if address.Is4() {
			name += strconv.Itoa(int(b)) + "."
		} else {
			name += fmt.Sprintf("%x.%x.", b&0xf, b>>4)
		}
	}
	if address.Is4() {
		return name + "in-addr.arpa"
	}
	return name + "ip6.arpa"
}

func hexadecimal(address netip.Addr) value.Value { return fmt.Sprintf("%X", address.AsSlice()) }
