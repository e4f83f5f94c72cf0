package network

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"natron/internal/clock"
	"natron/internal/ipaddr"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// route is one entry of "ip -json route".
type route struct {
	Destination string `json:"dst"`
	Gateway     string `json:"gateway"`
	Interface   string `json:"dev"`
	Source      string `json:"prefsrc"`
}

func readRoutes(ctx context.Context, env *job.Env, words ...string) (found []route, err error) {
	text, err := process.Output(ctx, env, append([]string{"ip", "-json"}, words...)...)
	if err == nil {
		err = json.Unmarshal([]byte(text), &found)
	}
	return found, err
}

func (r route) describe(family string) *value.Dict {
	destination, gateway, netmask, flags := strings.Replace(r.Destination, "default", "::/0", 1), cmp.Or(r.Gateway, "::"), "", "U"
	if family == "inet" {
		network, _ := ipaddr.Parse(strings.Replace(r.Destination, "default", "0.0.0.0/0", 1)) // the kernel's are valid
		destination, gateway, netmask = network.Addr().String(), cmp.Or(r.Gateway, "0.0.0.0"), ipaddr.Netmask(network).String()
	}
	if r.Gateway != "" {
		flags += "G"
	}
	return value.DictOf("addr_family", family, "destination", destination, "gateway", gateway, "netmask", netmask, "flags", flags, "interface", r.Interface)
}

type familyArgs struct {
	Family string `arg:"family" doc:"inet or inet6; both unless given."`
}

func (a familyArgs) list(ctx context.Context, env *job.Env, selector ...string) (value.Value, error) {
	families := []string{"inet", "inet6"}
	if a.Family == "inet" || a.Family == "inet6" {
		families = []string{a.Family}
	} else if a.Family != "" {
		return nil, fmt.Errorf("Invalid address family %s", a.Family)
	}
	described := &value.List{}
	for _, family := range families {
		found, err := readRoutes(ctx, env, append([]string{"-family", family, "route", "show"}, selector...)...)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			described.Append(r.describe(family))
		}
	}
	return described, nil
}

func routes(ctx context.Context, env *job.Env, a familyArgs) (value.Value, error) {
	return a.list(ctx, env)
}

func defaultRoutes(ctx context.Context, env *job.Env, a familyArgs) (value.Value, error) {
	return a.list(ctx, env, "default")
}

func routeTo(ctx context.Context, env *job.Env, a addressArgs) (value.Value, error) {
	if _, err := netip.ParseAddr(a.Address); err != nil {
		return nil, err
	}
	found, err := readRoutes(ctx, env, "route", "get", a.Address)
	if len(found) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("there is no route to %s", a.Address))
	}
	described := value.DictOf("destination", a.Address, "gateway", nil, "interface", found[0].Interface, "source", found[0].Source)
	if found[0].Gateway != "" {
		described.Set("gateway", found[0].Gateway)
	}
	return described, nil
}

type connectArgs struct {
	Host     string  `arg:"host,required" doc:"The host's name or address."`
	Port     string  `arg:"port,required" doc:"The port."`
	Timeout  float64 `arg:"timeout,keyword" default:"5" doc:"Seconds to wait."`
	Family   string  `arg:"family,keyword" doc:"ipv4 or ipv6."`
	Protocol string  `arg:"proto,keyword" default:"tcp" doc:"Must be tcp."`
}

func connect(ctx context.Context, _ *job.Env, a connectArgs) (value.Value, error) {
	if a.Protocol != "tcp" {
		return nil, fmt.Errorf("the protocol '%s' is not supported by Natron", a.Protocol)
	}
	dialer := net.Dialer{Timeout: clock.Seconds(a.Timeout)}
	connection, err := dialer.DialContext(ctx, "tcp"+strings.TrimPrefix(a.Family, "ipv"), net.JoinHostPort(a.Host, a.Port))
	if err != nil {
		return value.DictOf("result", false, "comment", fmt.Sprintf("Unable to connect to %s on tcp port %s: %v", a.Host, a.Port, err)), nil
	}
	defer connection.Close()
	address, _, err := net.SplitHostPort(connection.RemoteAddr().String())
	return value.DictOf("result", true, "comment", fmt.Sprintf("Successfully connected to %s (%s) on tcp port %s", a.Host, address, a.Port)), err
}
