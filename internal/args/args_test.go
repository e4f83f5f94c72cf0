package args

import (
	"fmt"
	"testing"

	"natron/internal/value"
)

type sample struct {
	Name   string      `arg:"name,required"`
	Count  int         `arg:"count|n" default:"3"`
	Create bool        `arg:"create" default:"true"`
	Items  []string    `arg:"items"`
	Mode   *int        `arg:"mode,keyword"`
	_      Unsupported `arg:"win_owner,keyword"`
}

func TestDecode(t *testing.T) {
	for want, words := range map[string][]string{
		"a 3 true [] false []":                                       {"a"},
		"7 2 false [x] true [typo]":                                  {"7", "n=2", "create='False'", "items=x", "mode=1", "typo=1", "win_owner=None"},
		"a 3 false [1 b] false []":                                   {"a", "None", "None", "[1, b]"},
		"b 3 true [] false []":                                       {"b", "create=/some/path"},
		"argument 'name' is required":                                {"count=1"},
		"argument 'name' is given twice":                             {"a", "name=b"},
		"argument 'count': expected a whole number, not 1.5":         {"a", "1.5"},
		"argument 'create': expected True or False, not 'Ture'":      {"a", "create=Ture"},
		"argument 'name': expected text, not a list":                 {"[a]"},
		"argument 'win_owner' is not supported by Natron":            {"a", "win_owner=me"},
		"at most 4 positional arguments are taken, but 5 were given": {"a", "1", "1", "1", "1"},
	} {
		var s sample
		unknown, err := SpecOf[sample]()().Decode(ParseWords(words), &s)
		got := fmt.Sprint(s.Name, " ", s.Count, s.Create, s.Items, s.Mode != nil, unknown)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gave %q, not %q", words, got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"mdoe": "mode", "content": "contents", "Mode": "mode", "owner": ""} {
		if got := Nearest(word, []string{"mode", "contents", "user"}); got != want {
			t.Errorf("%s gave %q", word, got)
		}
	}
}

func FuzzParseWords(f *testing.F) {
	f.Add("a={b: [1, 2]}")
	f.Fuzz(func(t *testing.T, word string) {
		call := ParseWords([]string{word})
		if _, err := value.Encode(call.List()); err != nil || len(call.Positional)+call.Keywords.Len() != 1 {
			t.Errorf("%q gave %s, %v", word, value.Repr(call.List()), err)
		}
	})
}
