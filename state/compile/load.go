package compile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"natron/internal/value"
	"natron/renderer"
	"natron/state/sls"
	"natron/state/top"
)

type fileKey struct{ env, name string }

// source is a rendered SLS.
type source struct {
	sls.File
	document renderer.Document
	includes []*source
	declares bool
}

// reference is a request for an SLS, from a top file or an include.
type reference struct {
	env      string
	name     sls.Name
	position func() renderer.Position
	includer *source
}

// Load renders the selected SLS and all that they include.
func (c *Compiler) Load(ctx context.Context, selection top.Selection) {
	var references []reference
	for _, section := range selection {
		for _, item := range section.Items {
			references = append(references, reference{env: section.Env, name: sls.Parse(item.SLS), position: item.Position})
		}
	}
	c.loadAll(ctx, references, 0)
}

// LoadText renders an SLS that is not in the tree.
func (c *Compiler) LoadText(ctx context.Context, path string, name sls.Name, text []byte) {
	c.render(ctx, &source{File: sls.File{Env: c.env.DefaultSaltenv(), Name: name, Path: path, Source: text}}, 0)
}

// LoadData takes declarations that are already data, in the form that High gives or that of an SLS.
func (c *Compiler) LoadData(data *value.Dict) {
	from := &source{File: sls.File{Env: c.env.DefaultSaltenv()}}
	c.assignOrder(c.declare(from, data))
}

// Exclude leaves out more states. An item is as in an exclude declaration.
func (c *Compiler) Exclude(items []value.Value) { c.excludes = append(c.excludes, items...) }

// Files returns the SLS that were read, in no order.
func (c *Compiler) Files() []sls.File {
	files := make([]sls.File, 0, len(c.files))
	for _, loaded := range c.files {
		files = append(files, loaded.File)
	}
	return files
}

func (c *Compiler) loadAll(ctx context.Context, references []reference, depth int) {
	references = c.expand(ctx, references)
	wanted := map[string][]sls.Name{}
	for _, r := range references {
		if c.spelt[fileKey{r.env, r.name.String()}] == nil {
			wanted[r.env] = append(wanted[r.env], r.name)
		}
	}
	for saltenv, names := range wanted {
		sls.Prefetch(ctx, c.env.Files, saltenv, names)
	}
	for _, r := range references {
		if loaded := c.load(ctx, r, depth); loaded != nil && r.includer != nil {
			r.includer.includes = append(r.includer.includes, loaded)
		}
		if err := ctx.Err(); err != nil {
			c.failWith(renderer.Position{}, "", err)
			return
		}
	}
}

func (c *Compiler) expand(ctx context.Context, references []reference) []reference {
	var expanded []reference
	for _, r := range references {
		names, err := sls.Expand(ctx, c.env.Files, r.env, r.name)
		if err != nil {
			c.failWith(r.position(), "", err)
			continue
		}
		for _, r.name = range names {
			expanded = append(expanded, r)
		}
	}
	return expanded
}

func (c *Compiler) load(ctx context.Context, r reference, depth int) *source {
	spelling := fileKey{r.env, r.name.String()}
	if loaded := c.spelt[spelling]; loaded != nil {
		return loaded
	}
	file, err := sls.Read(ctx, c.env.Files, r.env, r.name)
	if err != nil {
		c.unreadable(r, err)
		return nil
	}
	identity := fileKey{r.env, file.Path}
	if c.spelt[spelling] = c.files[identity]; c.spelt[spelling] != nil {
		return c.spelt[spelling]
	}
	if depth > sls.MaxIncludeDepth {
		c.fail(r.position(), "Includes are nested more than %d deep", sls.MaxIncludeDepth)
		return nil
	}
	loaded := &source{File: file}
	c.files[identity], c.spelt[spelling] = loaded, loaded
	c.render(ctx, loaded, depth)
	return loaded
}

func (c *Compiler) unreadable(r reference, err error) {
	c.incomplete = true
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		c.failWith(r.position(), fmt.Sprintf("Reading SLS '%s:%s' failed: ", r.env, r.name), err)
	case r.includer == nil:
		c.fail(r.position(), "No matching sls found for '%s' in env '%s'", r.name, r.env)
	default:
		c.fail(r.position(), "Specified SLS %s in saltenv %s is not available on the salt master or through a configured fileserver", r.name, r.env)
	}
}

// render adds a file's own states before those that it includes, and orders them after.
func (c *Compiler) render(ctx context.Context, from *source, depth int) {
	env := *c.env
	env.Saltenv = from.Env
	request := renderer.Request{Saltenv: from.Env, Path: from.Path, SLS: from.Name.String(), Source: from.Source}
	if c.Context != nil {
		request.Context = c.Context.Clone()
	}
	var err error
	if from.document, err = renderer.Data(ctx, &env, request); err != nil {
		c.failWith(renderer.Position{File: from.Path}, fmt.Sprintf("Rendering SLS '%s:%s' failed: ", from.Env, from.Name), err)
		c.incomplete = true
		return
	}
	data, ok := from.document.Value.(*value.Dict)
	if !ok && value.Truth(from.document.Value) {
		c.fail(from.document.Locate(), "SLS %s does not render to a dictionary", from.Name)
	}
	own := c.declare(from, data)
	if includes, ok := data.Find("include"); ok {
		c.loadAll(ctx, c.includes(from, includes), depth+1)
	}
	c.assignOrder(own)
}

func (c *Compiler) includes(from *source, data value.Value) []reference {
	items, ok := value.Items(data)
	if !ok {
		c.fail(from.document.Locate("include"), "Include Declaration in SLS %s is not formed as a list", from.Name)
	}
	var references []reference
	for i, item := range items {
		r := reference{env: from.Env, includer: from, position: func() renderer.Position { return from.document.Locate("include", i) }}
		if elsewhere, ok := item.(*value.Dict); ok {
			for saltenv, name := range elsewhere.Named() {
				r.env, item = saltenv, name
			}
		}
		var err error
		if r.name, err = from.Resolve(value.Str(item)); err != nil {
			c.failWith(r.position(), "", err)
			continue
		}
		references = append(references, r)
	}
	return references
}

func (c *Compiler) assignOrder(declarations []*declaration) {
	if c.env.Config.Get("state_auto_order") == false {
		return
	}
	for _, d := range declarations {
		for _, s := range d.states {
			if s.find("order") == nil {
				s.args = append(s.args, argument{key: "order", value: c.nextOrder, site: &s.site, index: -1})
				c.nextOrder++
			}
		}
	}
}

// statelessSLS returns, for each SLS that declares nothing itself, the SLS that it includes.
func (c *Compiler) statelessSLS() map[string][]string {
	stateless := map[string][]string{}
	for _, loaded := range c.files {
		if loaded.declares {
			continue
		}
		included := stateless[loaded.Name.Key()]
		for _, other := range loaded.includes {
			included = append(included, other.Name.Key())
		}
		stateless[loaded.Name.Key()] = included
	}
	return stateless
}
