package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/internal/yaml"
	"natron/renderer"
	"natron/state/custom"
	"natron/state/pillar/saltclass"
)

// source is an external pillar. It gets its settings and the pillar so far, which it must not change.
type source func(ctx context.Context, c *compiler, settings args.Call, soFar *value.Dict) (*value.Dict, error)

func sourceNamed(name string) source {
	switch name {
	case "cmd_json":
		return commandSource(false, value.ParseJSON)
	case "cmd_yaml":
		return commandSource(true, yaml.Load)
	case "file_tree":
		return fileTreeSource
	case "git":
		return gitSource
	case "vault":
		return vaultSource
	case "stack":
		return stackSource
	case "saltclass":
		return saltclassSource
	}
	return nil
}

// external merges each of ext_pillar over data. One that fails never counts as empty.
func (c *compiler) external(ctx context.Context, data *value.Dict) *value.Dict {
	configured := c.env.Config.Get("ext_pillar")
	entries, ok := value.Items(configured)
	if !ok && value.Truth(configured) {
		entries = []value.Value{nil}
	}
	for _, entry := range entries {
		sources, ok := entry.(*value.Dict)
		if !ok {
			c.fail(`The "ext_pillar" option is malformed`, errors.New("it must be a list of 'name: settings'"))
		}
		for name, settings := range sources.Named() {
			if !slices.Contains(c.env.Config.Strings("exclude_ext_pillar"), name) {
				data = c.merge(data, c.read(ctx, name, settings, data))
			}
		}
	}
	return data
}

func (c *compiler) read(ctx context.Context, name string, settings value.Value, soFar *value.Dict) *value.Dict {
	read := sourceNamed(name)
	if custom.HasPillar(c.env, name) {
		read = func(ctx context.Context, c *compiler, settings args.Call, soFar *value.Dict) (*value.Dict, error) {
			return custom.Pillar(ctx, c.env, name, settings, soFar)
		}
	}
	if read == nil {
		c.fail("Failed to load ext_pillar "+name, errors.New("Natron has no such external pillar"))
		return nil
	}
	limit := cmp.Or(c.env.Config.Seconds("ext_pillar_timeout"), time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than ext_pillar_timeout, %s", limit))
	defer cancel()
	known := len(c.layers)
	data, err := read(ctx, c, callOf(value.Clone(settings)), soFar)
	if err != nil {
		c.fail("Failed to load ext_pillar "+name, cmp.Or(context.Cause(ctx), err))
		return nil
	}
	if len(c.layers) == known {
		c.addLayer(layer{data: data, locate: func(...value.Value) renderer.Position { return renderer.Position{File: "ext_pillar " + name} }}, nil)
	}
	return data
}

// callOf reads settings as Salt does: a dict is keywords, and a list or a lone value is positional.
func callOf(settings value.Value) args.Call {
	if keywords, ok := settings.(*value.Dict); ok || settings == nil {
		return args.Call{Keywords: keywords}
	}
	return args.Of(value.Listed(settings)...)
}

type commandSettings struct {
	Command string `arg:"command,required"`
}

var commandSpec = args.SpecOf[commandSettings]()

func commandSource(shell bool, parse func([]byte) (value.Value, error)) source {
	return func(ctx context.Context, c *compiler, call args.Call, _ *value.Dict) (*value.Dict, error) {
		var settings commandSettings
		if err := commandSpec().DecodeAll(call, &settings); err != nil {
			return nil, err
		}
		output, err := runFor(ctx, c.env, settings.Command, shell)
		if err != nil {
			return nil, err
		}
		parsed, err := parse([]byte(output))
		if err != nil {
			return nil, fmt.Errorf("the output of '%s': %w", settings.Command, err)
		}
		data, ok := parsed.(*value.Dict)
		if !ok && parsed != nil {
			return nil, fmt.Errorf("the output of '%s' is a %s, not a dict", settings.Command, value.TypeName(parsed))
		}
		return data, nil
	}
}

// runFor runs a command with the minion's id in place of %s. A minion chooses its own id, and the
// command may have %s inside any quotes, so an id that is more than a word is refused.
func runFor(ctx context.Context, env *job.Env, command string, shell bool) (string, error) {
	if strings.Contains(command, "%s") && !isPlainWord(env.ID) {
		return "", fmt.Errorf("the minion id %s is not safe to put in a command", value.Repr(env.ID))
	}
	command = strings.ReplaceAll(command, "%s", env.ID)
	returned, err := env.Call(ctx, "cmd.run_all", args.Of(command).With("python_shell", shell, "ignore_retcode", true, "rstrip", false))
	result, _ := returned.(*value.Dict)
	if err == nil && result.Get("retcode") != 0 {
		err = fmt.Errorf("'%s' exited with %s: %.500s", command, result.Text("retcode"), strings.TrimSpace(result.Text("stderr")))
	}
	return result.Text("stdout"), err
}

func isPlainWord(id string) bool {
	return !strings.HasPrefix(id, "-") && isPlainName(id) && !strings.ContainsFunc(id, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@:+=,", r)
	})
}

// classPath reads saltclass's settings, which are written both as a dict and as a list of dicts.
func classPath(call args.Call) (string, error) {
	var settings *value.Dict
	if err := args.Convert(value.ListOf(call.Positional...), &settings); err != nil {
		return "", err
	}
	return cmp.Or(call.Keywords.Text("path"), settings.Text("path"), "/srv/saltclass"), nil
}

func (c *compiler) node(ctx context.Context, call args.Call, soFar *value.Dict) (*saltclass.Node, error) {
	path, err := classPath(call)
	if err != nil {
		return nil, err
	}
	return saltclass.Load(ctx, saltclass.Request{Root: path, ID: c.env.ID, Pillar: soFar, Cache: c.env.Process, Render: c.renderPlain})
}

func saltclassSource(ctx context.Context, c *compiler, call args.Call, soFar *value.Dict) (*value.Dict, error) {
	node, err := c.node(ctx, call, soFar)
	if err != nil {
		return nil, err
	}
	for _, file := range node.Files {
		c.addLayer(layer{data: file.Pillars, locate: file.Locate}, nil)
	}
	return node.Pillar()
}

// Tops returns the SLS that master_tops assigns to the minion, as lists by environment. The error
// is an *Error.
func Tops(ctx context.Context, env *job.Env) (*value.Dict, error) {
	tops := &value.Dict{}
	if env.Config.Dict("master_tops").Len() == 0 {
		return tops, nil
	}
	c := newCompiler(env, "")
	for name, settings := range env.Config.Dict("master_tops").Named() {
		more, err := c.topsFrom(ctx, name, callOf(settings))
		if err != nil {
			c.fail("Failed to load master_tops "+name, err)
		}
		value.MergeInto(tops, more, true)
	}
	return tops, c.finish()
}

func (c *compiler) topsFrom(ctx context.Context, name string, settings args.Call) (*value.Dict, error) {
	if name != "saltclass" {
		return nil, errors.New("Natron has no such master_tops")
	}
	node, err := c.node(ctx, settings, nil)
	if err != nil || len(node.States) == 0 {
		return nil, err
	}
	return value.DictOf(cmp.Or(node.Environment, "base"), value.ListFrom(node.States)), nil
}
