package function

import (
	"natron/internal/job"
	"natron/minion/function/grainsfile"
	"natron/minion/function/saltutil"
	"natron/minion/function/sys"
	"natron/minion/function/test"
)

// coreFamilies are about the minion itself.
func coreFamilies() [][]job.Function {
	return [][]job.Function{test.Functions(), sys.Functions(), grainsfile.Functions(), saltutil.Functions()}
}
