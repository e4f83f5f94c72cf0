package module

import (
	"natron/state"
	"natron/state/module/grains"
)

// minionFamilies manage the minion itself.
func minionFamilies() [][]state.Function {
	return [][]state.Function{grains.Functions()}
}
