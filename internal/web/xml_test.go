package web

import (
	"testing"

	"natron/internal/value"
)

func TestXMLHasSaltsShape(t *testing.T) {
	got, err := decodeXML([]byte(`<r xmlns="urn:x"><a>1</a><b k="v"><c>2</c><c>3</c><d><e/></d></b></r>`))
	if want := `[{'a': '1'}, {'c': ['2', {'c': '3'}], 'd': {'e': None}}]`; err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v; want %s", value.Repr(got), err, want)
	}
}
