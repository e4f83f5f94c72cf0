package function

import "natron/internal/job"

// coreFamilies are about the minion itself.
func coreFamilies() [][]job.Function {
	return [][]job.Function{}
}
