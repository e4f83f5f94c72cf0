package python

import (
	"natron/internal/args"
	"natron/internal/value"
)

// Execute runs an execution function.
func (t *Thread) Execute(name string, arguments args.Call) Value {
	for i, argument := range arguments.Positional {
		arguments.Positional[i] = t.exportArgument(argument)
	}
	for name, argument := range arguments.Keywords.All() {
		arguments.Keywords.Put(name, t.exportArgument(argument))
	}
	result, err := t.Env.Call(t.Context, name, arguments)
	if err != nil {
		panic(&Fault{Message: "salt['" + name + "']: " + err.Error(), Err: err})
	}
	return result
}

// exportArgument does not look inside containers: a function may change them in place, and a loop
// may pass it a large one many times.
func (t *Thread) exportArgument(v Value) Value {
	if _, ok := v.(value.Object); ok {
		return t.Export(v)
	}
	return v
}

// Export returns v as plain data for a serializer. Only the containers that hold a
// view, a generator or markup are copied.
func (t *Thread) Export(v Value) Value {
	exported, _ := t.export(v, 0)
	return exported
}

func (t *Thread) export(v Value, depth int) (exported Value, changed bool) {
	if t.Step(1); depth > value.MaxDepth {
		Check(value.ErrTooDeep)
	}
	switch v := v.(type) {
	case Markup:
		return string(v), true
	case Range, *View, *Record, *Generator:
		items, _ := t.exportItems(t.Items(v), depth)
		return value.ListFrom(items), true
	case *value.List:
		if items, changed := t.exportItems(v.Items, depth); changed {
			return value.ListOf(items...), true
		}
	case value.Tuple:
		items, changed := t.exportItems(v, depth)
		return value.Tuple(items), changed
	case *value.Dict:
		return t.exportDict(v, depth)
	}
	return v, false
}

func (t *Thread) exportItems(items []Value, depth int) (exported []Value, changed bool) {
	exported = items
	for i, item := range items {
		if plain, differs := t.export(item, depth+1); differs {
			if !changed {
				exported, changed = append([]Value(nil), items...), true
			}
			exported[i] = plain
		}
	}
	return exported, changed
}

func (t *Thread) exportDict(d *value.Dict, depth int) (*value.Dict, bool) {
	exported := d
	for key, item := range d.All() {
		if plain, differs := t.export(item, depth+1); differs {
			if exported == d {
				exported = d.Copy()
			}
			exported.Put(key, plain)
		}
	}
	return exported, exported != d
}
