package function

import (
	"natron/internal/job"
	"natron/minion/function/mysql"
	"natron/minion/function/postgres"
)

// appFamilies manage databases, language packages, firewalls, certificates and containers.
func appFamilies() [][]job.Function {
	return [][]job.Function{
		postgres.Functions(),
		mysql.Functions(),
	}
}
