package module

import (
	"natron/state"
	"natron/state/module/pkg"
	"natron/state/module/service"
)

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]state.Function {
	return [][]state.Function{
		pkg.Functions(),
		service.Functions(),
	}
}
