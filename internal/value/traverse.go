package value

import (
	"strconv"
	"strings"
)

// Traverse follows a path such as "a:b:0" through dicts and lists, as pillar.get does.
func Traverse(v Value, path, delimiter string) (Value, bool) {
	for part := range strings.SplitSeq(path, delimiter) {
		var ok bool
		if v, ok = Step(v, part); !ok {
			return nil, false
		}
	}
	return v, true
}

// Step follows one part of a path. In a list, a part names a key of an embedded dict or an index.
func Step(v Value, part string) (Value, bool) {
	if d, ok := v.(*Dict); ok {
		return stepIntoDict(d, part)
	}
	items, _ := Items(v)
	for _, item := range items {
		if d, ok := item.(*Dict); ok {
			if found, ok := stepIntoDict(d, part); ok {
				return found, true
			}
		}
	}
	index, err := strconv.Atoi(part)
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

// stepIntoDict also finds a key that YAML read as a number or a boolean.
func stepIntoDict(d *Dict, part string) (Value, bool) {
	if found, ok := d.Find(part); ok || d == nil || d.byOther == nil {
		return found, ok
	}
	switch strings.ToLower(part) {
	case "true", "yes", "on":
		return d.Lookup(true)
	case "false", "no", "off":
		return d.Lookup(false)
	}
	if whole, err := strconv.Atoi(part); err == nil {
		return d.Lookup(whole)
	}
	if number, err := strconv.ParseFloat(part, 64); err == nil {
		return d.Lookup(number)
	}
	return nil, false
}
