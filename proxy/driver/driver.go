// Package driver defines how a proxy talks to a device. Each kind of connection has a folder below.
package driver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"natron/internal/value"
)

// Conn is an open connection to a device, for one caller at a time. Every exchange with the device
// ends within the Timeout of its Settings.
type Conn interface {
	// Config returns the "running" or "startup" configuration, without lines that change by themselves.
	// It is "" for a source that the device does not have.
	Config(ctx context.Context, source string) (string, error)
	// Preview tells what a change would do. It never touches the running configuration.
	Preview(ctx context.Context, change Change) (Preview, error)
	// Apply makes a change. After an error part of it may be in force, which the caller undoes.
	Apply(ctx context.Context, change Change) error
	// Get returns a table in the shape of NAPALM's getter of that name.
	Get(ctx context.Context, table Table) (value.Value, error)
	// Run runs one command in the device's own language.
	Run(ctx context.Context, command string) (string, error)
	// Alive reports whether the connection is still worth using.
	Alive() bool
	Close()
}

// Timer is a Conn whose device may be able to take a change back by itself.
type Timer interface {
	// HasTimer reports whether Apply honours RevertIn.
	HasTimer(ctx context.Context) (bool, error)
	// Settle stops the timer of a change, which stays if keep is set and is taken back otherwise.
	Settle(ctx context.Context, id string, keep bool) error
}

// Change is configuration to load.
type Change struct {
	ID       string   // digits
	Texts    []string // loaded in order
	Replace  bool     // the first text stands for the whole configuration
	Restore  bool     // with Replace: the text came from Config, and must be matched to the letter
	RevertIn time.Duration
}

// Preview is what a change would do.
type Preview struct {
	Diff  string // "" if it would certainly do nothing
	Exact bool   // the device worked it out; otherwise it may show lines that the device has in another spelling
}

// Table names what Get can return.
type Table string

// The tables.
const (
	Facts      Table = "facts"
	Interfaces Table = "interfaces"
	Addresses  Table = "interface addresses"
	LLDP       Table = "LLDP neighbors"
	ARP        Table = "ARP table"
	MAC        Table = "MAC address table"
	BGP        Table = "BGP neighbors"
)

// ErrLost is wrapped by the error for a connection that the other side ended.
var ErrLost = errors.New("the connection to the device was lost")

// Lacks returns the error for a table that a driver cannot read.
func Lacks(driver string, table Table) error {
	return fmt.Errorf("the %s driver cannot read the %s", driver, table)
}

// MaxReply bounds one answer of a device.
const MaxReply = 64 << 20

// ErrTooLong reports an answer of more than MaxReply.
var ErrTooLong = errors.New("the device's answer is longer than 64 MiB")

// Deadline bounds one exchange. Its cause says that the device was silent.
func Deadline(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the device did not answer within %v", timeout))
}

// Identity is what a device says of itself.
type Identity struct {
	Vendor, Model, Version, Serial, Hostname, Domain string
	Uptime                                           int // seconds, or -1
	Interfaces                                       []value.Value
}

// Facts returns the table Facts.
func (i Identity) Facts() *value.Dict {
	fqdn := i.Hostname
	if i.Domain != "" {
		fqdn += "." + i.Domain
	}
	return value.DictOf("uptime", i.Uptime, "vendor", i.Vendor, "os_version", i.Version, "serial_number", i.Serial,
		"model", i.Model, "hostname", i.Hostname, "fqdn", fqdn, "interface_list", value.ListOf(i.Interfaces...))
}

// Interface is one entry of the table Interfaces.
type Interface struct {
	Up, Enabled      bool
	Description, MAC string
	MTU              int
	Speed            float64 // Mbit/s
}

// Entry returns the interface in the table's shape.
func (i Interface) Entry() *value.Dict {
	return value.DictOf("is_up", i.Up, "is_enabled", i.Enabled, "description", i.Description, "last_flapped", -1.0,
		"speed", i.Speed, "mtu", i.MTU, "mac_address", i.MAC)
}

// AddAddress puts an address in the table Addresses.
func AddAddress(table *value.Dict, port, family, address string, length int) {
	Branch(Branch(table, port), family).Set(address, value.DictOf("prefix_length", length))
}

// Branch returns the dict under a key, which it adds if need be.
func Branch(table *value.Dict, key string) *value.Dict {
	if !table.Has(key) {
		table.Set(key, &value.Dict{})
	}
	return table.Dict(key)
}

// MaskLength returns the prefix length of a dotted netmask, or 0 if the text is none.
func MaskLength(mask string) int {
	length, _ := net.IPMask(net.ParseIP(mask).To4()).Size()
	return length
}
