// Package restconf drives devices through RESTCONF (RFC 8040), in JSON.
package restconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"natron/internal/config"
	"natron/internal/diff"
	"natron/internal/value"
	"natron/internal/web"
	"natron/proxy/driver"
	"natron/proxy/driver/yang"
)

const (
	mediaType = "application/yang-data+json"
	datastore = "/restconf/data"
	envelope  = "ietf-restconf:data"
)

var errNotFound = errors.New("404 Not Found")

type conn struct {
	client   *http.Client
	origin   string
	settings driver.Settings
	broken   bool
}

// Open checks that the device answers and takes the login.
func Open(ctx context.Context, settings driver.Settings) (driver.Conn, error) {
	if len(settings.Jumps) > 0 {
		return nil, errors.New("jump_host works only for SSH, not for restconf")
	}
	client, err := web.NewClient(config.New(&value.Dict{}), web.TLS{SkipVerify: settings.SkipVerify, CABundle: settings.CABundle})
	if err != nil {
		return nil, err
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // the password stays with the device
	c := &conn{client: client, origin: "https://" + settings.Address(443), settings: settings}
	if settings.PlainHTTP {
		c.origin = "http://" + settings.Address(80)
	}
	if _, _, err := net.SplitHostPort(settings.Host); err == nil { // Salt's hostname may have the port
		c.origin = c.origin[:strings.Index(c.origin, "//")+2] + settings.Host
	}
	if _, err := c.request(ctx, http.MethodGet, "/restconf", ""); err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", c.origin, err)
	}
	return c, nil
}

func (c *conn) request(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := driver.Deadline(ctx, c.settings.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {mediaType}, "Content-Type": {mediaType}}
	request.SetBasicAuth(c.settings.User, c.settings.Password)
	response, err := c.client.Do(request)
	if c.broken = err != nil; c.broken {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, driver.MaxReply+1))
	switch {
	case err != nil:
		return nil, err
	case len(reply) > driver.MaxReply:
		return nil, driver.ErrTooLong
	case response.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", path, errNotFound)
	case response.StatusCode == http.StatusUnauthorized:
		return nil, errors.New("the login was refused")
	case response.StatusCode >= 300:
		return nil, fmt.Errorf("the device rejected it with %s: %.1000s", response.Status, strings.Join(strings.Fields(string(reply)), " "))
	}
	return reply, nil
}

// parse returns a JSON object, without any envelope.
func parse(text []byte) (*value.Dict, error) {
	if len(text) == 0 {
		return &value.Dict{}, nil
	}
	parsed, err := value.ParseJSON(text)
	data, ok := parsed.(*value.Dict)
	if err != nil || !ok {
		return nil, errors.Join(errors.New("RESTCONF data must be a JSON object"), err)
	}
	return cmp.Or(data.Dict(envelope), data), nil
}

func format(data *value.Dict) (string, error) {
	text, err := value.JSON(data, value.JSONOptions{Multiline: true, Indent: "  "})
	return text + "\n", err
}

func (c *conn) read(ctx context.Context, path string) (*value.Dict, error) {
	reply, err := c.request(ctx, http.MethodGet, datastore+path, "")
	if err != nil {
		return nil, err
	}
	return parse(reply)
}

// Config implements driver.Conn.
func (c *conn) Config(ctx context.Context, source string) (string, error) {
	if source != "running" {
		return "", nil
	}
	data, err := c.read(ctx, "?content=config")
	if err != nil {
		return "", err
	}
	return format(data)
}

// Preview implements driver.Conn.
func (c *conn) Preview(ctx context.Context, change driver.Change) (driver.Preview, error) {
	running, err := c.read(ctx, "?content=config")
	if err != nil {
		return driver.Preview{}, err
	}
	target := running.Clone()
	if change.Replace {
		target = &value.Dict{}
	}
	for _, text := range change.Texts {
		data, err := parse([]byte(text))
		if err != nil {
			return driver.Preview{}, err
		}
		merge(target, data)
	}
	if value.Equal(running, target) {
		return driver.Preview{}, nil
	}
	before, err := format(running)
	after, failure := format(target)
	return driver.Preview{Diff: diff.Unified(before, after)}, errors.Join(err, failure)
}

// merge does as a device would. Without the model, it takes the first member of a list's entry for its key.
func merge(old, added value.Value) value.Value {
	switch old := old.(type) {
	case *value.Dict:
		if members, ok := added.(*value.Dict); ok {
			for name, member := range members.Named() {
				old.Set(name, merge(old.Get(name), member))
			}
			return old
		}
	case *value.List:
		if entries, ok := added.(*value.List); ok {
			mergeEntries(old, entries)
			return old
		}
	}
	return added
}

func mergeEntries(old, added *value.List) {
	keyOf := func(entry value.Value) string {
		if members, ok := entry.(*value.Dict); ok {
			for name, member := range members.Named() {
				return name + "=" + value.Repr(member)
			}
		}
		return value.Repr(entry)
	}
	byKey := map[string]value.Value{}
	for _, entry := range old.Items {
		byKey[keyOf(entry)] = entry
	}
	for _, entry := range added.Items {
		if known, ok := byKey[keyOf(entry)]; ok {
			merge(known, entry)
		} else {
			old.Append(entry)
		}
	}
}

// Apply implements driver.Conn.
func (c *conn) Apply(ctx context.Context, change driver.Change) error {
	for i, text := range change.Texts {
		data, err := parse([]byte(text))
		if err != nil {
			return err
		}
		method := http.MethodPatch
		if change.Replace && i == 0 {
			method = http.MethodPut
		}
		body, err := format(value.DictOf(envelope, data))
		if err == nil {
			_, err = c.request(ctx, method, datastore, body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Get implements driver.Conn.
func (c *conn) Get(ctx context.Context, table driver.Table) (value.Value, error) {
	roots := yang.Roots(table)
	if roots == nil {
		return nil, driver.Lacks("restconf", table)
	}
	all := &yang.Node{}
	for _, root := range roots {
		data, err := c.read(ctx, "/"+root.Module+":"+root.Name)
		if err == nil {
			all.Children = append(all.Children, nodes("", data)[0].Children...)
		} else if !errors.Is(err, errNotFound) {
			return nil, err
		}
	}
	return yang.Table(all, table), nil
}

func nodes(name string, data value.Value) (siblings []*yang.Node) {
	node := &yang.Node{Name: name[strings.Index(name, ":")+1:]}
	switch data := data.(type) {
	case *value.List:
		for _, entry := range data.Items {
			siblings = append(siblings, nodes(name, entry)...)
		}
		return siblings
	case *value.Dict:
		for name, member := range data.Named() {
			node.Children = append(node.Children, nodes(name, member)...)
		}
	case bool:
		node.Text = fmt.Sprint(data)
	default:
		node.Text = value.Str(data)
	}
	return []*yang.Node{node}
}

// Run implements driver.Conn. The command is "METHOD /path", and then any body.
func (c *conn) Run(ctx context.Context, command string) (string, error) {
	method, rest, _ := strings.Cut(command, " ")
	path, body, _ := strings.Cut(rest, " ")
	if !strings.HasPrefix(path, "/") {
		return "", fmt.Errorf("'%s' is not of the form 'GET /restconf/data/...'", command)
	}
	reply, err := c.request(ctx, method, path, body)
	return string(reply), err
}

// Alive implements driver.Conn. Each request has a connection of its own.
func (c *conn) Alive() bool { return !c.broken }

// Close implements driver.Conn.
func (c *conn) Close() { c.broken = true }
