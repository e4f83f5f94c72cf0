package compile

import (
	"slices"

	"natron/internal/glob"
	"natron/internal/value"
	"natron/state/sls"
)

// finder looks up declarations by what they hold. It builds each index when it is first needed.
type finder struct {
	*Compiler
	byValue map[string][]holder
	bySLS   map[string][]*declaredState
}

// holder is a state that has an argument with a certain value.
type holder struct {
	state *declaredState
	key   string
}

func (f *finder) holders(text string) []holder {
	if f.byValue == nil {
		f.byValue = map[string][]holder{}
		for _, d := range f.declarations {
			for _, s := range d.states {
				for _, arg := range s.args {
					if text, ok := arg.value.(string); ok {
						f.byValue[text] = append(f.byValue[text], holder{s, arg.key})
					}
				}
			}
		}
	}
	return f.byValue[text]
}

// states returns a module's state of this ID, or else those with this name. Failing that, Salt
// takes a state that has the text as any other argument.
func (f *finder) states(module, text string) []*declaredState {
	if s := f.byID[text].state(module); s != nil {
		return []*declaredState{s}
	}
	var named, others []*declaredState
	for _, h := range f.holders(text) {
		switch {
		case h.state.module != module:
		case h.key == "name":
			named = append(named, h.state)
		default:
			others = append(others, h.state)
		}
	}
	if named == nil {
		return slices.Compact(others)
	}
	return slices.Compact(named)
}

// first returns the first state of any module with this ID or name.
func (f *finder) first(text string) *declaredState {
	if d := f.byID[text]; d != nil && len(d.states) > 0 {
		return d.states[0]
	}
	for _, h := range f.holders(text) {
		if h.key == "name" {
			return h.state
		}
	}
	return nil
}

func (f *finder) inSLS(name string) []*declaredState {
	if f.bySLS == nil {
		f.bySLS = map[string][]*declaredState{}
		for _, d := range f.declarations {
			key := sls.Parse(d.sls).Key()
			f.bySLS[key] = append(f.bySLS[key], d.states...)
		}
	}
	return f.bySLS[sls.Parse(name).Key()]
}

func (c *Compiler) extend(excluded *exclusions) {
	f := &finder{Compiler: c}
	for _, extension := range c.extensions {
		if len(extension.states) == 0 || excluded.hasSLS(extension.sls) {
			continue
		}
		target := c.byID[extension.id]
		if target == nil {
			target = f.only(extension)
		}
		if target == nil {
			continue
		}
		for _, s := range extension.states {
			target.merge(s)
		}
	}
}

// only returns the one declaration that an extension names, or reports that there is none.
func (f *finder) only(extension *declaration) *declaration {
	first := extension.states[0]
	found := f.states(first.module, extension.id)
	switch {
	case len(found) == 1:
		return found[0].owner
	case len(found) > 1:
		f.fail(extension.position(), "Cannot extend ID '%s' in '%s:%s'. It is the name of several states, such as '%s' and '%s'.",
			extension.id, extension.env, extension.sls, found[0].owner.id, found[1].owner.id)
	case !f.Partial:
		f.problems.add(extension.position(), ErrUnresolved, "Cannot extend ID '%s' in '%s:%s'. It is not part of the high state.\n"+
			"This is likely due to a missing include statement or an incorrectly typed ID.\n"+
			"Ensure that a state with an ID of '%[1]s' is available\nin environment '%[2]s' and to SLS '%[3]s'",
			extension.id, extension.env, extension.sls)
	}
	return nil
}

func (d *declaration) merge(extension *declaredState) {
	s := d.state(extension.module)
	if s == nil {
		extension.owner = d
		d.states = append(d.states, extension)
		return
	}
	if len(extension.functions) > 0 {
		s.functions = extension.functions[len(extension.functions)-1:]
	}
	for _, arg := range extension.args {
		s.merge(arg)
	}
}

// merge replaces an argument, or adds to it if it is a requisite.
func (s *declaredState) merge(arg argument) {
	if arg.key == "name" {
		s.args = slices.DeleteFunc(s.args, func(old argument) bool { return old.key == "names" })
	}
	switch old := s.find(arg.key); {
	case old == nil:
		s.args = append(s.args, arg)
	case accumulates(arg.key):
		old.append(value.Listed(arg.value)...)
	default:
		*old = arg
	}
}

// append never changes a list that was written, as a YAML anchor may share it.
func (a *argument) append(items ...value.Value) {
	list, isList := a.value.(*value.List)
	if !a.owned || !isList {
		list = value.ListOf(slices.Clone(value.Listed(a.value))...)
		a.value, a.owned = list, true
	}
	list.Append(items...)
}

func accumulates(key string) bool {
	kind, ok := kindOf(key)
	return ok && kind != ListenIn || key == "prerequired"
}

// exclusions are the states that exclude declarations name.
type exclusions struct {
	ids      map[string]bool
	patterns []string
	decided  map[string]bool // by SLS
}

func newExclusions(items []value.Value) *exclusions {
	e := &exclusions{ids: map[string]bool{}, decided: map[string]bool{}}
	for _, item := range items {
		switch kind, target, _ := splitRequisite(item); {
		case kind == "sls" || target == item:
			e.patterns = append(e.patterns, sls.Parse(value.Str(target)).Key())
		case kind == "id":
			e.ids[value.Str(target)] = true
		}
	}
	return e
}

func (e *exclusions) hasSLS(name string) bool {
	if len(e.patterns) == 0 {
		return false
	}
	excluded, known := e.decided[name]
	if !known {
		key := sls.Parse(name).Key()
		excluded = slices.ContainsFunc(e.patterns, func(pattern string) bool { return glob.Match(pattern, key) || glob.Match(pattern, name) })
		e.decided[name] = excluded
	}
	return excluded
}

func (c *Compiler) exclude(excluded *exclusions) {
	c.declarations = slices.DeleteFunc(c.declarations, func(d *declaration) bool { return excluded.ids[d.id] || excluded.hasSLS(d.sls) })
}
