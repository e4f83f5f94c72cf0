package yaml

import (
	"testing"

	"natron/internal/value"
)

func TestFlowMappingMayContinueLeftOfItsBlock(t *testing.T) {
	document, err := Parse([]byte("a:\n      b: {c: &x [1, 'no'],\n  d: *x, <<: {e: no}}\nf: !!str 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	const want = "{'a': {'b': {'e': False, 'c': [1, 'no'], 'd': [1, 'no']}}, 'f': '1'}"
	if got := value.Repr(document.Value); got != want || document.Locate("f") != 4 {
		t.Errorf("got %s, with f on line %d", got, document.Locate("f"))
	}
	if _, err := Load([]byte("a:\n      b: {c: 1,\n  d: 2}\nf: [\n")); err == nil || err.Error() != "line 4: did not find expected node content" {
		t.Errorf("a later fault is reported as %v", err)
	}
}
