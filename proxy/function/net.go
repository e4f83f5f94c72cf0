// Package function holds the execution functions and states of devices, with the names and results of
// Salt's NAPALM modules.
package function

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/proxy/device"
	"natron/proxy/driver"
)

// Attached is the slot, in a minion's own store, of the device that it stands for.
type Attached struct{ Device *device.Device }

// onDevice gives a function its minion's device.
func onDevice[T any](run func(context.Context, *job.Env, *device.Device, T) (value.Value, error)) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		d, err := deviceOf(env)
		if err != nil {
			return nil, err
		}
		return run(ctx, env, d, a)
	}
}

func deviceOf(env *job.Env) (*device.Device, error) {
	if host, ok := env.Host.(interface{ Store() *job.Store }); ok {
		if d := job.Slot[Attached](host.Store()).Device; d != nil {
			return d, nil
		}
	}
	return nil, errors.New("this minion stands for no device")
}

// Functions returns the families net and bgp.
func Functions() []job.Function {
	return []job.Function{
		job.Query("net.connected", "Reports whether the device can be reached, connecting if need be.", onDevice(connected)),
		job.Query("net.facts", "Returns the device's vendor, model, version, serial number, names, uptime and interfaces.", table(driver.Facts)),
		job.Query("net.interfaces", "Returns the state, speed, MTU and description of each interface.", table(driver.Interfaces)),
		job.Query("net.ipaddrs", "Returns the IP addresses of each interface.", table(driver.Addresses)),
		job.Query("net.lldp", "Returns the LLDP neighbors of each interface.", onDevice(lldp)),
		job.Query("net.arp", "Returns the ARP table.", onDevice(arp)),
		job.Query("net.mac", "Returns the MAC address table.", onDevice(mac)),
		job.Query("net.config", "Returns the running, startup and candidate configurations.", onDevice(configs)),
		job.Define("net.cli", "Runs commands on the device, and can parse their output with TextFSM.", onDevice(cli)),
		job.Define("net.load_config", "Merges configuration into the device's, or replaces that.", onDevice(loadConfig)),
		job.Define("net.load_template", "Renders a template, and loads it as net.load_config does.", onDevice(loadTemplate)),
		job.Define("net.compare_config", "Shows what net.commit would change.", onDevice(compareConfig)),
		job.Define("net.commit", "Applies what was loaded with commit=False.", onDevice(commit)),
		job.Define("net.discard_config", "Forgets what was loaded with commit=False.", onDevice(discardConfig)),
		job.Define("net.confirm_commit", "Keeps a change that revert_in would take back.", onDevice(confirmCommit)),
		job.Define("net.rollback", "Takes back the change that awaits confirmation, or else the last one.", onDevice(rollback)),
		job.Query("bgp.neighbors", "Returns the BGP neighbors, by routing table and AS number.", onDevice(bgpNeighbors)),
	}
}

// Ping returns the test.ping of a proxy, which answers for the device.
func Ping() job.Function {
	return job.Query("test.ping", "Returns True if the device can be reached, and otherwise fails with the cause.",
		onDevice(func(ctx context.Context, _ *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
			return true, d.Reach(ctx)
		}))
}

// answer is the shape of most results. A false result fails the job.
func answer(out value.Value, err error) (value.Value, error) {
	if err != nil {
		return value.DictOf("out", nil, "result", false, "comment", err.Error()), nil
	}
	return value.DictOf("out", out, "result", true, "comment", ""), nil
}

func connected(ctx context.Context, _ *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
	if err := d.Reach(ctx); err != nil {
		return value.DictOf("out", false, "result", false, "comment", err.Error()), nil
	}
	return value.DictOf("out", true), nil
}

func table(name driver.Table) func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	return onDevice(func(ctx context.Context, _ *job.Env, d *device.Device, _ job.NoArgs) (value.Value, error) {
		return answer(d.Get(ctx, name))
	})
}

type lldpArgs struct {
	Interface string `arg:"interface" doc:"Only this interface."`
}

func lldp(ctx context.Context, _ *job.Env, d *device.Device, a lldpArgs) (value.Value, error) {
	out, err := d.Get(ctx, driver.LLDP)
	if neighbors, ok := out.(*value.Dict); ok && a.Interface != "" {
		out = value.DictOf(a.Interface, neighbors.Get(a.Interface))
	}
	return answer(out, err)
}

// only drops the rows that differ from a wanted field that is set.
func only(rows value.Value, wanted *value.Dict) value.Value {
	if list, ok := rows.(*value.List); ok {
		list.Items = slices.DeleteFunc(list.Items, func(item value.Value) bool {
			row, _ := item.(*value.Dict)
			for key, want := range wanted.Named() {
				if value.Truth(want) && !strings.EqualFold(value.Str(row.Get(key)), value.Str(want)) {
					return true
				}
			}
			return false
		})
	}
	return rows
}

type arpArgs struct {
	Interface string `arg:"interface" doc:"Only this interface."`
	IP        string `arg:"ipaddr" doc:"Only this IP address."`
	MAC       string `arg:"macaddr" doc:"Only this MAC address."`
}

func arp(ctx context.Context, _ *job.Env, d *device.Device, a arpArgs) (value.Value, error) {
	rows, err := d.Get(ctx, driver.ARP)
	return answer(only(rows, value.DictOf("interface", a.Interface, "ip", a.IP, "mac", a.MAC)), err)
}

type macArgs struct {
	Address   string `arg:"address" doc:"Only this MAC address."`
	Interface string `arg:"interface" doc:"Only this interface."`
	VLAN      int    `arg:"vlan" doc:"Only this VLAN."`
}

func mac(ctx context.Context, _ *job.Env, d *device.Device, a macArgs) (value.Value, error) {
	rows, err := d.Get(ctx, driver.MAC)
	return answer(only(rows, value.DictOf("interface", a.Interface, "vlan", a.VLAN, "mac", a.Address)), err)
}

type bgpArgs struct {
	Neighbor string `arg:"neighbor" doc:"Only the neighbor with this address."`
}

func bgpNeighbors(ctx context.Context, _ *job.Env, d *device.Device, a bgpArgs) (value.Value, error) {
	out, err := d.Get(ctx, driver.BGP)
	tables, _ := out.(*value.Dict)
	found := &value.Dict{}
	for name := range tables.Named() {
		for number, peers := range tables.Dict(name).All() {
			if value.Truth(only(peers, value.DictOf("remote_address", a.Neighbor))) {
				driver.Branch(found, name).Put(number, peers)
			}
		}
	}
	return answer(found, err)
}

type configArgs struct {
	Source string `arg:"source" doc:"Only this one: running, startup or candidate."`
}

func sources() []string { return []string{"running", "startup", "candidate"} }

func checkSource(source string) error {
	if !slices.Contains(sources(), source) {
		return fmt.Errorf("the source '%s' is not running, startup or candidate", source)
	}
	return nil
}

func configs(ctx context.Context, _ *job.Env, d *device.Device, a configArgs) (value.Value, error) {
	wanted := sources()
	if a.Source != "" && a.Source != "all" {
		if err := checkSource(a.Source); err != nil {
			return nil, err
		}
		wanted = []string{a.Source}
	}
	out := value.DictOf("running", "", "startup", "", "candidate", "")
	for _, source := range wanted {
		text, err := d.Config(ctx, source)
		if err != nil {
			return answer(nil, err)
		}
		out.Set(source, text)
	}
	return answer(out, nil)
}
