// Package netconf drives devices through NETCONF (RFC 6241) over SSH.
package netconf

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"natron/internal/diff"
	"natron/internal/value"
	"natron/proxy/driver"
	"natron/proxy/driver/sshconn"
	"natron/proxy/driver/yang"
)

type conn struct{ *session }

// Open starts a session.
func Open(ctx context.Context, settings driver.Settings) (driver.Conn, error) {
	stream, err := sshconn.Open(ctx, settings, 830, func(session *ssh.Session) error { return session.RequestSubsystem("netconf") })
	if err != nil {
		return nil, err
	}
	s := &session{Stream: stream, input: bufio.NewReader(stream), timeout: settings.Timeout}
	if err := stream.Exchange(ctx, settings.ConnectTimeout, s.greet); err != nil {
		return nil, fmt.Errorf("cannot start NETCONF on %s: %w", settings.Host, err)
	}
	return conn{s}, nil
}

// Config implements driver.Conn.
func (c conn) Config(ctx context.Context, source string) (string, error) {
	if source != "running" && !c.can(source+":") {
		return "", nil
	}
	reply, data, err := c.fetch(ctx, "<get-config><source><"+source+"/></source></get-config>")
	if err != nil {
		return "", err
	}
	return reply.inner(reply.tree, data), nil
}

func (c conn) fetch(ctx context.Context, operation string) (*document, *yang.Node, error) {
	reply, err := c.call(ctx, operation)
	if err != nil {
		return nil, nil, err
	} else if data := reply.tree.All("data"); data != nil {
		return reply, data[0], nil
	}
	return nil, nil, errors.New("the device's reply has no <data>")
}

// Get implements driver.Conn.
func (c conn) Get(ctx context.Context, table driver.Table) (value.Value, error) {
	roots := yang.Roots(table)
	if roots == nil {
		return nil, driver.Lacks("netconf", table)
	}
	all := &yang.Node{}
	for _, root := range roots {
		_, data, err := c.fetch(ctx, fmt.Sprintf(`<get><filter type="subtree"><%s xmlns="urn:ietf:params:xml:ns:yang:%s"/></filter></get>`, root.Name, root.Module))
		if err == nil {
			all.Children = append(all.Children, data.Children...)
		} else if !strings.Contains(err.Error(), "unknown-") { // some devices say so of a model that they lack
			return nil, err
		}
	}
	return yang.Table(all, table), nil
}

// Run implements driver.Conn. The command is an operation, without its <rpc>.
func (c conn) Run(ctx context.Context, command string) (string, error) {
	operation, err := fragment(command)
	if err != nil {
		return "", err
	}
	reply, err := c.call(ctx, operation)
	if err != nil {
		return "", err
	}
	return reply.inner(reply.tree), nil
}

// edit loads a change into the candidate if there is one, and calls then while it has the lock.
func (c conn) edit(ctx context.Context, change driver.Change, then func() error) error {
	target, release := "<target><running/></target>", []string{}
	if c.can("candidate:") {
		target, release = "<target><candidate/></target>", []string{"<discard-changes/>"}
	}
	if err := c.do(ctx, "<lock>"+target+"</lock>"); err != nil {
		return fmt.Errorf("locking the configuration: %w", err)
	}
	defer func() {
		for _, operation := range append(release, "<unlock>"+target+"</unlock>") {
			if c.do(ctx, operation) != nil {
				c.Close() // which does both
			}
		}
	}()
	for i, text := range change.Texts {
		content, err := fragment(text)
		if err != nil {
			return err
		}
		operation := "<edit-config>" + target + "<config>" + content + "</config></edit-config>"
		if change.Replace && i == 0 {
			operation = "<copy-config>" + target + "<source><config>" + content + "</config></source></copy-config>"
		}
		if err := c.do(ctx, operation); err != nil {
			return err
		}
	}
	return then()
}

// Preview implements driver.Conn. Without a candidate, it can only show what would be sent.
func (c conn) Preview(ctx context.Context, change driver.Change) (preview driver.Preview, err error) {
	running, err := c.Config(ctx, "running")
	if err != nil {
		return preview, err
	}
	if !c.can("candidate:") {
		content, err := fragment(strings.Join(change.Texts, "\n"))
		if !change.Replace {
			running = ""
		}
		return driver.Preview{Diff: diff.Unified(running, content)}, err
	}
	err = c.edit(ctx, change, func() error {
		candidate, err := c.Config(ctx, "candidate")
		preview = driver.Preview{Diff: diff.Unified(running, candidate)}
		return err
	})
	return preview, err
}

// Apply implements driver.Conn.
func (c conn) Apply(ctx context.Context, change driver.Change) error {
	return c.edit(ctx, change, func() error {
		if change.RevertIn > 0 {
			return c.do(ctx, fmt.Sprintf("<commit><confirmed/><confirm-timeout>%.0f</confirm-timeout><persist>%s</persist></commit>", change.RevertIn.Seconds(), change.ID))
		} else if c.can("candidate:") {
			return c.do(ctx, "<commit/>")
		}
		return nil
	})
}

// HasTimer implements driver.Timer. Only version 1.1 lets another session confirm.
func (c conn) HasTimer(context.Context) (bool, error) { return c.can("confirmed-commit:1.1"), nil }

// Settle implements driver.Timer.
func (c conn) Settle(ctx context.Context, id string, keep bool) error {
	if keep {
		return c.do(ctx, "<commit><persist-id>"+id+"</persist-id></commit>")
	}
	return c.do(ctx, "<cancel-commit><persist-id>"+id+"</persist-id></cancel-commit>")
}
