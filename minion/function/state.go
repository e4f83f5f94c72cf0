package function

import (
	"sync"

	"natron/internal/job"
	"natron/minion/function/pillar"
	"natron/minion/function/states"
	"natron/state"
	"natron/state/module"
)

// stateFamilies compile and run states, and read pillar.
func stateFamilies() [][]job.Function {
	return [][]job.Function{states.Functions(state.Table(sync.OnceValue(module.Builtin))), pillar.Functions()}
}
