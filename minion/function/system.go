package function

import (
	"natron/internal/job"
	"natron/minion/function/account"
	"natron/minion/function/cron"
	"natron/minion/function/host"
	"natron/minion/function/pkg"
	"natron/minion/function/service"
	"natron/minion/function/ssh"
)

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]job.Function {
	return [][]job.Function{
		account.Functions(),
		cron.Functions(),
		host.Functions(),
		pkg.Functions(),
		service.Functions(),
		ssh.Functions(),
	}
}
