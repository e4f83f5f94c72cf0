// Package dummy is a device that lives in memory, for trying things out.
package dummy

import (
	"context"
	"fmt"

	"natron/internal/value"
	"natron/proxy/driver"
	"natron/proxy/driver/outline"
)

// Device accepts any configuration, and forgets it when the proxy ends. It is a driver.Conn.
type Device struct {
	Name    string
	running string
}

// Config implements driver.Conn.
func (d *Device) Config(_ context.Context, source string) (string, error) {
	if source != "running" {
		return "", nil
	}
	return d.running, nil
}

// Preview implements driver.Conn.
func (d *Device) Preview(_ context.Context, change driver.Change) (driver.Preview, error) {
	return driver.Preview{Diff: outline.Diff(outline.Parse(d.running), outline.Target(d.running, change, nil)), Exact: true}, nil
}

// Apply implements driver.Conn.
func (d *Device) Apply(_ context.Context, change driver.Change) error {
	d.running = outline.Target(d.running, change, nil).String()
	return nil
}

// Get implements driver.Conn.
func (d *Device) Get(_ context.Context, table driver.Table) (value.Value, error) {
	switch table {
	case driver.Facts:
		return driver.Identity{Vendor: "Natron", Model: "dummy", Hostname: d.Name, Uptime: -1}.Facts(), nil
	case driver.ARP, driver.MAC:
		return value.ListOf(), nil
	}
	return &value.Dict{}, nil
}

// Run implements driver.Conn.
func (d *Device) Run(_ context.Context, command string) (string, error) {
	if command != "show running-config" {
		return "", fmt.Errorf("a dummy device knows only 'show running-config', not '%s'", command)
	}
	return d.running, nil
}

// Alive implements driver.Conn.
func (*Device) Alive() bool { return true }

// Close implements driver.Conn.
func (*Device) Close() {}
