package python

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"natron/internal/value"
)

// Attribute is a name after a dot, with the methods of that name already found.
type Attribute struct {
	name                                  string
	text, list, tuple, dict, set, numeric *Func
}

type methodTables struct{ text, list, tuple, dict, set, numeric Table }

// The tables are built on first use. Since str.format looks methods up, this cannot be an initializer.
var (
	buildMethods sync.Once
	methods      methodTables
)

func newMethodTables() methodTables {
	return methodTables{
		text:    NewTable(textMethods(), textPredicates()),
		list:    NewTable(sequenceMethods(), listMethods()),
		tuple:   NewTable(sequenceMethods()),
		dict:    NewTable(dictMethods()),
		set:     NewTable(setMethods()),
		numeric: NewTable(numberMethods()),
	}
}

// NewAttribute prepares the look-up of a name.
func NewAttribute(name string) *Attribute {
	buildMethods.Do(func() { methods = newMethodTables() })
	m := &methods
	return &Attribute{name, m.text[name], m.list[name], m.tuple[name], m.dict[name], m.set[name], m.numeric[name]}
}

// Method returns the object's method of this name, or nil.
func (a *Attribute) Method(object Value) *Func {
	switch object.(type) {
	case *value.Dict:
		return a.dict
	case string, Markup, value.Bytes:
		return a.text
	case *value.List:
		return a.list
	case value.Tuple:
		return a.tuple
	case *value.Set:
		return a.set
	case int, float64:
		return a.numeric
	}
	return nil
}

// Of is object.name: a method or an attribute, or else an item.
func (a *Attribute) Of(t *Thread, object Value) Value {
	if d, ok := object.(*value.Dict); ok && a.dict == nil {
		if found, ok := d.Find(a.name); ok {
			return found
		}
	}
	return a.Only(t, object)
}

// Only is Of without the items of a dict.
func (a *Attribute) Only(t *Thread, object Value) Value {
	if method := a.Method(object); method != nil {
		return method.Bind(object)
	}
	if owner, ok := object.(HasAttrs); ok {
		if found, ok := owner.Attr(a.name); ok {
			return found
		}
	}
	RefuseUndefined(object)
	return t.missingFrom(object, a.name)
}

// Item is object[key]: an item, or else a method or an attribute.
func (t *Thread) Item(object, key Value) Value {
	key = Plain(key)
	switch object := object.(type) {
	case *value.Dict:
		if RefuseStrict(key); value.Hashable(key) {
			if found, ok := object.Lookup(key); ok {
				return found
			}
		}
	case HasAttrs:
		if name, ok := key.(string); ok {
			return (&Attribute{name: name}).Only(t, object)
		}
	}
	switch key := key.(type) {
	case string:
		return NewAttribute(key).Only(t, object)
	case int, bool:
		if found, ok := itemAt(Plain(object), Index(key)); ok {
			return found
		}
	}
	RefuseUndefined(object)
	return t.missingFrom(object, key)
}

// indexable returns the items of a sequence that has positions, other than text.
func indexable(object Value) ([]Value, bool) {
	switch object.(type) {
	case *value.List, value.Tuple, value.Bytes, Range, *Record:
		return members(object), true
	}
	return nil, false
}

// IsSequence reports whether v has a length and items.
func IsSequence(v Value) bool {
	switch v := v.(type) {
	case string, Markup, *value.Dict:
		return true
	case *Undefined:
		return v.Lenient
	}
	_, ok := indexable(v)
	return ok
}

func itemAt(object Value, index int) (Value, bool) {
	text, isText := object.(string)
	items, _ := indexable(object)
	size := len(items)
	if isText {
		size = utf8.RuneCountInString(text)
	}
	if index < 0 {
		index += size
	}
	if index < 0 || index >= size {
		return nil, false
	}
	if isText {
		return substring(text, size, index, index+1), true
	}
	return items[index], true
}

// substring cuts text, which has size characters, between two of them.
func substring(text string, size, start, stop int) string {
	if size == len(text) {
		return text[start:stop]
	}
	text = text[byteOffset(text, start):]
	return text[:byteOffset(text, stop-start)]
}

func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

// bounds resolves the ends of a slice, each of which may be None.
func bounds(size int, start, stop Value, step int) (from, to int) {
	lowest, highest := 0, size
	from, to = lowest, highest
	if step < 0 {
		lowest, highest = -1, size-1
		from, to = highest, lowest
	}
	resolve := func(bound Value, fallback int) int {
		if bound == nil {
			return fallback
		}
		index := Index(bound)
		if index < 0 {
			index += size
		}
		return min(max(index, lowest), highest)
	}
	return resolve(start, from), resolve(stop, to)
}

// Slice is object[start:stop:step].
func Slice(object, start, stop, stride Value) Value {
	step := 1
	if stride != nil {
		if step = Index(stride); step == 0 {
			panic(Errorf("slice step cannot be zero"))
		}
	}
	switch object := Plain(object).(type) {
	case string:
		if step != 1 {
			return strings.Join(value.Strings(value.Tuple(pick(characters(object), start, stop, step))), "")
		}
		size := utf8.RuneCountInString(object)
		from, to := bounds(size, start, stop, 1)
		return substring(object, size, from, max(from, to))
	case value.Bytes:
		var picked []byte
		for _, item := range pick(members(object), start, stop, step) {
			picked = append(picked, byte(Index(item)))
		}
		return value.Bytes(picked)
	case value.Tuple:
		return value.Tuple(pick(object, start, stop, step))
	}
	items, ok := indexable(object)
	if !ok {
		RefuseUndefined(object)
		panic(Errorf("'%s' object cannot be sliced", value.TypeName(object)))
	}
	return value.ListOf(pick(items, start, stop, step)...)
}

func pick(items []Value, start, stop Value, step int) (picked []Value) {
	from, to := bounds(len(items), start, stop, step)
	if step == 1 {
		return slices.Clone(items[from:max(from, to)])
	}
	step = min(step, len(items)+1)
	for i := from; (step > 0 && i < to) || (step < 0 && i > to); i += step {
		picked = append(picked, items[i])
	}
	return picked
}

// Key returns v as a dict's key or a set's member, or refuses it.
func Key(v Value) Value {
	if _, ok := v.(string); ok {
		return v
	}
	if RefuseStrict(v); !value.Hashable(v) {
		panic(Errorf("unhashable type: '%s'", value.TypeName(v)))
	}
	return Plain(v)
}

// Contains is "item in container".
func (t *Thread) Contains(container, item Value) bool {
	switch container := Plain(container).(type) {
	case *value.Dict:
		_, ok := container.Lookup(Key(item))
		return ok
	case *value.Set:
		return container.Has(Key(item))
	case string:
		part, ok := Plain(item).(string)
		if !ok {
			RefuseUndefined(item)
			panic(Errorf("'in <string>' requires string as left operand, not %s", value.TypeName(item)))
		}
		return strings.Contains(container, part)
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return strings.Contains(string(container), string(part))
		}
	case *View:
		if container.Kind == Keys && value.Hashable(item) {
			return t.Contains(container.dict, item)
		}
	case Container:
		return container.Contains(item)
	}
	return indexOf(t.Items(container), item) >= 0
}

func indexOf(items []Value, item Value) int {
	return slices.IndexFunc(items, func(candidate Value) bool { return Equal(candidate, item) })
}
