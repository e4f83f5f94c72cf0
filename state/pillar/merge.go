package pillar

import (
	"natron/internal/config"
	"natron/internal/value"
)

// merger merges by pillar_source_merging_strategy. It changes only dicts that it made itself, so
// that a file's data stays as it was written, for YAML aliases, later includes and explanations.
type merger struct {
	shallow, joinLists bool
	made               map[*value.Dict]bool
}

func newMerger(settings *config.Config) merger {
	strategy := settings.Text("pillar_source_merging_strategy")
	return merger{
		shallow:   strategy == "overwrite" || strategy == "aggregate",
		joinLists: settings.Bool("pillar_merge_lists") && strategy != "none",
		made:      map[*value.Dict]bool{},
	}
}

// merge returns over laid on under. Neither may be used again if an earlier merge returned it.
func (m merger) merge(under, over *value.Dict) *value.Dict { return m.mergeAt(under, over, 0) }

func (m merger) mergeAt(under, over *value.Dict, depth int) *value.Dict {
	if !m.made[under] {
		under = under.Copy()
		m.made[under] = true
	}
	for key, incoming := range over.All() {
		if existing, ok := under.Lookup(key); ok && !m.shallow && depth < value.MaxDepth {
			incoming = m.combine(existing, incoming, depth+1)
		}
		under.Put(key, incoming)
	}
	return under
}

func (m merger) combine(under, over value.Value, depth int) value.Value {
	switch under := under.(type) {
	case *value.Dict:
		if over, ok := over.(*value.Dict); ok {
			return m.mergeAt(under, over, depth)
		}
	case *value.List:
		if m.joinLists {
			holder := value.DictOf("", under)
			value.MergeInto(holder, value.DictOf("", over), true)
			return holder.Get("")
		}
	}
	return over
}
