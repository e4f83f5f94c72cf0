package compile

import (
	"strings"

	"natron/internal/value"
)

// NoFunction is the Function of a chunk whose state declares none.
const NoFunction = "__call__"

// defaultFunctions makes a state without a function fail by itself when it runs, as in Salt.
func (c *Compiler) defaultFunctions() {
	for _, d := range c.declarations {
		for _, s := range d.states {
			if len(s.functions) == 0 {
				s.functions = []string{NoFunction}
			}
		}
	}
}

// verifier checks the form of every state.
type verifier struct {
	*Compiler
	// ahead holds the requisites on states that are declared later, to find those that are mutual.
	ahead map[[2]*declaredState]bool
}

func (c *Compiler) verify() {
	v := verifier{c, map[[2]*declaredState]bool{}}
	number := 0
	for _, d := range c.declarations {
		for _, s := range d.states {
			number++
			s.number = number
			v.functions(s)
			for i := range s.args {
				v.argument(s, &s.args[i])
			}
		}
	}
}

func (v verifier) functions(s *declaredState) {
	switch {
	case len(s.functions) > 1:
		v.fail(s.site.position(), "Too many functions declared in state '%s' in SLS '%s': %s", s.owner.id, s.owner.sls, strings.Join(s.functions, ", "))
	case len(s.functions) == 0 && s.module != "require" && s.module != "watch":
		v.fail(s.site.position(), "No function declared in state '%s' of ID '%s' in SLS '%s'", s.module, s.owner.id, s.owner.sls)
	}
}

func (v verifier) argument(s *declaredState, arg *argument) {
	items, isList := value.Items(arg.value)
	switch arg.key {
	case "names":
		if !isList {
			v.fail(arg.position(), "The 'names' argument in state '%s' in SLS '%s' needs to be formed as a list", s.owner.id, s.owner.sls)
		}
	case "require", "watch", "prereq", "onchanges":
		if !isList {
			v.fail(arg.position(), "The %s statement in state '%s' in SLS '%s' needs to be formed as a list", arg.key, s.owner.id, s.owner.sls)
		}
		for i, item := range items {
			v.requisite(s, arg, i, item)
		}
	}
}

func (v verifier) requisite(s *declaredState, arg *argument, index int, item value.Value) {
	module, target, ok := splitRequisite(item)
	switch {
	case !ok:
		v.fail(arg.position(index), "Requisite declaration %s in SLS %s is not formed as a single key dictionary", value.Str(item), s.owner.sls)
	case strings.Contains(module, "."):
		v.dottedType(s, arg, index, module)
	case !value.Hashable(target):
		v.fail(arg.position(index), `Illegal requisite "%s", please check your syntax.`, value.Str(target))
	case arg.key != "prereq":
		v.mutual(s, arg, index, v.byID[value.Str(target)].state(module))
	}
}

func (c *Compiler) dottedType(s *declaredState, arg *argument, index int, module string) {
	likely, _, _ := strings.Cut(module, ".")
	c.fail(arg.position(index), "Invalid requisite type '%s' in state '%s', in SLS '%s'. Requisite types must not contain dots, did you mean '%s'?", module, s.owner.id, s.owner.sls, likely)
}

// mutual refuses two states that require each other. A longer cycle fails only its members.
func (v verifier) mutual(s *declaredState, arg *argument, index int, other *declaredState) {
	switch {
	case other == nil:
	case other.number == 0:
		v.ahead[[2]*declaredState{s, other}] = true
	case v.ahead[[2]*declaredState{other, s}]:
		v.fail(arg.position(index), `A recursive requisite was found, SLS "%s" ID "%s" ID "%s"`, s.owner.sls, s.owner.id, other.owner.id)
	}
}

// anyModule is the type of a requisite that names only an ID.
const anyModule = "id"

// splitRequisite reads "module: target", or a bare target.
func splitRequisite(item value.Value) (module string, target value.Value, ok bool) {
	switch d := item.(type) {
	case string:
		return anyModule, item, true
	case *value.Dict:
		for key, v := range d.All() {
			return value.Str(key), v, true
		}
	}
	return "", nil, false
}
