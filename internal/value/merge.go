package value

import "slices"

// MergeInto merges from into d, recursing where both hold a dict. With mergeLists, a list gains the
// items that it lacks instead of being replaced. Afterwards d shares values with from.
func MergeInto(d, from *Dict, mergeLists bool) { mergeInto(d, from, mergeLists, 0) }

func mergeInto(d, from *Dict, mergeLists bool, depth int) {
	for key, incoming := range from.All() {
		existing, _ := d.Lookup(key)
		switch existing := existing.(type) {
		case *Dict:
			if incoming, ok := incoming.(*Dict); ok && depth < MaxDepth {
				if existing != incoming {
					mergeInto(existing, incoming, mergeLists, depth+1)
				}
				continue
			}
		case *List:
			if incoming, ok := incoming.(*List); ok && mergeLists {
				d.Put(key, extended(existing, incoming))
				continue
			}
		}
		d.Put(key, incoming)
	}
}

func extended(list, more *List) *List {
	hashed := &Set{}
	for _, item := range list.Items {
		if Hashable(item) {
			hashed.Add(item)
		}
	}
	merged := ListOf(cloner{}.items(list.Items, 0)...)
	for _, item := range more.Items {
		if Hashable(item) && hashed.Has(item) {
			continue
		}
		if Hashable(item) || !slices.ContainsFunc(list.Items, func(old Value) bool { return Equal(old, item) }) {
			merged.Append(item)
		}
	}
	return merged
}
