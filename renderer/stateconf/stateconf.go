// Package stateconf rewrites an SLS's data for the stateconf renderer: an ID that starts with a dot
// becomes private to its SLS, and start and goal states stand for the whole file.
package stateconf

import (
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
)

// Options are the renderer's flags.
type Options struct {
	SLS     string
	Ordered bool // each state requires the one before it
	Start   bool // add a state that comes before the first
	Goal    bool // add a state that requires all the others
}

const function = "stateconf.set"

// state is one state declaration, such as "file.managed" under an ID.
type state struct {
	id, declaration string
	args            *value.List
}

func (s state) module() string {
	module, _, _ := strings.Cut(s.declaration, ".")
	return module
}

func (s state) reference() *value.Dict { return value.DictOf(s.module(), s.id) }

// arg returns an argument's value, and whether it is there.
func (s state) arg(name string) (value.Value, bool) {
	for _, item := range s.args.Items {
		if pair, ok := item.(*value.Dict); ok && pair.Has(name) {
			return pair.Get(name), true
		}
	}
	return nil, false
}

// statesOf lists the declarations that are well formed. The compiler reports the others.
func statesOf(data *value.Dict) (states []state) {
	for id, body := range data.Named() {
		declarations, _ := body.(*value.Dict)
		for declaration, args := range declarations.Named() {
			if list, ok := args.(*value.List); ok && id != "extend" && !strings.HasPrefix(id, "__") {
				states = append(states, state{id, declaration, list})
			}
		}
	}
	return states
}

// Rewrite changes an SLS's data in place.
func Rewrite(data *value.Dict, o Options) error {
	for id, body := range data.All() {
		if declaration, ok := body.(string); ok && !strings.HasPrefix(value.Str(id), "__") {
			data.Put(id, value.DictOf(declaration, &value.List{}))
		}
	}
	for _, step := range []func(*value.Dict) error{o.resolveIncludes, o.chain, o.addStart, o.addGoal, o.rename} {
		if err := step(data); err != nil {
			return err
		}
	}
	return o.rename(data.Dict("extend"))
}

// absolute resolves a name that starts with dots against a dotted base.
func absolute(name, base string) (string, error) {
	rest, parts := strings.TrimLeft(name, "."), strings.Split(base, ".")
	if levels := len(name) - len(rest); levels == 0 {
		return name, nil
	} else if levels <= len(parts) {
		return strings.Join(append(parts[:len(parts)-levels], rest), "."), nil
	}
	return "", fmt.Errorf("'%s' goes beyond the top level package", name)
}

func (o Options) resolveIncludes(data *value.Dict) (err error) {
	includes, _ := value.Items(data.Get("include"))
	for i, include := range includes {
		if name, ok := include.(string); ok && err == nil {
			includes[i], err = absolute(name, o.SLS)
		}
	}
	excludes, _ := value.Items(data.Get("exclude"))
	for _, exclude := range excludes {
		if pair, ok := exclude.(*value.Dict); ok && pair.Has("sls") && err == nil {
			var name string
			name, err = absolute(pair.Text("sls"), o.SLS)
			pair.Set("sls", name)
		}
	}
	return err
}

func (o Options) chain(data *value.Dict) error {
	states := statesOf(data)
	for i := 1; o.Ordered && i < len(states); i++ {
		if _, ok := states[i].arg("names"); ok {
			return fmt.Errorf("'names' (in '%s') cannot be used with implicit ordering; use a loop", states[i].id)
		}
		required, _ := states[i].arg("require")
		if list, ok := required.(*value.List); ok {
			list.Items = slices.Insert(list.Items, 0, value.Value(states[i-1].reference()))
		} else {
			states[i].args.Append(value.DictOf("require", value.ListOf(states[i-1].reference())))
		}
	}
	return nil
}

func addMarker(data *value.Dict, id, requisite string, targets []state) error {
	if data.Has(id) {
		return fmt.Errorf("the state '%s' cannot be generated, as that ID exists", id)
	}
	references := &value.List{}
	for _, target := range targets {
		references.Append(target.reference())
	}
	data.Set(id, value.DictOf(function, value.ListOf(value.DictOf(requisite, references))))
	return nil
}

func (o Options) addStart(data *value.Dict) error {
	if states := statesOf(data); o.Start && len(states) > 0 {
		return addMarker(data, ".start", "require_in", states[:1])
	}
	return nil
}

func (o Options) addGoal(data *value.Dict) error {
	if !o.Goal {
		return nil
	}
	return addMarker(data, ".goal", "require", statesOf(data))
}

// fullID turns ".name" into "sls::name", and ".other::name" into that of a sibling SLS.
func (o Options) fullID(id string) (string, error) {
	if strings.Contains(id, "::") || !strings.HasPrefix(id, ".") {
		return absolute(id, o.SLS)
	}
	full, err := absolute(id, o.SLS+".")
	if dot := strings.LastIndexByte(full, '.'); dot >= 0 {
		full = full[:dot] + "::" + full[dot+1:]
	}
	return full, err
}

func (o Options) rename(data *value.Dict) error {
	for _, s := range statesOf(data) {
		if err := o.renameTargets(s); err != nil {
			return err
		}
		if _, named := s.arg("name"); !named && strings.HasPrefix(s.id, ".") && s.module() != "stateconf" {
			s.args.Items = slices.Insert(s.args.Items, 0, value.Value(value.DictOf("name", s.id[1:])))
		}
	}
	for _, id := range value.Strings(value.Tuple(data.Keys())) {
		if full, err := o.fullID(id); err != nil {
			return err
		} else if full != id && data.Has(full) {
			return fmt.Errorf("'%s' cannot become '%s', as that ID exists", id, full)
		} else if full != id {
			body, _ := data.Delete(id)
			data.Set(full, body)
		}
	}
	return nil
}

func (o Options) renameTargets(s state) error {
	for _, requisite := range []string{"require", "watch", "use", "listen", "onchanges", "onfail"} {
		direct, _ := s.arg(requisite)
		reverse, _ := s.arg(requisite + "_in")
		directTargets, _ := value.Items(direct)
		reverseTargets, _ := value.Items(reverse)
		for _, target := range slices.Concat(directTargets, reverseTargets) {
			pair, _ := target.(*value.Dict)
			for module, id := range pair.All() {
				if full, err := o.fullID(value.Str(id)); err != nil {
					return err
				} else if full != value.Str(id) {
					pair.Put(module, full)
				}
			}
		}
	}
	return nil
}

// Settings returns the arguments of each stateconf.set in rewritten data, by its short ID.
func Settings(data *value.Dict, sls string) *value.Dict {
	settings := &value.Dict{}
	for _, s := range statesOf(data) {
		if s.module() != "stateconf" {
			continue
		}
		arguments := &value.Dict{}
		for _, item := range s.args.Items {
			pair, _ := item.(*value.Dict)
			arguments.Update(pair)
		}
		settings.Set(strings.TrimPrefix(s.id, sls+"::"), arguments)
	}
	return settings
}
