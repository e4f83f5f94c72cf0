package compile

import (
	"slices"
	"strings"

	"natron/internal/value"
)

// reverser turns require_in, use and their like into extensions of the states that they affect.
// It gathers all before it applies any, so that they do not chain.
type reverser struct {
	finder
	added  []*declaration
	byName map[string]*declaration
}

// endpoint is a state as a requisite names it.
type endpoint struct{ module, name string }

// maxRepeated bounds the lists for which Salt's repetition is kept; see endpoints.
const maxRepeated = 64

func (c *Compiler) reverseRequisites(excluded *exclusions) {
	r := &reverser{finder: finder{Compiler: c}, byName: map[string]*declaration{}}
	disabled := c.env.Config.Strings("disabled_requisites")
	for _, d := range c.declarations {
		for _, s := range d.states {
			for i := range s.args {
				if arg := &s.args[i]; isReversed(arg.key) && !slices.Contains(disabled, arg.key) && !excluded.hasSLS(d.sls) {
					r.reverse(s, arg)
				}
			}
		}
	}
	for _, extension := range r.added {
		r.apply(extension)
	}
}

func isReversed(key string) bool {
	switch key {
	case "require_in", "watch_in", "onfail_in", "onchanges_in", "use", "use_in", "prereq", "prereq_in":
		return true
	}
	return false
}

func (r *reverser) reverse(s *declaredState, arg *argument) {
	self := endpoint{s.module, s.owner.id}
	for _, other := range r.endpoints(s, arg) {
		switch arg.key {
		case "prereq", "use", "use_in":
			r.link(s, arg, r.states(other.module, other.name))
		case "prereq_in":
			r.require(s, arg, self, "prerequired", other)
			fallthrough
		default:
			r.require(s, arg, other, strings.TrimSuffix(arg.key, "_in"), self)
		}
	}
}

func (r *reverser) link(s *declaredState, arg *argument, others []*declaredState) {
	if len(others) == 0 && arg.key != "prereq" {
		r.Warnings.add(arg.position(), ErrUnresolved, "'%s' in ID '%s' names a state that does not exist", arg.key, s.owner.id)
	}
	for _, other := range others {
		switch arg.key {
		case "prereq":
			r.require(s, arg, endpoint{other.module, other.owner.id}, "prerequired", endpoint{s.module, s.owner.id})
		case "use":
			r.use(other, s)
		default:
			r.use(s, other)
		}
	}
}

// endpoints returns the states that a reverse requisite names. Salt goes over the earlier items of
// the list again for each later one, which shows in the lowstate and in what a watcher reports.
func (r *reverser) endpoints(s *declaredState, arg *argument) []endpoint {
	items, isList := value.Items(arg.value)
	if written, isDict := arg.value.(*value.Dict); isDict {
		for module, name := range written.All() {
			items = append(items, value.DictOf(module, name))
		}
	} else if !isList && arg.value != nil {
		r.warn(arg.position(), "'%s' in ID '%s' has no effect, as it is not a list", arg.key, s.owner.id)
	}
	var all, recent []endpoint
	for i, item := range items {
		named, wholeSLS := r.named(s, arg, i, item)
		if wholeSLS || !isList || len(items) > maxRepeated || len(recent) > maxRepeated {
			recent = nil
		}
		if len(named) > 0 {
			recent = append(recent, named...)
			all = append(all, recent...)
		}
	}
	return all
}

func (r *reverser) named(s *declaredState, arg *argument, index int, item value.Value) (named []endpoint, wholeSLS bool) {
	module, target, _ := splitRequisite(item)
	var states []*declaredState
	switch name := value.Str(target); {
	case strings.Contains(module, "."):
		r.dottedType(s, arg, index, module)
		return nil, false
	case module == "sls":
		states = r.inSLS(name)
	case module != anyModule && module != "":
		return []endpoint{{module, name}}, false
	case r.first(name) != nil:
		states = append(states, r.first(name))
	}
	if len(states) == 0 && arg.key != "prereq" {
		r.Warnings.add(arg.position(index), ErrUnresolved, "'%s' in ID '%s' has no effect, as no state matches '%s'", arg.key, s.owner.id, value.Str(target))
	}
	for _, found := range states {
		named = append(named, endpoint{found.module, found.owner.id})
	}
	return named, module == "sls"
}

// extension returns what will be merged into a state.
func (r *reverser) extension(from *declaration, at endpoint) *declaredState {
	d := r.byName[at.name]
	if d == nil {
		d = &declaration{id: at.name, sls: from.sls, env: from.env}
		r.byName[at.name], r.added = d, append(r.added, d)
	}
	s := d.state(at.module)
	if s == nil {
		s = &declaredState{module: at.module, owner: d}
		d.states = append(d.states, s)
	}
	return s
}

// require gives the state at holder a requisite on target.
func (r *reverser) require(s *declaredState, cause *argument, holder endpoint, key string, target endpoint) {
	r.extension(s.owner, holder).merge(argument{
		key: key, value: value.ListOf(value.DictOf(target.module, target.name)), owned: true,
		site: cause.site, index: cause.index,
	})
}

// use copies the arguments that a state lacks.
func (r *reverser) use(from, to *declaredState) {
	extension := r.extension(to.owner, endpoint{to.module, to.owner.id})
	for _, arg := range from.args {
		if !arg.grouped && isUsable(arg.key) && to.find(arg.key) == nil {
			arg.used, arg.owned = true, false
			extension.args = append(extension.args, arg)
		}
	}
}

func isUsable(key string) bool {
	switch key {
	case "name", "names", "require", "watch", "onfail", "onfail_stop", "onchanges":
		return false
	}
	return !isReversed(key)
}

// apply merges an extension into the ID that its first state names, as Salt does.
func (r *reverser) apply(extension *declaration) {
	target := r.only(extension)
	if target == nil {
		return
	}
	for _, s := range extension.states {
		if target.state(s.module) != nil {
			target.merge(s)
		} else if len(s.args) > 0 {
			r.warn(s.args[0].position(), "the requisite on '%s: %s' has no effect, as ID '%s' has no such state", s.module, extension.id, target.id)
		}
	}
}
