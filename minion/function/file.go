package function

import (
	"natron/internal/job"
	"natron/minion/function/cmd"
	"natron/minion/function/environ"
	"natron/minion/function/http"
	"natron/minion/function/ini"
)

// fileFamilies work with files and commands.
func fileFamilies() [][]job.Function {
	return [][]job.Function{
		cmd.Functions(),
		environ.Functions(),
		http.Functions(),
		ini.Functions(),
	}
}
