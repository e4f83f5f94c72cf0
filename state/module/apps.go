package module

import (
	"natron/state"
	"natron/state/module/mysql"
	"natron/state/module/postgres"
)

// appFamilies manage databases, language packages, firewalls, certificates and containers.
func appFamilies() [][]state.Function {
	return [][]state.Function{
		postgres.Functions(),
		mysql.Functions(),
	}
}
