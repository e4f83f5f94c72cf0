package function

import (
	"natron/internal/job"
	"natron/minion/function/pkg"
	"natron/minion/function/service"
)

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]job.Function {
	return [][]job.Function{
		pkg.Functions(),
		service.Functions(),
	}
}
