package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"natron/internal/config"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state/sls"
	"natron/state/top"
)

// Rules returns the rules of the pillar tree's top files, in the order in which they apply.
func Rules(ctx context.Context, env *job.Env, pillarenv string) ([]*top.Rule, error) {
	c := newCompiler(env, pillarenv)
	rules, err := c.rules(ctx)
	return rules, errors.Join(err, c.finish())
}

func (c *compiler) rules(ctx context.Context) ([]*top.Rule, error) {
	envs, err := c.env.Files.Envs(ctx)
	if err != nil {
		return nil, err
	}
	if envs = top.BaseFirst(envs); c.pillarenv != "" {
		envs = []string{c.pillarenv}
	} else if c.env.Config.Text("pillar_source_merging_strategy") == "none" {
		envs = []string{c.env.DefaultSaltenv()}
	}
	var rules []*top.Rule
	for _, saltenv := range envs {
		more, err := top.Read(ctx, c.env, saltenv)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	rules = top.Combine(rules, false)
	rank := map[string]int{}
	for i, rule := range rules {
		rank[rule.Env] = i
	}
	slices.SortStableFunc(rules, func(a, b *top.Rule) int { return cmp.Or(rank[a.Env]-rank[b.Env], cmp.Compare(a.Order, b.Order)) })
	return rules, nil
}

// tree returns the pillar that the top files assign.
func (c *compiler) tree(ctx context.Context) *value.Dict {
	data := &value.Dict{}
	rules, err := c.rules(ctx)
	var selection top.Selection
	if err == nil {
		selection, err = top.Match(ctx, c.env, rules, c.pillarenv)
	}
	if err != nil {
		c.fail("Rendering the pillar top file failed", err)
	}
	for _, section := range selection {
		data = c.newEnvironment(section.Env, rules).mergeInto(ctx, data, section.Items)
	}
	return data
}

// environment renders the files of one pillar environment.
type environment struct {
	*compiler
	name     string
	optional map[sls.Name]bool
	rendered map[string]*layer // by path
	active   []string          // the files whose includes are being read
	count    int
}

// maxInclusions bounds the files that are merged, as includes with keys can multiply.
const maxInclusions = 100_000

func (c *compiler) newEnvironment(name string, rules []*top.Rule) *environment {
	e := &environment{compiler: c, name: name, optional: map[sls.Name]bool{}, rendered: map[string]*layer{}}
	for _, rule := range rules {
		if rule.IgnoreMissing && rule.Env == name {
			for _, item := range rule.Items {
				e.optional[sls.Parse(item.SLS)] = true
			}
		}
	}
	return e
}

// inclusion is a request for a pillar SLS.
type inclusion struct {
	name     sls.Name
	position func() renderer.Position
	defaults *value.Dict
	keys     []string // where its data goes, from the top of the pillar
	afresh   bool     // an earlier rendering of the file will not do
}

func (e *environment) mergeInto(ctx context.Context, data *value.Dict, items []top.Item) *value.Dict {
	if e.name != "base" && !slices.ContainsFunc(e.roots, func(root config.Root) bool { return root.Env == e.name }) {
		e.fail(fmt.Sprintf("No matching pillar environment for environment '%s' found", e.name), nil)
		return data
	}
	seen := map[string]bool{}
	for _, item := range items {
		if seen[item.SLS] {
			continue
		}
		seen[item.SLS] = true
		names, err := sls.Expand(ctx, e.env.Files, e.name, sls.Parse(item.SLS))
		if err != nil {
			e.fail(fmt.Sprintf("Listing SLS '%s' failed", item.SLS), err)
		}
		for _, name := range names {
			data = e.merge(data, e.load(ctx, inclusion{name: name, position: item.Position, afresh: true}))
		}
	}
	return data
}

// load returns a file's data with that of its includes. As in Salt, a file that is included again
// gives only its own data, its includes having been merged the first time.
func (e *environment) load(ctx context.Context, in inclusion) *value.Dict {
	file, err := sls.Read(ctx, e.env.Files, e.name, in.name)
	if e.count++; err == nil && (len(e.active) > sls.MaxIncludeDepth || e.count > maxInclusions) {
		err = fmt.Errorf("includes are nested more than %d deep, or number more than %d", sls.MaxIncludeDepth, maxInclusions)
	}
	if err != nil {
		e.unreadable(in, err)
		return nil
	}
	if earlier := e.rendered[file.Path]; earlier != nil && (!in.afresh || slices.Contains(e.active, file.Path)) {
		e.addLayer(*earlier, in.keys)
		return earlier.data
	}
	own, document := e.render(ctx, file, in)
	e.rendered[file.Path] = own
	includes, hasIncludes := own.data.Delete("include")
	overridden := e.env.Config.Bool("pillar_includes_override_sls")
	if !hasIncludes || overridden {
		e.addLayer(*own, in.keys)
	}
	if !hasIncludes {
		return own.data
	}
	e.active = append(e.active, file.Path)
	defer func() { e.active = e.active[:len(e.active)-1] }()
	if overridden {
		return e.includeAll(ctx, own.data, file, document, includes, in)
	}
	included := e.includeAll(ctx, nil, file, document, includes, in)
	e.addLayer(*own, in.keys)
	return e.merge(included, own.data)
}

func (e *environment) unreadable(in inclusion, err error) {
	switch {
	case e.count > maxInclusions+1:
	case !errors.Is(err, fs.ErrNotExist):
		e.fail(fmt.Sprintf("Reading SLS '%s' failed", in.name), in.position().Errorf("%v", err))
	case !e.optional[in.name]:
		e.fail(fmt.Sprintf("Specified SLS '%s' in environment '%s' is not available on the salt master", in.name, e.name),
			in.position().Errorf("pillar SLS '%s' does not exist", in.name))
	}
}

func (e *environment) render(ctx context.Context, file sls.File, in inclusion) (*layer, renderer.Document) {
	env := *e.env
	env.Saltenv = e.name
	request := renderer.Request{Saltenv: e.name, Path: file.Path, SLS: file.Name.String(), Source: file.Source}
	if in.defaults != nil {
		request.Context = in.defaults.Clone()
	}
	document, err := renderer.Data(ctx, &env, request)
	data, isDict := document.Value.(*value.Dict)
	if err != nil {
		e.fail(fmt.Sprintf("Rendering SLS '%s' failed", file.Name), err)
	} else if !isDict && value.Truth(document.Value) {
		e.fail(fmt.Sprintf("SLS '%s' does not render to a dictionary", file.Name), document.Locate().Errorf("it is a %s", value.TypeName(document.Value)))
	}
	return &layer{data: cmp.Or(data, &value.Dict{}), saltenv: e.name, locate: document.Locate}, document
}

func (e *environment) includeAll(ctx context.Context, data *value.Dict, file sls.File, document renderer.Document, includes value.Value, parent inclusion) *value.Dict {
	items, ok := value.Items(includes)
	if !ok {
		e.fail(fmt.Sprintf("Include Declaration in SLS '%s' is not formed as a list", file.Name), document.Locate("include").Errorf("it is a %s", value.TypeName(includes)))
	}
	defaults := parent.defaults
	for i, item := range items {
		in := inclusion{defaults: defaults, keys: parent.keys, afresh: len(parent.keys) > 0}
		in.position = func() renderer.Position { return document.Locate("include", i) }
		text := in.readOptions(item)
		defaults = in.defaults // Salt keeps them for the plain includes that follow
		names, err := e.resolve(ctx, file, text)
		if err != nil {
			e.fail(fmt.Sprintf("An include in SLS '%s' failed", file.Name), in.position().Errorf("%v", err))
		}
		for _, in.name = range names {
			if included := e.load(ctx, in); included.Len() > 0 {
				data = e.merge(data, nest(included, in.keys[len(parent.keys):]))
			}
		}
	}
	return cmp.Or(data, &value.Dict{})
}

// readOptions reads an include's key and defaults, and returns the name that it gives.
func (in *inclusion) readOptions(item value.Value) string {
	detailed, _ := item.(*value.Dict)
	for name := range detailed.Named() {
		options := detailed.Dict(name)
		if key := options.Text("key"); key != "" {
			in.keys = slices.Concat(in.keys, strings.Split(key, ":"))
		}
		in.defaults, in.afresh = options.Dict("defaults"), in.afresh || options.Len() > 0
		return name
	}
	return value.Str(item)
}

// resolve returns the SLS that an include names. Salt also looks for a relative one from the root.
func (e *environment) resolve(ctx context.Context, file sls.File, include string) ([]sls.Name, error) {
	name, err := file.Resolve(include)
	if err == nil && name == sls.Parse(include) {
		return sls.Expand(ctx, e.env.Files, e.name, name)
	}
	for _, candidate := range []sls.Name{name, sls.Parse(include)} {
		if glob.IsPattern(candidate.String()) {
			if names, err := sls.Matching(ctx, e.env.Files, e.name, candidate); len(names) > 0 || err != nil {
				return names, err
			}
		} else if _, err := sls.Read(ctx, e.env.Files, e.name, candidate); !errors.Is(err, fs.ErrNotExist) {
			return []sls.Name{candidate}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return []sls.Name{name}, nil
}

func nest(data *value.Dict, keys []string) *value.Dict {
	for _, key := range slices.Backward(keys) {
		data = value.DictOf(key, data)
	}
	return data
}
