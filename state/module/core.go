package module

import (
	"natron/state"
	"natron/state/module/module"
	"natron/state/module/test"
)

// coreFamilies steer the run itself.
func coreFamilies() [][]state.Function {
	return [][]state.Function{test.Functions(), module.Functions()}
}
