package function

import "natron/internal/job"

// fileFamilies work with files and commands.
func fileFamilies() [][]job.Function {
	return [][]job.Function{}
}
