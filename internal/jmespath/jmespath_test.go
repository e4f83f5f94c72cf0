package jmespath

import (
	"testing"

	"natron/internal/value"
)

const sample = `{"hosts": [{"name": "b", "ports": [22, 80], "up": true}, {"name": "a", "ports": [0]}], "z": {"y": 1, "x": 2}}`

func search(t *testing.T, expression string) (value.Value, error) {
	t.Helper()
	data, err := value.ParseJSON([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	return Search(expression, data)
}

func TestSearch(t *testing.T) {
	for expression, want := range map[string]string{
		"hosts[*].ports[0]":                "[22, 0]",
		"hosts[].ports[] | [::-1]":         "[0, 80, 22]",
		"hosts[?ports[0] && !up].name":     "['a']",
		"hosts[?up == `1`]":                "[]",
		"sort_by(hosts, &name)[0].name":    "'a'",
		"z.*":                              "[1, 2]",
		"{b: absent.deeper, a: z.x < `3`}": "{'b': None, 'a': True}",
		"to_number('1.5') || 'no'":         "1.5",
	} {
		if got, err := search(t, expression); err != nil || value.Repr(got) != want {
			t.Errorf("%s: got %s, %v; want %s", expression, value.Repr(got), err, want)
		}
	}
	for _, expression := range []string{"", "a.", "a[", "[::0]", "nope(a)", "length(`1`)", "sum(hosts)", "&a", "'open"} {
		if _, err := search(t, expression); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}

// FuzzSearch checks that any expression gives plain data or an error.
func FuzzSearch(f *testing.F) {
	f.Add("hosts[?name >= 'a'].{n: name, p: max(ports)}[1:] | map(&[n, \"p\"], @)")
	f.Fuzz(func(t *testing.T, expression string) {
		if result, err := search(t, expression); err == nil {
			if _, err := value.Encode(result); err != nil {
				t.Error(err)
			}
		}
	})
}
