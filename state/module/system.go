package module

import (
	"natron/state"
	"natron/state/module/account"
	"natron/state/module/cron"
	"natron/state/module/host"
	"natron/state/module/pkg"
	"natron/state/module/service"
	"natron/state/module/ssh"
)

// systemFamilies manage packages, services, accounts and the rest of a server.
func systemFamilies() [][]state.Function {
	return [][]state.Function{
		account.Functions(),
		cron.Functions(),
		host.Functions(),
		pkg.Functions(),
		service.Functions(),
		ssh.Functions(),
	}
}
