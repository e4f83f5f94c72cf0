package release

import (
	"testing"
)

func TestSatisfies(t *testing.T) {
	for _, row := range []struct{ requirement, yes, no string }{
		{"1.0", "1.0.0", "1.0.1"}, {">= 1.9, < 2", "1.10", "2.0"}, {"== 1.2.*", "1.2.9", "1.20"}, {"!=1.2", "1.3", "1.2+local"},
		{"~=1.4.2", "1.4.9", "1.5"}, {"~> 2.1", "2.9", "3.0"}, {"^0.2.1", "0.2.5", "0.3.0"}, {"~1.2", "1.2.7", "1.3.0"},
		{">=1.0", "1.0.post1", "1.0rc1"}, {">1.0a1", "1.0b1", "1.0.dev3"},
	} {
		if !Satisfies(row.yes, row.requirement) || Satisfies(row.no, row.requirement) {
			t.Errorf("%s must accept %s and refuse %s", row.requirement, row.yes, row.no)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("1.0rc1", "^0.é")
	f.Fuzz(func(t *testing.T, a, b string) {
		Satisfies(a, b)
		if Compare(a, b) != -Compare(b, a) {
			t.Errorf("%q and %q have no order", a, b)
		}
	})
}
