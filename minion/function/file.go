package function

import (
	"natron/internal/job"
	"natron/minion/function/archive"
	"natron/minion/function/cmd"
	"natron/minion/function/cp"
	"natron/minion/function/environ"
	"natron/minion/function/file"
	"natron/minion/function/git"
	"natron/minion/function/http"
	"natron/minion/function/ini"
)

// fileFamilies work with files and commands.
func fileFamilies() [][]job.Function {
	return [][]job.Function{
		archive.Functions(),
		cmd.Functions(),
		cp.Functions(),
		environ.Functions(),
		file.Functions(),
		git.Functions(),
		http.Functions(),
		ini.Functions(),
	}
}
