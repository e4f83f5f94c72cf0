package function

import "natron/internal/job"

// dataFamilies look up and reshape data, mostly for templates.
func dataFamilies() [][]job.Function {
	return [][]job.Function{}
}
