package transport

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAJobWithAnUnknownOptionIsRefusedByItsID(t *testing.T) {
	order, err := ParseJob(Marshal(map[string]any{"JID": "20250101000000000000", "Steps": []Step{{Function: "state.apply"}}, "DryRun": true}))
	if err == nil || order.JID != "20250101000000000000" || order.Steps != nil {
		t.Errorf("got %+v, %v", order, err)
	}
}

func TestAnyIDIsOnePartOfASubject(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.StringN(1, -1, -1).Draw(t, "id")
		if back, ok := IDOf(Token(id)); !ok || back != id || strings.ContainsAny(Token(id), ".*> \t\r\n") {
			t.Fatalf("the token is %q", Token(id))
		}
	})
}
