package compile

import (
	"slices"
	"strings"

	"natron/internal/value"
	"natron/renderer"
)

// declaration is an ID with its states.
type declaration struct {
	id       string
	sls, env string
	states   []*declaredState
	site     site
}

// declaredState is one module's part of a declaration.
type declaredState struct {
	module    string
	functions []string // exactly one, once verified
	args      []argument
	written   []value.Value // the list as it was written
	owner     *declaration
	site      site
	number    int // its place among all states
}

// argument is one key of a state's list.
type argument struct {
	key     string
	value   value.Value
	site    *site
	index   int  // in the list at site; -1 if it was not written there
	grouped bool // its item has other keys too
	used    bool // it was copied from another state
	owned   bool // its list is a copy that may be appended to
}

// site is where something was written. Finding its line is slow, and left until a message needs it.
type site struct {
	source   *source
	inExtend bool
	id       value.Value
	key      string
}

func (s *site) position(more ...value.Value) renderer.Position {
	path := append([]value.Value{"extend", s.id, s.key}, more...)
	if !s.inExtend {
		path = path[1:]
	}
	return s.source.document.Locate(path...)
}

func (a *argument) position(more ...value.Value) renderer.Position {
	return a.site.position(append([]value.Value{a.index, a.key}, more...)...)
}

func (d *declaration) state(module string) *declaredState {
	if d != nil {
		for _, s := range d.states {
			if s.module == module {
				return s
			}
		}
	}
	return nil
}

// find returns the argument that takes effect for a key: the last.
func (s *declaredState) find(key string) *argument {
	for i := len(s.args) - 1; i >= 0; i-- {
		if s.args[i].key == key {
			return &s.args[i]
		}
	}
	return nil
}

// declare adds the contents of a file, but for its includes, and returns its new IDs.
func (c *Compiler) declare(from *source, data *value.Dict) []*declaration {
	first := len(c.declarations)
	for id, body := range data.All() {
		switch name, isText := id.(string); {
		case name == "extend":
			c.declareExtensions(from, body)
		case name == "__extend__":
			items, _ := value.Items(body)
			for _, item := range items {
				c.declareExtensions(from, item)
			}
		case name == "exclude" || name == "__exclude__":
			items, ok := value.Items(body)
			if c.Exclude(items); !ok {
				c.fail(from.document.Locate(id), "Exclude Declaration in SLS %s is not formed as a list", from.Name)
			}
		case name == "include" || strings.HasPrefix(name, "__"):
		case !isText:
			c.fail(from.document.Locate(id), "ID '%s' in SLS '%s' is not formed as a string, but is a %s. It may need to be quoted.", value.Str(id), from.Name, value.TypeName(id))
		default:
			from.declares = true
			c.add(c.parseDeclaration(site{source: from, id: id}, body))
		}
	}
	return c.declarations[first:]
}

func (c *Compiler) add(d *declaration) {
	if earlier := c.byID[d.id]; earlier != nil {
		c.fail(d.site.position(), "Detected conflicting IDs, SLS IDs need to be globally unique.\n    The conflicting ID is '%s' and is found in SLS '%s:%s' (%s) and SLS '%s:%s'",
			d.id, earlier.env, earlier.sls, earlier.site.position(), d.env, d.sls)
		return
	}
	c.byID[d.id] = d
	c.declarations = append(c.declarations, d)
}

func (c *Compiler) declareExtensions(from *source, data value.Value) {
	extensions, ok := data.(*value.Dict)
	if !ok {
		c.fail(from.document.Locate("extend"), "Extension value in SLS '%s' is not a dictionary", from.Name)
	}
	for id, body := range extensions.All() {
		c.extensions = append(c.extensions, c.parseDeclaration(site{source: from, inExtend: true, id: id}, body))
	}
}

func (c *Compiler) parseDeclaration(at site, data value.Value) *declaration {
	d := &declaration{id: value.Str(at.id), sls: at.source.Name.String(), env: at.source.Env, site: at}
	if short, ok := data.(string); ok && strings.Contains(short, ".") {
		c.parseState(d, short, value.ListOf())
		return d
	}
	body, ok := data.(*value.Dict)
	if !ok {
		c.fail(at.position(), "ID %s in SLS %s is not a dictionary", d.id, d.sls)
	}
	for key, list := range body.Named() {
		switch {
		case key == "__sls__":
			d.sls = value.Str(list)
		case key == "__env__":
			d.env = value.Str(list)
		case !strings.HasPrefix(key, "__"):
			c.parseState(d, key, list)
		}
	}
	// Salt runs "pkg: [installed]" before "file.managed" of the same ID, whichever is written first.
	slices.SortStableFunc(d.states, func(a, b *declaredState) int {
		return min(len(a.site.key)-len(a.module), 1) - min(len(b.site.key)-len(b.module), 1)
	})
	return d
}

func (c *Compiler) parseState(d *declaration, key string, data value.Value) {
	module, function, dotted := strings.Cut(key, ".")
	s := &declaredState{module: module, owner: d, site: d.site}
	s.site.key = key
	var isList bool
	if s.written, isList = value.Items(data); !isList {
		c.notAList(s, data)
		return
	}
	s.args = make([]argument, 0, len(s.written)+1)
	for i, item := range s.written {
		c.parseItem(s, i, item)
	}
	if dotted {
		s.functions = append(s.functions, function)
	}
	switch earlier := d.state(module); {
	case earlier == nil:
		d.states = append(d.states, s)
	case !dotted:
		c.warn(s.site.position(), "'%s' in ID '%s' has no effect beside '%s'", key, d.id, earlier.site.key)
	case d.site.inExtend:
		d.states[slices.Index(d.states, earlier)] = s
	default:
		c.fail(s.site.position(), "ID '%s' in SLS '%s' contains multiple state declarations of the same type", d.id, d.sls)
	}
}

func (c *Compiler) notAList(s *declaredState, data value.Value) {
	if data == nil {
		c.fail(s.site.position(), "ID '%s' in SLS '%s' contains a short declaration (%s) with a trailing colon. When not passing any arguments to a state, the colon must be omitted.", s.owner.id, s.owner.sls, s.site.key)
		return
	}
	c.fail(s.site.position(), "State '%s' in SLS '%s' is not formed as a list", s.owner.id, s.owner.sls)
}

func (c *Compiler) parseItem(s *declaredState, index int, item value.Value) {
	switch item := item.(type) {
	case string:
		if strings.Contains(strings.TrimSpace(item), " ") {
			c.fail(s.site.position(index), `The function "%s" in state "%s" in SLS "%s" has whitespace, a function with whitespace is not supported, perhaps this is an argument that is missing a ":"`, item, s.owner.id, s.owner.sls)
			return
		}
		s.functions = append(s.functions, item)
	case *value.Dict:
		for key, v := range item.Named() {
			s.args = append(s.args, argument{key: key, value: v, site: &s.site, index: index, grouped: item.Len() > 1})
		}
	}
}

// highData returns the declarations in Salt's form.
func (c *Compiler) highData() *value.Dict {
	high := value.NewDict(len(c.declarations))
	for _, d := range c.declarations {
		high.Set(d.id, d.data())
	}
	if len(c.extensions) > 0 {
		extensions := value.ListOf()
		for _, d := range c.extensions {
			extensions.Append(value.DictOf(d.id, d.data()))
		}
		high.Set("__extend__", extensions)
	}
	if len(c.excludes) > 0 {
		high.Set("__exclude__", value.ListOf(c.excludes...))
	}
	return high
}

func (d *declaration) data() *value.Dict {
	body := value.NewDict(len(d.states) + 2)
	for _, s := range d.states {
		items := value.ListOf(slices.Clone(s.written)...)
		if _, function, dotted := strings.Cut(s.site.key, "."); dotted {
			items.Append(function)
		}
		if order := s.find("order"); order != nil && order.index < 0 {
			items.Append(value.DictOf("order", order.value))
		}
		body.Set(s.module, items)
	}
	body.Set("__sls__", d.sls)
	body.Set("__env__", d.env)
	return body
}

// position returns the line of an extension: its ID, or the reverse requisite that made it.
func (d *declaration) position() renderer.Position {
	if d.site.source == nil {
		return d.states[0].args[0].position()
	}
	return d.site.position()
}
