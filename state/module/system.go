package module

import "natron/state"

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]state.Function {
	return [][]state.Function{}
}
