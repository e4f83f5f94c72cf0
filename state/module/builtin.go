// Package module gathers the state functions, which live in one folder for each family.
package module

import (
	"slices"

	"natron/state"
)

// Builtin returns every state function by name.
func Builtin() map[string]*state.Function {
	table := map[string]*state.Function{}
	for _, family := range slices.Concat(coreFamilies(), minionFamilies(), fileFamilies(), systemFamilies(), appFamilies()) {
		for i := range family {
			table[family[i].Name] = &family[i]
		}
	}
	return table
}
