package function

import "natron/internal/job"

// stateFamilies compile and run states, and read pillar.
func stateFamilies() [][]job.Function {
	return [][]job.Function{}
}
