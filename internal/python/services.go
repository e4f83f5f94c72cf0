package python

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/target"
	"natron/internal/value"
)

// serve answers a call from Python.
func (c conversation) serve(ctx context.Context, operation string, request *value.Dict) (value.Value, error) {
	name := request.Text("name")
	switch operation {
	case "source":
		return sourceOf(name), nil
	case "modules":
		return describe(c.env, name)
	case "data":
		return c.data(ctx, name)
	case "grain":
		grain, found := c.env.Grains.Find(name)
		return value.Tuple{grain, found}, nil
	case "exists":
		_, err := c.env.Functions.Lookup(ctx, c.env, name)
		if _, missing := errors.AsType[*job.UnavailableError](err); missing {
			return false, nil
		}
		return true, err
	case "names":
		return value.ListFrom(c.env.Functions.Names(ctx, c.env)), nil
	case "call":
		positional, _ := value.Items(request.Get("args"))
		return c.env.Call(ctx, name, args.Call{Positional: positional, Keywords: request.Dict("kwargs")})
	case "match":
		return c.match(ctx, name, request)
	case "log":
		level, _ := request.Get("level").(int)
		c.env.Log.Log(ctx, slog.Level((level-20)*4/10), request.Text("message"), "module", name)
		return nil, nil
	}
	if service := c.Services[operation]; service != nil {
		return service(ctx, request)
	}
	return nil, fmt.Errorf("%s is not available here", operation)
}

// sourceOf returns the text of one of our modules and whether it is a package, or nil.
func sourceOf(module string) value.Value {
	path := "lib/" + strings.ReplaceAll(module, ".", "/")
	for _, ending := range []string{".py", "/__init__.py"} {
		if text, err := library.ReadFile(path + ending); err == nil {
			return value.Tuple{value.Bytes(text), ending != ".py"}
		}
	}
	return nil
}

// data returns the encoded grains, pillar or opts, or nil if the helper has them already:
// encoding costs far less here than decoding does there.
func (c conversation) data(ctx context.Context, name string) (_ value.Value, err error) {
	data := c.env.Grains
	switch name {
	case "pillar":
		if data, err = c.env.Pillar(ctx); err != nil {
			return nil, err
		}
	case "opts":
		data = c.env.Config.Values().Copy()
		data.Update(value.DictOf("id", c.env.ID, "test", c.env.Config.Bool("test")))
	}
	encoded, err := value.Encode(data)
	if err != nil || bytes.Equal(encoded, c.sent[name]) {
		return nil, err
	}
	c.sent[name] = encoded
	return value.Bytes(encoded), nil
}

// match applies a target to the minion, or to the id, grains and pillar that the request has instead.
func (c conversation) match(ctx context.Context, kind string, request *value.Dict) (value.Value, error) {
	matcher, err := target.Parse(kind, target.Expression(kind, request.Get("target")), c.env.Config.Dict("nodegroups"))
	if err != nil {
		return nil, err
	}
	minion := target.Minion{ID: cmp.Or(request.Text("id"), c.env.ID), Grains: cmp.Or(request.Dict("grains"), c.env.Grains), Pillar: request.Dict("pillar")}
	if matcher.UsesPillar && minion.Pillar == nil {
		minion.Pillar, err = c.env.Pillar(ctx)
	}
	return matcher.Matches(minion), err
}
