package transport

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"natron/internal/job"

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

func TestOutcomeDecodesFromItsTwoParts(t *testing.T) {
	for _, size := range []int{1, 24, 70_000} {
		want := Outcome{Status: job.Failed, Code: 2, Outputter: "highstate", Value: bytes.Repeat([]byte{7}, size)}
		whole := append(want.BeforeValue(), want.Value...)
		var got Outcome
		if err := Unmarshal(whole, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%d bytes: got %.100v, %v", size, got, err)
		}
		if Unmarshal(whole[:len(whole)-1], &got) == nil {
			t.Errorf("%d bytes: an outcome that is cut short was taken", size)
		}
	}
}
