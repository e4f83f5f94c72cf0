package module

import "natron/state"

// coreFamilies steer the run itself.
func coreFamilies() [][]state.Function {
	return [][]state.Function{}
}
