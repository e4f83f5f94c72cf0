package jobs

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"natron/transport"
)

// An upload may be cut short and start again, and other minions' parts come between.
func TestJoinerGivesEachMinionItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, waiting := map[string]string{}, map[string][]Result{}
		for _, id := range []string{"a", "b", "c"} {
			parts := rapid.SliceOfN(rapid.StringN(1, 3, -1), 0, 4).Draw(t, "parts")
			for _, sent := range []int{rapid.IntRange(0, len(parts)).Draw(t, "cut"), len(parts)} {
				for i, part := range parts[:sent] {
					waiting[id] = append(waiting[id], Result{Minion: id, Part: []byte(part), Parts: i})
				}
			}
			waiting[id] = append(waiting[id], Result{Minion: id, Parts: len(parts), Outcome: transport.Outcome{Value: []byte("end")}})
			want[id] = strings.Join(parts, "") + "end"
		}
		got, joiner := map[string]string{}, Joiner{}
		for len(waiting) > 0 {
			id := rapid.SampledFrom(slices.Sorted(maps.Keys(waiting))).Draw(t, "next")
			for _, result := range joiner.Join(waiting[id][:1]) {
				got[result.Minion] += string(result.Outcome.Value)
			}
			if waiting[id] = waiting[id][1:]; len(waiting[id]) == 0 {
				delete(waiting, id)
			}
		}
		if !maps.Equal(got, want) || len(joiner) > 0 {
			t.Fatalf("got %q, want %q, and %d are left", got, want, len(joiner))
		}
	})
}
