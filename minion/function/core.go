package function

import (
	"natron/internal/job"
	"natron/minion/beacon"
	"natron/minion/function/event"
	"natron/minion/function/grainsfile"
	"natron/minion/function/mine"
	"natron/minion/function/publish"
	"natron/minion/function/saltutil"
	"natron/minion/function/sys"
	"natron/minion/function/test"
	"natron/minion/schedule"
)

// coreFamilies are about the minion itself.
func coreFamilies() [][]job.Function {
	return [][]job.Function{test.Functions(), sys.Functions(), grainsfile.Functions(), saltutil.Functions(),
		event.Functions(), mine.Functions(), publish.Functions(), schedule.Functions(), beacon.Functions()}
}
