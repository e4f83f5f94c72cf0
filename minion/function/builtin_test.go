package function

import (
	"slices"
	"testing"
)

func TestNoNameIsDefinedTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, group := range groups() {
		for _, function := range slices.Concat(group()...) {
			if seen[function.Name] {
				t.Errorf("%s is defined twice", function.Name)
			}
			seen[function.Name] = true
		}
	}
}
