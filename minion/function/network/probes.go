package network

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"natron/internal/job"
	"natron/internal/system/netinfo"
	"natron/internal/system/process"
	"natron/internal/value"
)

type hostArgs struct {
	Host string `arg:"host,required" doc:"The host's name or address."`
}

// ask runs a program that has no way to end its options.
func (a hostArgs) ask(ctx context.Context, env *job.Env, program string) (string, error) {
	if !regexp.MustCompile(`^[\w:.][\w:.-]*$`).MatchString(a.Host) {
		return "", fmt.Errorf("%q is not a host", a.Host)
	}
	output, err := process.Output(ctx, env, program, a.Host)
	return strings.TrimRight(output, " \n"), err
}

func dig(ctx context.Context, env *job.Env, a hostArgs) (value.Value, error) {
	return a.ask(ctx, env, "dig")
}

// traceroute reads lines such as " 2  gate (10.0.0.1)  0.5 ms * 0.4 ms".
func traceroute(ctx context.Context, env *job.Env, a hostArgs) (value.Value, error) {
	listing, err := a.ask(ctx, env, "traceroute")
	start, delay := regexp.MustCompile(`^ *(\d+) [ *]+(?:(\S+) \((\S+)\))?`), regexp.MustCompile(`([\d.]+) ms`)
	hops := &value.List{}
	for line := range strings.Lines(listing) {
		f := start.FindStringSubmatch(line)
		if f == nil {
			continue
		}
		count, _ := strconv.Atoi(f[1]) // it is digits
		hop := value.DictOf("count", count, "hostname", "*")
		if hops.Append(hop); f[2] != "" {
			hop.Update(value.DictOf("hostname", f[2], "ip", f[3]))
		}
		for i, match := range delay.FindAllStringSubmatch(line, -1) {
			milliseconds, _ := strconv.ParseFloat(match[1], 64)
			hop.Set("ms"+strconv.Itoa(i+1), milliseconds)
		}
	}
	return hops, err
}

func wake(ctx context.Context, _ *job.Env, a struct {
	MAC       string `arg:"mac,required" doc:"The hardware address."`
	Broadcast string `arg:"bcast" default:"255.255.255.255" doc:"The address to send to."`
	Port      string `arg:"destport" default:"9" doc:"The UDP port."`
}) (value.Value, error) {
	mac, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "").Replace(a.MAC))
	if err != nil || len(mac) != 6 {
		return nil, errors.New("Invalid MAC address")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "udp4", net.JoinHostPort(a.Broadcast, a.Port))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_, err = conn.Write(append(bytes.Repeat([]byte{0xff}, 6), bytes.Repeat(mac, 16)...))
	return true, err
}

func interfacesStartingWith(_ context.Context, _ *job.Env, a struct {
	Start string `arg:"cidr,required" doc:"What the address starts with, such as 10.0."`
}) (value.Value, error) {
	links, err := netinfo.Interfaces()
	names := &value.List{}
	for _, link := range links {
		for _, address := range link.Addresses {
			if address.Addr().Is4() && strings.HasPrefix(address.Addr().String(), a.Start) {
				names.Append(link.Name)
			}
		}
	}
	return names, err
}
