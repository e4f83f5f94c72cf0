package value

// Clone returns a deep copy. Like Python's deepcopy, it keeps aliases and cycles within v.
func Clone(v Value) Value {
	switch v.(type) {
	case *Dict, *List, Tuple, *Set:
		return cloner{}.clone(v, 0)
	}
	return v
}

// Clone returns a deep copy; that of a nil dict is an empty one.
func (d *Dict) Clone() *Dict { return cloner{}.dict(d, 0) }

// cloner maps each container that was copied to its copy.
type cloner map[Value]Value

func (c cloner) clone(v Value, depth int) Value {
	// Data this deep can be neither sent nor stored, and following it could exhaust the stack.
	if depth++; depth > 2*MaxDepth {
		return v
	}
	switch v := v.(type) {
	case *Dict:
		return c.dict(v, depth)
	case *List:
		if done, ok := c[v]; ok {
			return done
		}
		list := &List{}
		c[v] = list
		list.Items = c.items(v.Items, depth)
		return list
	case Tuple:
		return Tuple(c.items(v, depth))
	case *Set:
		return SetOf(v.Items()...)
	case *lazy:
		holder := &Dict{}
		holder.SetLazy("", func() Value { return Clone(v.get()) })
		return holder.entries[0].value
	}
	return v
}

func (c cloner) dict(d *Dict, depth int) *Dict {
	if done, ok := c[d].(*Dict); ok {
		return done
	}
	copied := d.Copy()
	c[d] = copied
	for i := range copied.entries {
		copied.entries[i].value = c.clone(copied.entries[i].value, depth)
	}
	return copied
}

func (c cloner) items(items []Value, depth int) []Value {
	copied := make([]Value, len(items))
	for i, item := range items {
		copied[i] = c.clone(item, depth)
	}
	return copied
}
