// Package lookup picks an entry of a table by a grain or a pillar value, as filter_by does.
package lookup

import (
	"fmt"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/value"
)

// Options are the arguments of filter_by that follow the table and the key.
type Options struct {
	Merge   value.Value   `arg:"merge" doc:"A dict to merge into the result."`
	Default args.Optional `arg:"default" doc:"The entry to use if none matches; 'default' unless given."`
	Base    value.Value   `arg:"base" doc:"An entry that the result is merged over."`
}

// FilterBy returns the entry of table whose key is a glob for what data holds under key. As in
// Salt, merging changes the table's entry.
func FilterBy(table, data *value.Dict, key string, o Options) (value.Value, error) {
	chosen := choose(table, data, key)
	if chosen == nil {
		chosen, _ = table.Lookup(o.Default.Or("default"))
	}
	var err error
	if base, ok := table.Lookup(o.Base); ok && value.Truth(o.Base) {
		if chosen, err = over(base, chosen); err != nil {
			return nil, err
		}
	}
	if !value.Truth(o.Merge) {
		return chosen, nil
	}
	overrides, ok := o.Merge.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("filter_by merge argument must be a dictionary, not a %s", value.TypeName(o.Merge))
	} else if chosen == nil {
		return overrides, nil
	}
	return mergeInto(chosen, overrides.Clone())
}

func choose(table, data *value.Dict, key string) value.Value {
	found, ok := value.Traverse(data, key, ":")
	if !ok {
		return nil
	}
	candidates := []value.Value{found}
	if list, isList := found.(*value.List); isList {
		candidates = list.Items
	}
	for _, candidate := range candidates {
		if entry := firstMatch(table, value.Str(candidate)); entry != nil {
			return entry
		}
	}
	return nil
}

func firstMatch(table *value.Dict, text string) value.Value {
	for pattern, entry := range table.Named() {
		if glob.Match(pattern, text) {
			return entry
		}
	}
	return nil
}

func over(base, chosen value.Value) (value.Value, error) {
	if chosen == nil {
		return base, nil
	} else if _, isDict := base.(*value.Dict); !isDict {
		return chosen, nil
	}
	return mergeInto(value.Clone(base), chosen)
}

func mergeInto(into, from value.Value) (value.Value, error) {
	target, ok := into.(*value.Dict)
	source, alsoOK := from.(*value.Dict)
	if !ok || !alsoOK {
		return nil, fmt.Errorf("filter_by cannot merge a %s into a %s; both must be dictionaries", value.TypeName(from), value.TypeName(into))
	}
	value.MergeInto(target, source, false)
	return target, nil
}
