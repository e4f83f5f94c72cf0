package driver

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"natron/internal/clock"
	"natron/internal/value"
)

// Login is where to connect, and as whom.
type Login struct {
	Host, User                    string
	Port                          int // 0 for the protocol's own
	Password, KeyFile, Passphrase string
	HostKey                       string // a SHA256 fingerprint to require in place of the pinned key
}

// Address returns host:port.
func (l Login) Address(usualPort int) string {
	return net.JoinHostPort(l.Host, strconv.Itoa(cmp.Or(l.Port, usualPort)))
}

// Settings describe a device. They hold credentials, so they are never printed.
type Settings struct {
	Login
	Driver         string // dummy, netconf, restconf, or a platform of package cli
	OS             string // the grain
	Secret         string // for enable
	Jumps          []Login
	SSHConfig      string
	OldAlgorithms  bool
	Timeout        time.Duration
	ConnectTimeout time.Duration
	Keepalive      time.Duration
	AlwaysAlive    bool
	PlainHTTP      bool
	SkipVerify     bool
	CABundle       string
	KnownHosts     string // the file of pinned keys
}

// reader reads a setting by any of its names, and keeps the first fault.
type reader struct {
	values *value.Dict
	err    error
}

func (r *reader) text(names ...string) string {
	for _, name := range names {
		if v := r.values.Get(name); v != nil && v != "" {
			return value.Str(v)
		}
	}
	return ""
}

func (r *reader) number(fallback float64, names ...string) float64 {
	text := r.text(names...)
	if text == "" {
		return fallback
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0 && number < 1e6) {
		r.err = cmp.Or(r.err, fmt.Errorf("proxy:%s is '%s', which is not a number from 0 to a million", names[0], text))
	}
	return cmp.Or(number, fallback)
}

func (r *reader) seconds(fallback float64, names ...string) time.Duration {
	return clock.Seconds(r.number(fallback, names...))
}

func (r *reader) login() Login {
	return Login{
		Host: r.text("host", "hostname", "fqdn", "ip"), Port: int(r.number(0, "port")), User: r.text("username", "user"),
		Password: r.text("passwd", "password", "pass"), KeyFile: r.text("key_file", "ssh_private_key_file"),
		Passphrase: r.text("passphrase"), HostKey: r.text("host_key"),
	}
}

// ParseSettings reads the pillar's proxy key, as Salt's napalm, netmiko, restconf and dummy types have it.
func ParseSettings(proxy *value.Dict) (Settings, error) {
	r := &reader{values: proxy.Without("optional_args")}
	if optional := proxy.Dict("optional_args"); optional != nil {
		r.values.Update(optional)
	}
	s := Settings{
		Login: r.login(), Secret: r.text("secret", "enable_password"), SSHConfig: r.text("ssh_config_file"),
		OldAlgorithms: value.Truth(r.values.Get("legacy_algorithms")), AlwaysAlive: r.values.Get("always_alive") != false,
		Timeout: r.seconds(60, "timeout"), Keepalive: r.seconds(30, "keepalive"),
		PlainHTTP: r.text("transport") == "http", SkipVerify: r.values.Get("verify") == false, CABundle: r.text("ca_bundle"),
	}
	s.ConnectTimeout = r.seconds(min(s.Timeout.Seconds(), 20), "conn_timeout")
	s.Jumps = r.jumps()
	if err := cmp.Or(s.chooseDriver(r), r.err); err != nil {
		return Settings{}, err
	}
	if s.Host == "" && s.Driver != "dummy" {
		return Settings{}, errors.New("proxy:host is not set")
	}
	return s, nil
}

func (r *reader) jumps() (jumps []Login) {
	for _, hop := range value.Listed(r.values.Get("jump_host")) {
		fields, _ := hop.(*value.Dict)
		inner := reader{values: fields}
		login := inner.login()
		if r.err = cmp.Or(r.err, inner.err); login.Host == "" {
			r.err = errors.New("proxy:jump_host must be a dict with a host, or a list of those")
		}
		jumps = append(jumps, login)
	}
	return jumps
}

func (s *Settings) chooseDriver(r *reader) error {
	kind := r.text("proxytype")
	switch kind {
	case "":
		return errors.New("proxy:proxytype is not set in the pillar")
	case "dummy", "deltaproxy":
		s.Driver, s.OS = "dummy", "proxy"
		return nil
	case "netconf", "restconf":
		s.Driver, s.OS = kind, cmp.Or(r.text("os"), kind)
		return nil
	case "napalm", "netmiko":
	default:
		return fmt.Errorf("the proxytype '%s' is not one of napalm, netmiko, netconf, restconf, dummy and deltaproxy", kind)
	}
	name := r.text("driver", "os", "device_type")
	if s.Driver = platformOf(name); s.Driver == "" {
		return fmt.Errorf("there is no driver for '%s': the drivers are eos, frr, ios, iosxr, junos and nxos", name)
	}
	transport := r.text("transport")
	if transport == "telnet" {
		return errors.New("telnet is not supported: use SSH")
	}
	s.OS = s.Driver
	if kind == "napalm" {
		s.OS = name
		// NAPALM reaches these through an API, whose port is not the command line's.
		if (name == "eos" || name == "nxos") && transport != "ssh" && (transport != "" || s.Port == 80 || s.Port == 443) ||
			s.Port == 830 && (name == "junos" || name == "iosxr_netconf") {
			s.Port = 0
		}
	}
	return nil
}

func platformOf(name string) string {
	switch strings.TrimSuffix(name, "_ssh") {
	case "ios", "iosxe", "cisco_ios", "cisco_xe", "cisco_iosxe":
		return "ios"
	case "iosxr", "iosxr_netconf", "cisco_xr", "cisco_iosxr":
		return "iosxr"
	case "nxos", "cisco_nxos":
		return "nxos"
	case "eos", "arista_eos":
		return "eos"
	case "junos", "juniper", "juniper_junos":
		return "junos"
	case "frr", "vtysh":
		return "frr"
	}
	return ""
}
