package compile

import (
	"cmp"
	"slices"
	"strings"

	"natron/internal/value"
	"natron/renderer"
)

// Chunk is one call of a state function.
type Chunk struct {
	Module, Function string
	ID, Name         string
	SLS, Env         string
	// Low is the chunk in Salt's form, with every argument. Chunks share values, which must not be changed.
	Low *value.Dict

	// Index and Requisites are set in a Graph.
	Index      int
	Requisites []Requisite

	state    *declaredState
	order    float64
	ordinal  int  // its place in names, from 1
	repeated bool // an earlier item of names has the same name
}

// Tag returns the key of the chunk's result.
func (c *Chunk) Tag() string { return c.Module + "_|-" + c.ID + "_|-" + c.Name + "_|-" + c.Function }

// FullName returns the name of the chunk's function, such as file.managed.
func (c *Chunk) FullName() string { return c.Module + "." + c.Function }

// Position returns the line of an argument, or of an item in it, or for "" that of the state.
func (c *Chunk) Position(key string, within ...value.Value) renderer.Position {
	if arg := c.state.find(key); arg != nil {
		return arg.position(within...)
	}
	return c.state.site.position()
}

// Inherited reports whether an argument came through use or use_in.
func (c *Chunk) Inherited(key string) bool {
	arg := c.state.find(key)
	return arg != nil && arg.used
}

// Lows returns the Low of each chunk.
func Lows(chunks []*Chunk) []*value.Dict {
	lows := make([]*value.Dict, len(chunks))
	for i, chunk := range chunks {
		lows[i] = chunk.Low
	}
	return lows
}

func (c *Compiler) chunks() []*Chunk {
	chunks := make([]*Chunk, 0, len(c.declarations))
	for _, d := range c.declarations {
		for _, s := range d.states {
			if len(s.functions) > 0 {
				chunks = c.appendChunks(chunks, s)
			}
		}
	}
	orderChunks(chunks)
	return chunks
}

func (c *Compiler) appendChunks(chunks []*Chunk, s *declaredState) []*Chunk {
	low, names := s.low()
	if len(names) == 0 {
		return append(chunks, s.chunk(low))
	}
	seen, ordinal := map[string][]value.Value{}, 0
	for _, entry := range names {
		chunk := s.chunk(c.named(s, low, entry))
		earlier := seen[chunk.Name]
		if slices.ContainsFunc(earlier, func(other value.Value) bool { return value.Equal(other, entry) }) {
			continue
		}
		ordinal++
		seen[chunk.Name], chunk.ordinal, chunk.repeated = append(earlier, entry), ordinal, len(earlier) > 0
		chunks = append(chunks, chunk)
	}
	return chunks
}

func (s *declaredState) low() (low *value.Dict, names []value.Value) {
	low = value.NewDict(len(s.args) + 6)
	id := value.Value(s.owner.id)
	low.Put("state", s.module)
	low.Put("name", id)
	low.Put("__sls__", s.owner.sls)
	low.Put("__env__", s.owner.env)
	low.Put("__id__", id)
	for _, arg := range s.args {
		switch _, isText := arg.value.(string); {
		case arg.key == "names":
			items, _ := value.Items(arg.value)
			names = append(names, items...)
		case arg.key == "state":
		case arg.key == "name" && !isText:
			low.Put("name", id)
		default:
			low.Set(arg.key, arg.value)
		}
	}
	return low, names
}

// named returns the chunk for one item of names: a name, or a name with arguments of its own.
func (c *Compiler) named(s *declaredState, shared *value.Dict, entry value.Value) *value.Dict {
	low := shared.Copy()
	detailed, ok := entry.(*value.Dict)
	if !ok {
		low.Put("name", entry)
	}
	for name, overrides := range detailed.All() {
		low.Put("name", name)
		for _, item := range value.Listed(overrides) {
			override, ok := item.(*value.Dict)
			if low.Update(override); !ok {
				c.fail(s.find("names").position(), "The arguments of '%s' in 'names' of state '%s' in SLS '%s' are not a list of dictionaries", value.Str(name), s.owner.id, s.owner.sls)
			}
		}
		break
	}
	return low
}

func (s *declaredState) chunk(low *value.Dict) *Chunk {
	low.Put("fun", s.functions[0])
	return &Chunk{
		Module: s.module, Function: s.functions[0], ID: s.owner.id, Name: value.Str(low.Get("name")),
		SLS: s.owner.sls, Env: s.owner.env, Low: low, state: s,
	}
}

// afterAll puts "last" and negative orders past every other.
const afterAll = 1_000_000

func orderChunks(chunks []*Chunk) {
	ceiling := 1
	for _, chunk := range chunks {
		if order, ok := chunk.Low.Get("order").(int); ok && order >= ceiling {
			ceiling = order + 100
		}
	}
	for _, chunk := range chunks {
		chunk.settleOrder(ceiling)
	}
	slices.SortStableFunc(chunks, func(a, b *Chunk) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
}

func (c *Chunk) settleOrder(ceiling int) {
	written := c.Low.Get("order")
	order, isNumber := value.Float(written)
	switch word, _ := written.(string); {
	case word == "last":
		order = float64(ceiling + afterAll)
	case word != "first" && !isNumber:
		order = float64(ceiling)
	}
	if c.order = order + float64(c.ordinal)/10000; c.order < 0 {
		c.order += float64(ceiling + afterAll)
	}
	switch _, isFloat := written.(float64); {
	case isFloat || c.ordinal > 0:
		c.Low.Put("order", c.order)
	case !isNumber || c.order != order:
		c.Low.Put("order", int(c.order))
	}
}
