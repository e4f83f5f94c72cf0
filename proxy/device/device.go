// Package device keeps one device's connection, and makes its changes safe: one at a time, undone
// when they fail, and taken back when nobody confirms them.
package device

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"natron/internal/value"
	"natron/proxy/driver"
	"natron/proxy/driver/cli"
	"natron/proxy/driver/dummy"
	"natron/proxy/driver/netconf"
	"natron/proxy/driver/restconf"
)

// Device is safe for concurrent use: its methods take turns.
type Device struct {
	id, folder string
	log        *slog.Logger
	wanted     atomic.Pointer[setup]
	nudge      chan struct{} // wakes Tend
	turn       chan struct{} // held by whoever uses the rest

	conn     driver.Conn
	openedBy *setup
	dummy    dummy.Device
	staged   driver.Change
	record   record
	due      atomic.Pointer[time.Time] // when Tend is to look at record.Pending
}

// setup is the settings, or what is wrong with them.
type setup struct {
	driver.Settings
	err error
}

// New returns a device that keeps its files in folder. It does not connect.
func New(id, folder string, log *slog.Logger) (*Device, error) {
	d := &Device{id: id, folder: folder, log: log, nudge: make(chan struct{}, 1), turn: make(chan struct{}, 1), dummy: dummy.Device{Name: id}}
	d.wanted.Store(&setup{err: errors.New("the proxy has no pillar yet")})
	return d, d.load()
}

// Configure takes in the pillar's proxy key, and reports whether it changes anything. It never waits.
func (d *Device) Configure(proxy *value.Dict) bool {
	next := &setup{}
	next.Settings, next.err = driver.ParseSettings(proxy)
	next.KnownHosts = filepath.Join(d.folder, "known_hosts")
	if reflect.DeepEqual(next, d.wanted.Load()) {
		return false
	} else if next.err != nil {
		d.log.Error("the device's settings are wrong", "error", next.err)
	}
	d.wanted.Store(next)
	d.wake()
	return true
}

// Describe returns the settings that are not secret. They are empty while the settings are wrong.
func (d *Device) Describe() (driverName, os, host string) {
	settings := d.wanted.Load()
	return settings.Driver, settings.OS, settings.Host
}

// hold runs work in the device's turn.
func (d *Device) hold(ctx context.Context, work func() error) error {
	patience := 2 * max(d.wanted.Load().Timeout, time.Second)
	select {
	case d.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(patience):
		return fmt.Errorf("the device is still busy with another job after %v", patience)
	}
	defer func() {
		if !d.wanted.Load().AlwaysAlive && d.record.Pending == nil {
			d.hangUp()
		}
		<-d.turn
	}()
	if err := work(); err != nil {
		return errors.New(d.redact(err.Error()))
	}
	return nil
}

// redact hides the login's secrets, which a line of configuration may spell out.
func (d *Device) redact(text string) string {
	settings := d.wanted.Load()
	for _, secret := range []string{settings.Password, settings.Secret} {
		if secret != "" && strings.Contains(text, secret) {
			text = regexp.MustCompile(`(^|[\s'">])`+regexp.QuoteMeta(secret)+`($|[\s'"<;])`).ReplaceAllString(text, "${1}<redacted>${2}")
		}
	}
	return text
}

func (d *Device) hangUp() {
	if d.conn != nil {
		d.conn.Close()
		d.conn = nil
	}
}

// Close ends the connection, once whoever has it is done.
func (d *Device) Close() {
	d.turn <- struct{}{}
	d.hangUp()
	<-d.turn
}

// connect makes sure of a connection, and reports whether it is a new one.
func (d *Device) connect(ctx context.Context) (fresh bool, err error) {
	wanted := d.wanted.Load()
	if d.conn != nil && d.conn.Alive() && d.openedBy == wanted {
		return false, nil
	}
	d.hangUp()
	d.openedBy = wanted
	switch wanted.Driver {
	case "":
		err = wanted.err
	case "dummy":
		d.conn = &d.dummy
	case "netconf":
		d.conn, err = netconf.Open(ctx, wanted.Settings)
	case "restconf":
		d.conn, err = restconf.Open(ctx, wanted.Settings)
	default:
		d.conn, err = cli.Open(ctx, wanted.Settings)
	}
	return true, err
}

// ask runs a query, a second time if the connection turns out to have died while it was idle.
func (d *Device) ask(ctx context.Context, query func() error) error {
	for {
		fresh, err := d.connect(ctx)
		if err == nil {
			err = query()
		}
		if fresh || !errors.Is(err, driver.ErrLost) {
			return err
		}
		d.hangUp()
	}
}

func (d *Device) config(ctx context.Context, source string) (text string, err error) {
	err = d.ask(ctx, func() error {
		text, err = d.conn.Config(ctx, source)
		return err
	})
	return text, err
}

// Reach connects, unless there is a connection.
func (d *Device) Reach(ctx context.Context) error {
	return d.hold(ctx, func() error {
		_, err := d.connect(ctx)
		return err
	})
}

// Config returns the "running" or "startup" configuration, or as the "candidate" the texts that await Commit.
func (d *Device) Config(ctx context.Context, source string) (text string, err error) {
	err = d.hold(ctx, func() error {
		if source != "candidate" {
			text, err = d.config(ctx, source)
			return err
		}
		for _, part := range d.staged.Texts {
			text += part + "\n"
		}
		return nil
	})
	return text, err
}

// Get reads a table.
func (d *Device) Get(ctx context.Context, table driver.Table) (result value.Value, err error) {
	err = d.hold(ctx, func() error {
		return d.ask(ctx, func() error {
			result, err = d.conn.Get(ctx, table)
			return err
		})
	})
	return result, err
}

// Run runs commands in order, each at most once, and returns their outputs.
func (d *Device) Run(ctx context.Context, commands []string) (outputs []string, err error) {
	err = d.hold(ctx, func() error {
		if _, err := d.connect(ctx); err != nil {
			return err
		}
		for _, command := range commands {
			output, err := d.conn.Run(ctx, command)
			if err != nil {
				return err
			}
			outputs = append(outputs, output)
		}
		return nil
	})
	return outputs, err
}
