package output

import (
	"fmt"

	"natron/internal/value"
)

// compressed joins the states of one ID that ended alike, for state_compress_ids.
func compressed(states []stateResult) []stateResult {
	var groups [][]stateResult
	index := map[[4]string]int{}
	for _, s := range states {
		key := [4]string{s.module, s.id, s.Text("__sls__"), value.Str(s.result)}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], s)
	}
	joined := make([]stateResult, len(groups))
	for i, group := range groups {
		if joined[i] = group[0]; len(group) > 1 {
			joined[i] = join(group)
		}
	}
	return joined
}

func join(group []stateResult) stateResult {
	s := group[0]
	s.Dict = s.Copy()
	s.name = fmt.Sprintf("state_compressed_%s_%s_%s", s.Text("__sls__"), s.id, value.Str(s.result))
	s.id = fmt.Sprintf("%s (%d)", s.id, len(group))
	changes, microseconds := &value.Dict{}, 0
	for _, member := range group {
		duration, _ := value.Float(member.Get("duration"))
		microseconds += int(duration*1000 + 0.5)
		if value.Truth(member.Get("changes")) {
			changes.Set(member.name, member.Get("changes"))
		}
	}
	if s.Set("duration", float64(microseconds)/1000); changes.Len() > 0 {
		s.Set("changes", value.DictOf("compressed changes", changes))
	}
	return s
}
