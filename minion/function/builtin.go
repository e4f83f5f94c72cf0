// Package function gathers the execution functions, which live in one folder for each family.
package function

import (
	"slices"

	"natron/internal/job"
)

// Builtin returns every execution function of a minion.
func Builtin() job.Table {
	return job.NewTable(slices.Concat(coreFamilies(), dataFamilies(), stateFamilies(), fileFamilies(), systemFamilies(), appFamilies())...)
}
