package yaml

import (
	"fmt"
	"slices"

	syntax "go.yaml.in/yaml/v4"

	"natron/internal/value"
)

// MaxDepth bounds the nesting of a document, with its aliases expanded.
const MaxDepth = 200

// MaxAliased bounds what aliases add to a document, counted in values and in 64 bytes of text.
const MaxAliased = 2_000_000

// builder turns a tree into values. As in Python, an alias is the very same value as its anchor.
type builder struct {
	anchored map[*syntax.Node]anchor
	size     int
	aliased  int
	depth    int
	deepest  int
}

type anchor struct {
	value        value.Value
	size, height int
}

func build(root *syntax.Node) (value.Value, error) {
	return (&builder{anchored: map[*syntax.Node]anchor{}}).node(root)
}

func failAt(node *syntax.Node, format string, a ...any) error {
	return &Error{Line: node.Line, Message: fmt.Sprintf(format, a...)}
}

func (b *builder) node(node *syntax.Node) (value.Value, error) {
	if node.Kind == syntax.AliasNode {
		return b.alias(node)
	}
	if node.Anchor == "" {
		return b.content(node)
	}
	size, deepest := b.size, b.deepest
	b.deepest = b.depth
	v, err := b.content(node)
	b.anchored[node] = anchor{value: v, size: b.size - size, height: b.deepest - b.depth}
	b.deepest = max(b.deepest, deepest)
	return v, err
}

func (b *builder) alias(node *syntax.Node) (value.Value, error) {
	target, done := b.anchored[node.Alias]
	if !done {
		return nil, failAt(node, "the alias '%s' is inside its own anchor", node.Value)
	}
	b.size += target.size
	if b.aliased += target.size; b.aliased > MaxAliased {
		return nil, failAt(node, "aliases expand to more than %d values", MaxAliased)
	}
	return target.value, b.reach(node, b.depth+target.height)
}

func (b *builder) reach(node *syntax.Node, depth int) error {
	if b.deepest = max(b.deepest, depth); depth > MaxDepth {
		return failAt(node, "data is nested more than %d levels deep", MaxDepth)
	}
	return nil
}

func (b *builder) content(node *syntax.Node) (value.Value, error) {
	b.size += 1 + len(node.Value)/64
	if node.Kind == syntax.ScalarNode {
		return scalar(node)
	}
	b.depth++
	defer func() { b.depth-- }()
	if err := b.reach(node, b.depth); err != nil {
		return nil, err
	}
	if node.Kind == syntax.SequenceNode {
		return b.sequence(node)
	}
	d, err := b.mapping(node)
	switch tag := explicitTag(node); {
	case err != nil:
		return nil, err
	case tag == "!!set":
		return value.SetOf(d.Keys()...), nil
	case tag == "", tag == "!!map", tag == "!!omap":
		return d, nil
	}
	return nil, unknownTag(node)
}

func (b *builder) sequence(node *syntax.Node) (value.Value, error) {
	items := make([]value.Value, len(node.Content))
	for i, item := range node.Content {
		var err error
		if items[i], err = b.node(item); err != nil {
			return nil, err
		}
	}
	switch explicitTag(node) {
	case "", "!!seq":
		return value.ListOf(items...), nil
	case "!!omap", "!!pairs":
		return pairs(node, items)
	}
	return nil, unknownTag(node)
}

func pairs(node *syntax.Node, items []value.Value) (value.Value, error) {
	for i, item := range items {
		d, _ := item.(*value.Dict)
		if d.Len() != 1 {
			return nil, failAt(node.Content[i], "expected a mapping of one item")
		}
		for key, v := range d.All() {
			items[i] = value.Tuple{key, v}
		}
	}
	return value.ListOf(items...), nil
}

func (b *builder) mapping(node *syntax.Node) (*value.Dict, error) {
	own := value.NewDict(len(node.Content) / 2)
	var merged []*value.Dict
	for i := 0; i < len(node.Content); i += 2 {
		var err error
		if key, item := node.Content[i], node.Content[i+1]; isMergeKey(key) {
			merged, err = b.appendMerged(merged, item)
		} else {
			err = b.put(own, key, item)
		}
		if err != nil {
			return nil, err
		}
	}
	if merged == nil {
		return own, nil
	}
	return mergeUnder(own, merged), nil
}

func (b *builder) put(d *value.Dict, keyNode, item *syntax.Node) error {
	key, err := b.node(keyNode)
	if err != nil {
		return err
	}
	if !value.Hashable(key) {
		return failAt(keyNode, "a %s cannot be a key; is there a double curly brace that was not rendered?", value.TypeName(key))
	}
	if _, taken := d.Lookup(key); taken {
		return failAt(keyNode, "found conflicting ID '%s'", value.Str(key))
	}
	v, err := b.node(item)
	d.Put(key, v)
	return err
}

// appendMerged adds the mappings of one merge key, weakest first.
func (b *builder) appendMerged(merged []*value.Dict, node *syntax.Node) ([]*value.Dict, error) {
	v, err := b.node(node)
	if err != nil {
		return nil, err
	}
	sources, ok := value.Items(v)
	if !ok {
		sources = []value.Value{v}
	}
	for _, source := range slices.Backward(sources) {
		d, ok := source.(*value.Dict)
		if !ok {
			return nil, failAt(node, "expected a mapping or list of mappings for merging, but found a %s", value.TypeName(source))
		}
		merged = append(merged, d)
	}
	return merged, nil
}

// mergeUnder puts merged keys first, as Salt does.
func mergeUnder(own *value.Dict, merged []*value.Dict) *value.Dict {
	all := &value.Dict{}
	for _, source := range merged {
		for key, v := range source.All() {
			if _, overridden := own.Lookup(key); !overridden {
				all.Put(key, v)
			}
		}
	}
	all.Update(own)
	return all
}

func isMergeKey(node *syntax.Node) bool {
	return node.Kind == syntax.ScalarNode && node.Value == "<<" && node.Style == 0
}

func mergeSources(node *syntax.Node) []*syntax.Node {
	if node = aliased(node); node.Kind == syntax.SequenceNode {
		return node.Content
	}
	return []*syntax.Node{node}
}

func aliased(node *syntax.Node) *syntax.Node {
	if node.Kind == syntax.AliasNode {
		return node.Alias
	}
	return node
}

func explicitTag(node *syntax.Node) string {
	if node.Style&syntax.TaggedStyle == 0 || node.Tag == "!" {
		return ""
	}
	return node.Tag
}

func unknownTag(node *syntax.Node) error {
	return failAt(node, "could not determine a constructor for the tag '%s'", node.Tag)
}
