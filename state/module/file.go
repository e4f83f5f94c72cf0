package module

import (
	"natron/state"
	"natron/state/module/archive"
	"natron/state/module/cmd"
	"natron/state/module/environ"
	"natron/state/module/file"
	"natron/state/module/git"
	"natron/state/module/http"
	"natron/state/module/ini"
)

// fileFamilies manage files and run commands.
func fileFamilies() [][]state.Function {
	return [][]state.Function{
		archive.Functions(),
		cmd.Functions(),
		environ.Functions(),
		file.Functions(),
		git.Functions(),
		http.Functions(),
		ini.Functions(),
	}
}
