package yaml

import (
	"sync"

	syntax "go.yaml.in/yaml/v4"

	"natron/internal/value"
)

// locator finds key paths in a tree. It indexes each mapping once, as a linter asks about every key.
type locator struct {
	root *syntax.Node

	mu   sync.Mutex
	keys map[*syntax.Node]map[string]pair
}

type pair struct{ key, value *syntax.Node }

func (l *locator) line(path []value.Value) int {
	if l.root == nil {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	node, line := l.root, l.root.Line
	for _, step := range path {
		found, ok := l.child(aliased(node), step)
		if !ok {
			break
		}
		node, line = found.value, found.key.Line
	}
	return line
}

func (l *locator) child(node *syntax.Node, step value.Value) (pair, bool) {
	if node.Kind == syntax.SequenceNode {
		i, ok := step.(int)
		if !ok || i < 0 || i >= len(node.Content) {
			return pair{}, false
		}
		return pair{node.Content[i], node.Content[i]}, true
	}
	if l.keys[node] == nil {
		if l.keys == nil {
			l.keys = map[*syntax.Node]map[string]pair{}
		}
		l.keys[node] = map[string]pair{}
		indexKeys(node, l.keys[node])
	}
	found, ok := l.keys[node][value.Str(step)]
	return found, ok
}

// indexKeys adds the keys that index lacks: a mapping's own, then those that it merges.
func indexKeys(node *syntax.Node, index map[string]pair) {
	var merged []*syntax.Node
	for i := 0; node.Kind == syntax.MappingNode && i < len(node.Content); i += 2 {
		key, item := node.Content[i], node.Content[i+1]
		if isMergeKey(key) {
			merged = append(merged, mergeSources(item)...)
			continue
		}
		resolved, _ := scalar(aliased(key))
		if _, taken := index[value.Str(resolved)]; !taken {
			index[value.Str(resolved)] = pair{key, item}
		}
	}
	for _, source := range merged {
		indexKeys(aliased(source), index)
	}
}
