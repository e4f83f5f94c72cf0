package compile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/value"
	"natron/state/sls"
)

// Kind is a kind of requisite. A state's requisites are brought in in this order.
type Kind int

// Prerequired is the reverse of Prereq. Listen and ListenIn order nothing.
const (
	Require Kind = iota
	RequireAny
	Watch
	WatchAny
	Prereq
	OnFail
	OnFailAny
	OnFailAll
	OnChanges
	OnChangesAny
	Prerequired
	Listen
	ListenIn
	// Kinds is the number of kinds.
	Kinds
)

var kindNames = [Kinds]string{
	"require", "require_any", "watch", "watch_any", "prereq", "onfail", "onfail_any", "onfail_all",
	"onchanges", "onchanges_any", "prerequired", "listen", "listen_in",
}

func (k Kind) String() string { return kindNames[k] }

// kindOf returns the kind of a key that a state may declare.
func kindOf(key string) (Kind, bool) {
	kind := Kind(slices.Index(kindNames[:], key))
	return kind, kind >= 0 && kind != Prerequired
}

// Requisite is one item of a requisite list, with the chunks that it names.
type Requisite struct {
	Kind Kind
	Item int // its place in the list
	*Group
}

// Group is the chunks that a reference names. Equal references share one, so that many states
// requiring a large SLS cost no more than one does.
type Group struct {
	Reference
	Index  int
	Found  bool // false if nothing matches; an SLS without states is found, and has no chunks
	Chunks []*Chunk
}

// Reference is a requisite's target: a module, "id" or "sls", and an ID, a name or a glob.
type Reference struct{ Module, Target string }

func (r Reference) String() string { return r.Module + ": " + r.Target }

// Graph is the chunks of a run, in order, with their requisites resolved.
type Graph struct {
	Chunks []*Chunk
	Groups int // the number of groups

	groups    map[Reference]*Group
	labels    index // by ID and name
	files     index // by SLS
	stateless map[string][]string
}

func newGraph(chunks []*Chunk, stateless map[string][]string, disabled []string) *Graph {
	g := &Graph{
		Chunks:    slices.DeleteFunc(chunks, func(chunk *Chunk) bool { return chunk.repeated }),
		groups:    make(map[Reference]*Group, len(chunks)),
		stateless: stateless,
	}
	for i, chunk := range g.Chunks {
		chunk.Index = i
	}
	for _, chunk := range g.Chunks {
		g.resolve(chunk, disabled)
	}
	for _, chunk := range g.Chunks {
		g.reversePrereqs(chunk)
	}
	for _, chunk := range g.Chunks {
		chunk.sortRequisites()
	}
	return g
}

// sortRequisites orders by kind, and the reversed prereqs as the chunk's own list has them.
func (c *Chunk) sortRequisites() {
	if listed := value.Listed(c.Low.Get("prerequired")); len(listed) > 1 {
		places := map[string]int{}
		for i, item := range slices.Backward(listed) {
			_, name, _ := splitRequisite(item)
			places[value.Str(name)] = i
		}
		for i, requisite := range c.Requisites {
			if requisite.Kind == Prerequired {
				c.Requisites[i].Item = max(places[requisite.Chunks[0].ID], places[requisite.Chunks[0].Name])
			}
		}
	}
	slices.SortStableFunc(c.Requisites, func(a, b Requisite) int { return cmp.Or(int(a.Kind-b.Kind), a.Item-b.Item) })
}

func (g *Graph) resolve(chunk *Chunk, disabled []string) {
	for key, v := range chunk.Low.Named() {
		kind, ok := kindOf(key)
		if !ok || slices.Contains(disabled, key) {
			continue
		}
		items := value.Listed(v)
		chunk.Requisites = slices.Grow(chunk.Requisites, len(items))
		for i, item := range items {
			if module, target, _ := splitRequisite(item); target != nil {
				module, _, _ = strings.Cut(module, ".")
				chunk.Requisites = append(chunk.Requisites, Requisite{kind, i, g.group(Reference{module, value.Str(target)})})
			}
		}
	}
}

func (g *Graph) reversePrereqs(chunk *Chunk) {
	var self *Group
	for _, requisite := range chunk.Requisites {
		if requisite.Kind != Prereq {
			continue
		}
		if self == nil {
			self = g.newGroup(Reference{chunk.Module, chunk.ID}, []*Chunk{chunk})
		}
		for _, target := range requisite.Chunks {
			target.Requisites = append(target.Requisites, Requisite{Kind: Prerequired, Group: self})
		}
	}
}

func (g *Graph) newGroup(reference Reference, chunks []*Chunk) *Group {
	g.Groups++
	return &Group{Reference: reference, Index: g.Groups - 1, Found: len(chunks) > 0, Chunks: chunks}
}

func (g *Graph) group(reference Reference) *Group {
	if known := g.groups[reference]; known != nil {
		return known
	}
	var group *Group
	if reference.Module == "sls" {
		group = g.slsGroup(reference)
	} else {
		group = g.newGroup(reference, g.labelled(reference))
	}
	g.groups[reference] = group
	return group
}

func (g *Graph) labelled(reference Reference) []*Chunk {
	if g.labels.chunks == nil {
		g.labels.chunks = make(map[string][]*Chunk, len(g.Chunks))
		for _, chunk := range g.Chunks {
			if g.labels.add(chunk.ID, chunk); chunk.Name != chunk.ID {
				g.labels.add(chunk.Name, chunk)
			}
		}
	}
	found := g.labels.matching(reference.Target)
	otherModule := func(chunk *Chunk) bool { return chunk.Module != reference.Module }
	if reference.Module == anyModule || !slices.ContainsFunc(found, otherModule) {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), otherModule)
}

// slsGroup takes an SLS that declares nothing to stand for those that it includes.
func (g *Graph) slsGroup(reference Reference) *Group {
	if g.files.chunks == nil {
		g.files.chunks = map[string][]*Chunk{}
		for _, chunk := range g.Chunks {
			g.files.add(sls.Parse(chunk.SLS).Key(), chunk)
		}
	}
	key := sls.Parse(reference.Target).Key()
	group := g.newGroup(reference, g.files.matching(key))
	if _, stateless := g.stateless[key]; stateless && !group.Found {
		group.Found, group.Chunks = true, inOrder(g.included(key, map[string]bool{}))
	}
	return group
}

func (g *Graph) included(key string, seen map[string]bool) []*Chunk {
	if seen[key] {
		return nil
	}
	seen[key] = true
	chunks := slices.Clone(g.files.chunks[key])
	for _, other := range g.stateless[key] {
		chunks = append(chunks, g.included(other, seen)...)
	}
	return chunks
}

// index finds chunks by a key or a glob of keys.
type index struct {
	chunks map[string][]*Chunk
	sorted []string
}

func (x *index) add(key string, chunk *Chunk) { x.chunks[key] = append(x.chunks[key], chunk) }

// matching tries a glob only on the keys that start as it does.
func (x *index) matching(pattern string) []*Chunk {
	if !glob.IsPattern(pattern) {
		return x.chunks[pattern]
	}
	if x.sorted == nil {
		x.sorted = slices.Sorted(maps.Keys(x.chunks))
	}
	found := slices.Clone(x.chunks[pattern])
	prefix := pattern[:strings.IndexAny(pattern, "*?[")]
	for i, _ := slices.BinarySearch(x.sorted, prefix); i < len(x.sorted) && strings.HasPrefix(x.sorted[i], prefix); i++ {
		if glob.Match(pattern, x.sorted[i]) {
			found = append(found, x.chunks[x.sorted[i]]...)
		}
	}
	return inOrder(found)
}

func inOrder(chunks []*Chunk) []*Chunk {
	slices.SortFunc(chunks, func(a, b *Chunk) int { return a.Index - b.Index })
	return slices.Compact(chunks)
}
