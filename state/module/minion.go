package module

import (
	"natron/state"
	"natron/state/custom"
	"natron/state/module/beacon"
	"natron/state/module/event"
	"natron/state/module/grains"
	"natron/state/module/schedule"
)

// minionFamilies manage the minion itself.
func minionFamilies() [][]state.Function {
	return [][]state.Function{grains.Functions(), event.Functions(), schedule.Functions(), beacon.Functions(), custom.SyncStates()}
}
