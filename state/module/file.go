package module

import "natron/state"

// fileFamilies manage files and run commands.
func fileFamilies() [][]state.Function {
	return [][]state.Function{}
}
